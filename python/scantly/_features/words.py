"""Tf-idf features for text in any language, held as plain arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import text
from scantly._modelfile.model import check_stored
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# The version of the rules that split text into terms.
_RULES = 1
_MOST_TERMS = 2**18
# From this many texts on, a word used in only one of them is not worth its weights.
_MANY_TEXTS = 20_000


def inverse_frequency(n_containing: Any, n_rows: int) -> NDArray:
    return np.float32(1) + np.log((1 + n_rows) / (1.0 + n_containing), dtype=np.float32)


class TextFeatures:
    """Unit rows of damped counts times idf, over words or over character 4-grams."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._state = state

    @classmethod
    def fit(
        cls, texts: Sequence[str], job: Job, *, grams: bool = False
    ) -> tuple["TextFeatures", Matrix]:
        least = 2 if grams or len(texts) >= _MANY_TEXTS else 1
        found = text.build_vocabulary(texts, grams, least, _MOST_TERMS, job)
        keys, n_texts, terms = found.keys, found.n_texts, found.terms
        if not len(keys):
            # One column that no text has, so that later steps need no special case.
            keys, n_texts = np.zeros(1, np.uint64), np.zeros(1)
        self = cls(
            {
                "rules": _RULES,
                "grams": grams,
                "keys": keys,
                "terms": terms,
                "idf": inverse_frequency(n_texts, len(texts)),
                "unknown_idf": float(inverse_frequency(1, len(texts))),
            }
        )
        return self, self.transform(texts, job)

    def transform(self, texts: Sequence[str], job: Job) -> Matrix:
        state = self._state
        weighting = state["keys"], state["idf"], state["unknown_idf"]
        return text.vectorise(texts, state["grams"], *weighting, job)

    def state(self) -> dict[str, Any]:
        return self._state

    def __len__(self) -> int:
        return len(self._state["keys"])

    def terms(self) -> list[str]:
        """What each column counts."""
        return self._state["terms"].tobytes().decode(errors="replace").split("\n")

    def check_state(self) -> None:
        state = self._state
        if state["rules"] != _RULES:
            raise ValueError(f"its text rules are version {state['rules']}; upgrade scantly")
        check_stored("the vocabulary's keys", state["keys"], np.uint64, (None,))
        check_stored("the vocabulary's terms", state["terms"], np.uint8, (None,))
        check_stored("the idf", state["idf"], np.float32, (len(self),))
        ordered = (state["keys"][1:] > state["keys"][:-1]).all()
        plain = isinstance(state["grams"], bool) and np.isfinite(state["unknown_idf"])
        if not (ordered and plain and len(self.terms()) == len(self)):
            raise ValueError("the vocabulary is inconsistent")
