"""A text's first words, which tell a question's or a request's kind better than the others do."""

from dataclasses import dataclass, replace

import numpy as np

from scantly._features.block import Names, Rows
from scantly._features.words import Words
from scantly._modelfile.schema import Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_N_WORDS = 2


def without_idf(words: Words) -> Words:
    """Idf would hide the common words, such as "who" and "when"."""
    return replace(words, idf=np.ones_like(words.idf), unknown_idf=1.0)


def _cut(rows: Rows) -> Rows:
    texts = [
        [" ".join(text.split(maxsplit=_N_WORDS)[:_N_WORDS]) for text in column]
        for column in rows.texts
    ]
    return Rows(texts, [], [])


@dataclass(frozen=True)
class Opening(Record, stored_as="opening"):
    words: Words

    @classmethod
    def fit(cls, rows: Rows, columns: list[int], job: Job) -> tuple["Opening", Matrix]:
        self = cls(without_idf(Words.of(_cut(rows), columns, False, job)))
        return self, self.transform(rows, job)

    @property
    def width(self) -> int:
        return self.words.width

    def transform(self, rows: Rows, job: Job) -> Matrix:
        return self.words.transform(_cut(rows), job)

    def describe(self, names: Names) -> tuple[str, list[str]]:
        return "first words", self.words.describe(names)[1]

    def owners(self, row: Rows, names: Names, features: list[int]) -> list[list[str]]:
        return self.words.owners(_cut(row), names, features)
