"""What every kind of feature shares: the rows that it reads, and the Block protocol."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_BATCH_ROWS = 20_000


def _take(matrix: Matrix, rows: NDArray) -> Matrix:
    """In batches, between which Ctrl-C is seen."""
    if len(rows) <= _BATCH_ROWS or not isinstance(matrix, np.ndarray):
        return matrix[rows]
    taken = np.empty((len(rows), matrix.shape[1]), matrix.dtype)
    for start in range(0, len(rows), _BATCH_ROWS):
        taken[start : start + _BATCH_ROWS] = matrix[rows[start : start + _BATCH_ROWS]]
    return taken


@dataclass(frozen=True)
class Rows:
    """X, sorted by the kind of its columns."""

    texts: list[list[str]]
    categories: list[list[str]]
    numbers: list[Matrix]
    """One matrix for the numbers and dates, and one for each column of vectors. NaN is missing."""
    sentences: NDArray | None = None
    """An encoder's vector for each row's text, if the model has an encoder."""

    def __len__(self) -> int:
        cells = self.texts or self.categories
        return len(cells[0]) if cells else self.numbers[0].shape[0]

    def take(self, rows: NDArray) -> "Rows":
        texts, categories = (
            [[column[row] for row in rows.tolist()] for column in columns]
            for columns in (self.texts, self.categories)
        )
        sentences = None if self.sentences is None else _take(self.sentences, rows)
        return Rows(texts, categories, [_take(matrix, rows) for matrix in self.numbers], sentences)

    def joined(self, columns: list[int] | None = None) -> list[str]:
        """Each row's text, from these columns or from all."""
        texts = self.texts if columns is None else [self.texts[column] for column in columns]
        return list(map("\n".join, zip(*texts, strict=True)))


@dataclass(frozen=True)
class Names:
    """The names of what `Rows` holds, in the same places."""

    texts: list[str]
    categories: list[str]
    numbers: list[list[str]]
    """For each matrix, the column of X behind each of its columns."""


@runtime_checkable
class Block(Protocol):
    """Turns some columns into one float32 matrix, in the form that suits them."""

    @property
    def width(self) -> int: ...

    def transform(self, rows: Rows, job: Job) -> Matrix: ...

    def describe(self, names: Names) -> tuple[str, list[str]]:
        """The form, and the columns that it reads. It raises if they are not among `names`."""

    def owners(self, row: Rows, names: Names, features: list[int]) -> list[list[str]]:
        """For each of these features of one row, the words or columns that a person would name."""
