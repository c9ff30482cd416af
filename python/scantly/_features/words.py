"""Tf-idf features for text in any language."""

from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import text
from scantly._features.block import Block, Names, Rows
from scantly._modelfile.schema import Array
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


def _joined(rows: Rows, columns: list[int], n_words: int) -> list[str]:
    if n_words:
        cut = [[" ".join(c.split(maxsplit=n_words)[:n_words]) for c in own] for own in rows.texts]
        rows = Rows.of(cut)
    return rows.joined(columns)


@dataclass(frozen=True)
class Words(Block, stored_as="words"):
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
    first_words: int = 0
    """If not 0, it reads only so many words of each cell."""

    @classmethod
    def of(
        cls, rows: Rows, columns: list[int], grams: bool, job: Job, first_words: int = 0
    ) -> "Words":
        texts = _joined(rows, columns, first_words)
        least = 2 if grams or len(texts) >= _MANY_TEXTS else 1
        found = text.build_vocabulary(texts, _UNITS[grams], least, _MOST_TERMS, job)
        keys, n_texts, terms = found.keys, found.n_texts, found.terms
        if least == 1 and len(labelled := rows.of_labelled(texts)) < len(texts):
            shown = text.build_vocabulary(labelled, _UNITS[grams], 1, 2**31, job).keys
            kept = (n_texts > 1) | np.isin(keys, shown)
            spellings = b"\n".join(compress(terms.tobytes().split(b"\n"), kept.tolist()))
            keys, n_texts, terms = keys[kept], n_texts[kept], np.frombuffer(spellings, np.uint8)
        if not len(keys):
            # One column that no text has, so that later steps need no special case.
            keys, n_texts = np.zeros(1, np.uint64), np.zeros(1)
        idf, unknown_idf = (inverse_frequency(n, len(texts)) for n in (n_texts, 1))
        if grams and n_texts.sum() > max(_MANY_GRAMS, _MANY_GRAMS_A_TEXT * len(texts)):
            idf[n_texts > _COMMON * len(texts)] = 0
        return cls(columns, grams, keys, terms, idf, float(unknown_idf), first_words=first_words)

    @property
    def width(self) -> int:
        return len(self.keys)

    def of_texts(self, texts: list[str], job: Job) -> Matrix:
        unit, idf = _UNITS[self.grams], (self.idf, self.unknown_idf)
        return text.vectorise(texts, unit, self.keys, *idf, job, opening=self.opening, reach=_REACH)

    def transform(self, rows: Rows, job: Job) -> Matrix:
        return self.of_texts(_joined(rows, self.columns, self.first_words), job)

    def spellings(self) -> list[str]:
        return self.terms.tobytes().decode(errors="replace").split("\n")

    def describe(self, names: Names) -> tuple[str, list[str]]:
        form = "character 4-grams" if self.grams else "first words" if self.first_words else "words"
        return form, [names["text"][column][0] for column in self.columns]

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
