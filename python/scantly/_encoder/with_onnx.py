"""Runs a model on onnxruntime.

A batch holds texts with the same number of tokens, so no work goes to padding, and a vector is the
same in any batch. Each thread runs whole batches. The session therefore has no threads of its own,
which lets it serve any `n_jobs` and survive a fork.
"""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._encoder.files import Files, onnx_name
from scantly._encoder.pooling import read_steps
from scantly._encoder.texts import Batches

_TOKENS_A_BATCH = 512
_USUAL_LENGTH = 512
# The default model's ONNX copy omits the length that its authors set. This goes by the digest of
# the weights, so that it holds for a copy in a folder too.
_KNOWN_LENGTHS = {"759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e": 256}
_INPUTS: dict[str, Callable[[NDArray], NDArray]] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.indices(ids.shape)[1],
}


class OnnxModel:
    def __init__(self, files: Files) -> None:
        graph = str(onnx_name(files.digests))
        self.max_tokens = _max_tokens(files, graph)
        self._tokenizer = _open_tokenizer(files.path("tokenizer.json"), self.max_tokens)
        self._lower_case = files.settings("sentence_bert_config.json").get("do_lower_case")
        overall = files.settings("config_sentence_transformers.json")
        prompt_name = overall.get("default_prompt_name")
        self._prompt = overall["prompts"][prompt_name] if prompt_name else ""
        self._most_columns = overall.get("truncate_dim")
        self._steps = read_steps(files, self._prompt_tokens())
        self._session = _open_session(files.path(graph))
        self._inputs = {
            node.name: np.int32 if node.type == "tensor(int32)" else np.int64
            for node in self._session.get_inputs()
        }
        if unknown := set(self._inputs) - set(_INPUTS):
            raise ValueError(f"{graph} is not a text encoder: it asks for {sorted(unknown)}")
        outputs = [node.name for node in self._session.get_outputs()]
        known = ("last_hidden_state", "token_embeddings", "sentence_embedding", "output_0")
        self._output = next((name for name in known if name in outputs), None)
        if self._output is None:
            raise ValueError(f"{graph} is not a text encoder: it gives only {outputs}")

    def run(self, texts: Sequence[str], threads: int) -> Batches:
        """Yield the positions of some texts and their vectors, until all have had their turn."""
        from onnxruntime import RunOptions

        options, pool = RunOptions(), ThreadPoolExecutor(threads)
        waiting: deque[Future[tuple[list[int], NDArray]]] = deque()
        try:
            for positions, ids in self._batches(texts):
                waiting.append(pool.submit(self._encode, positions, ids, options))
                if len(waiting) > 4 * threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            # After Ctrl-C, this stops the batches that have already begun.
            options.terminate = True
            pool.shutdown(cancel_futures=True)

    def _tokens(self, text: str) -> list[int]:
        text = self._prompt + text
        return self._tokenizer.encode(text.lower() if self._lower_case else text).ids

    def _prompt_tokens(self) -> int:
        """How many tokens come before those of the text itself."""
        if not self._prompt:
            return 0
        alone, followed = self._tokens(""), self._tokens(" a")
        closes = alone[-1:] == followed[-1:]
        return len(alone) - closes

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], NDArray]]:
        by_length: dict[int, dict[int, list[int]]] = defaultdict(dict)
        for position, text in enumerate(texts):
            # A tokenizer that adds no markers makes nothing of an empty text.
            ids = self._tokens(text) or [0]
            batch = by_length[len(ids)]
            batch[position] = ids
            if (len(batch) + 1) * len(ids) > _TOKENS_A_BATCH:
                del by_length[len(ids)]
                yield list(batch), np.array(list(batch.values()))
        for batch in by_length.values():
            yield list(batch), np.array(list(batch.values()))

    def _encode(
        self, positions: list[int], ids: NDArray, options: Any
    ) -> tuple[list[int], NDArray]:
        feed = {name: _INPUTS[name](ids).astype(kind) for name, kind in self._inputs.items()}
        result = self._session.run([self._output], feed, options)[0].astype(np.float32, copy=False)
        if self._output != "sentence_embedding":
            for step in self._steps:
                result = step(result)
        return positions, result[:, : self._most_columns]


def _max_tokens(files: Files, graph: str) -> int:
    chosen = files.settings("sentence_bert_config.json").get("max_seq_length")
    limits = [
        files.settings("tokenizer_config.json").get("model_max_length"),
        files.settings("config.json").get("max_position_embeddings"),
    ]
    # A tokenizer with no limit records a huge one.
    real = [int(limit) for limit in limits if limit and 0 < limit < 10**7]
    stated = min(real, default=_USUAL_LENGTH)
    # The length is known for the copy as published, and a user may have lowered it since.
    length = chosen or min(stated, _KNOWN_LENGTHS.get(files.digests[graph], stated))
    if not isinstance(length, int) or length < 3:
        raise ValueError(f"its settings give {length!r} as the greatest length of a text")
    return length


def _open_tokenizer(path: str, max_tokens: int) -> Any:
    import tokenizers

    try:
        tokenizer: Any = tokenizers.Tokenizer.from_file(path)
    except Exception as error:
        raise ValueError(f"tokenizer.json cannot be read: {error}") from None
    # Both APIs are needed, since sentence-transformers may hold tokenizers below version 1.
    if not hasattr(tokenizer, "compile"):
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)
        return tokenizer
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_tokens)
    return tokenizer.compile()


def _open_session(path: str) -> Any:
    # Otherwise onnxruntime reports its use to its makers. It reads this as it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Errors arrive as exceptions, and need not be printed as well.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
