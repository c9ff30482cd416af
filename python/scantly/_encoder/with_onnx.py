"""Runs a model on onnxruntime.

A batch holds texts with the same number of tokens, so no work goes to padding, and a vector is the
same in any batch.
"""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._encoder.files import Files
from scantly._encoder.identity import Options
from scantly._encoder.layouts import graph_among
from scantly._encoder.pooling import read_pooling
from scantly._encoder.texts import Batches
from scantly._encoder.threads import on_threads
from scantly._encoder.tokens import Group, Tokenizer, stated_length

# The default model's ONNX copy omits the length that its authors set. This goes by the digest of
# the weights, so that it holds for a copy in a folder too.
_KNOWN_LENGTHS = {"759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e": 256}
_POOLED = "sentence_embedding"
_INPUTS: dict[str, Callable[[NDArray], NDArray]] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.indices(ids.shape)[1],
}


class OnnxModel:
    def __init__(self, files: Files, options: Options) -> None:
        graph = str(graph_among(files.names))
        length = stated_length(files, _KNOWN_LENGTHS.get(files.digests[graph]))
        self._tokenizer = Tokenizer(files, options, length)
        self.max_tokens = self._tokenizer.max_tokens
        self._pool = read_pooling(files, self._tokenizer.prompt_tokens())
        self._most_columns = files.settings("config_sentence_transformers.json").get("truncate_dim")
        self._session = _open_session(files.path(graph))
        self._inputs = {
            node.name: np.int32 if node.type == "tensor(int32)" else np.int64
            for node in self._session.get_inputs()
        }
        if unknown := set(self._inputs) - set(_INPUTS):
            raise ValueError(f"{graph} is not a text encoder: it asks for {sorted(unknown)}")
        outputs = [node.name for node in self._session.get_outputs()]
        known = ["last_hidden_state", "token_embeddings", _POOLED, "output_0"]
        if not (files.steps() or options.pools_tokens):
            known.insert(0, _POOLED)
        self._output = next((name for name in known if name in outputs), None)
        if self._output is None:
            raise ValueError(f"{graph} is not a text encoder: it gives only {outputs}")

    def run(self, texts: Sequence[str], threads: int) -> Batches:
        from onnxruntime import RunOptions

        options = RunOptions()
        stop = partial(setattr, options, "terminate", True)
        return on_threads(
            partial(self._encode, options), self._tokenizer.groups(texts), threads, stop
        )

    def _encode(self, options: Any, group: Group) -> tuple[list[int], NDArray]:
        feed = {name: _INPUTS[name](group.ids).astype(kind) for name, kind in self._inputs.items()}
        result = self._session.run([self._output], feed, options)[0].astype(np.float32, copy=False)
        vectors = result[:, : self._most_columns] if self._output == _POOLED else self._pool(result)
        return group.positions, vectors


def _open_session(path: str) -> Any:
    # Otherwise onnxruntime reports its use to its makers. It reads this as it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Errors arrive as exceptions, and need not be printed as well.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
