"""Tf-idf features for text in any language."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import text
from scantly._features.block import Names, Rows
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# The version of the rules that split text into terms.
_RULES = 1
_UNITS = {False: "words", True: "grams"}
_MOST_TERMS = 2**18
# After this many characters, a word counts half as part of the opening. Models depend on it.
_REACH = 60.0
# From this many texts on, a word used in only one of them is not worth its weights.
_MANY_TEXTS = 20_000
# In many long texts, the 4-grams that over a twentieth of them have are half of the work and tell
# little. They keep their columns, so that they do not count as unknown terms.
_MANY_GRAMS, _MANY_GRAMS_A_TEXT, _COMMON = 5_000_000, 200, 0.05


def inverse_frequency(n_containing: Any, n_rows: int) -> NDArray:
    return np.float32(1) + np.log((1 + n_rows) / (1.0 + n_containing), dtype=np.float32)


@dataclass(frozen=True)
class Words(Record, stored_as="words"):
    """Unit rows of damped counts times idf, over words or over character 4-grams."""

    columns: list[int]
    grams: bool
    keys: Annotated[NDArray, Array(np.uint64, "terms")]
    """The terms' hashes, rising."""
    terms: Annotated[NDArray, Array(np.uint8, "bytes")]
    """Their spellings in UTF-8, one a line."""
    idf: Annotated[NDArray, Array(np.float32, "terms")]
    unknown_idf: float
    rules: int = _RULES
    opening: float = 0.0
    """The extra weight of a text's first words, as a share of the whole text's."""

    @classmethod
    def of(cls, rows: Rows, columns: list[int], grams: bool, job: Job) -> "Words":
        texts = rows.joined(columns)
        least = 2 if grams or len(texts) >= _MANY_TEXTS else 1
        found = text.build_vocabulary(texts, _UNITS[grams], least, _MOST_TERMS, job)
        keys, n_texts = found.keys, found.n_texts
        if not len(keys):
            # One column that no text has, so that later steps need no special case.
            keys, n_texts = np.zeros(1, np.uint64), np.zeros(1)
        idf, unknown_idf = (inverse_frequency(n, len(texts)) for n in (n_texts, 1))
        if grams and n_texts.sum() > max(_MANY_GRAMS, _MANY_GRAMS_A_TEXT * len(texts)):
            idf[n_texts > _COMMON * len(texts)] = 0
        return cls(columns, grams, keys, found.terms, idf, float(unknown_idf))

    @classmethod
    def fit(cls, rows: Rows, columns: list[int], grams: bool, job: Job) -> tuple["Words", Matrix]:
        self = cls.of(rows, columns, grams, job)
        return self, self.transform(rows, job)

    @property
    def width(self) -> int:
        return len(self.keys)

    def of_texts(self, texts: list[str], job: Job) -> Matrix:
        unit, idf = _UNITS[self.grams], (self.idf, self.unknown_idf)
        return text.vectorise(texts, unit, self.keys, *idf, job, opening=self.opening, reach=_REACH)

    def transform(self, rows: Rows, job: Job) -> Matrix:
        return self.of_texts(rows.joined(self.columns), job)

    def spellings(self) -> list[str]:
        return self.terms.tobytes().decode(errors="replace").split("\n")

    def describe(self, names: Names) -> tuple[str, list[str]]:
        form = "character 4-grams" if self.grams else "words"
        return form, [names.texts[column] for column in self.columns]

    def owners(self, row: Rows, names: Names, features: list[int]) -> list[list[str]]:
        spellings = self.spellings()
        terms = [spellings[feature] for feature in features]
        if not self.grams:
            return [[term] for term in terms]
        # A reader knows words and not their pieces, so a piece is credited to the words with it.
        words = Words.of(row, self.columns, False, Job(1)).spellings()
        containing = self.of_texts(words, Job(1)).T.tocsr()
        return [
            [words[at] for at in containing[feature].indices if term.strip() in words[at]] or [term]
            for feature, term in zip(features, terms, strict=True)
        ]

    def _check_state(self) -> None:
        if self.rules != _RULES:
            raise ValueError(f"its text rules are version {self.rules}; upgrade scantly")
        ordered = (self.keys[1:] > self.keys[:-1]).all()
        if not (ordered and self.columns and len(self.spellings()) == self.width):
            raise ValueError("the vocabulary is inconsistent")
