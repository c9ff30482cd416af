"""Runs a static model, such as model2vec's, whose vector is the mean of a row for each token."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scantly._encoder.files import Files
from scantly._encoder.identity import Options
from scantly._encoder.layouts import WEIGHTS, static_prefix
from scantly._encoder.pooling import read_later_steps
from scantly._encoder.texts import Batches
from scantly._encoder.tokens import open_tokenizer, prompt_of

_TEXTS_A_BATCH = 256
# model2vec reads so many tokens. sentence-transformers has no limit, but memory needs one.
_MODEL2VEC_LENGTH, _GREATEST_LENGTH = 512, 20_000


class StaticModel:
    def __init__(self, files: Files, options: Options) -> None:
        from safetensors.numpy import load_file

        prefix = static_prefix(files)
        arrays = load_file(files.path(f"{prefix}{WEIGHTS}"))
        from_model2vec = "embeddings" in arrays
        self._table = arrays["embeddings" if from_model2vec else "embedding.weight"]
        # model2vec can share rows among tokens, and then weighs each token.
        self._rows, self._weights = arrays.get("mapping"), arrays.get("weights")
        length = _MODEL2VEC_LENGTH if from_model2vec else _GREATEST_LENGTH
        self.max_tokens = min(length, options.max_tokens or length)
        self._tokenizer = open_tokenizer(files.path(f"{prefix}tokenizer.json"), self.max_tokens)
        self._left_out = (
            _unknown_token(files, f"{prefix}tokenizer.json") if from_model2vec else None
        )
        self._prompt = prompt_of(files, options)
        self._finish = read_later_steps(files)

    def run(self, texts: Sequence[str], threads: int) -> Batches:
        for start in range(0, len(texts), _TEXTS_A_BATCH):
            means = np.array([self._mean(text) for text in texts[start : start + _TEXTS_A_BATCH]])
            yield list(range(start, start + len(means))), self._finish(means)

    def _mean(self, text: str) -> NDArray:
        tokens = self._tokenizer.encode(self._prompt + text, add_special_tokens=False).ids
        ids = [token for token in tokens if token != self._left_out]
        rows = self._table[ids if self._rows is None else self._rows[ids]].astype(np.float32)
        if self._weights is not None:
            rows *= self._weights[ids, None]
        return rows.sum(axis=0) / max(1, len(ids))


def _unknown_token(files: Files, name: str) -> int | None:
    model = files.settings(name)["model"]
    return model["vocab"].get(model["unk_token"]) if "unk_token" in model else model.get("unk_id")
