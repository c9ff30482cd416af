"""What every kind of feature shares: the rows that it reads, and the `Block` that it is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._modelfile.schema import Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

Column: TypeAlias = Any
"""A list with a string for each row, or a matrix in which NaN is missing."""
Slot: TypeAlias = tuple[str, int]
"""A kind, and a place among that kind's columns."""
Names: TypeAlias = dict[str, list[Sequence[str]]]
"""In the places of `Rows.columns`: the name of a column of strings, or those of a matrix's."""

_BATCH_ROWS = 20_000


def _take(column: Column, rows: NDArray) -> Column:
    if isinstance(column, list):
        return [column[row] for row in rows.tolist()]
    if len(rows) <= _BATCH_ROWS or sp.issparse(column):
        return column[rows]
    # In batches, between which Ctrl-C is seen.
    taken = np.empty((len(rows), column.shape[1]), column.dtype)
    for start in range(0, len(rows), _BATCH_ROWS):
        taken[start : start + _BATCH_ROWS] = column[rows[start : start + _BATCH_ROWS]]
    return taken


def stacked(parts: Sequence[Column]) -> Column:
    """One below another, in the form of the first."""
    if isinstance(parts[0], list):
        return list(chain(*parts))
    return sp.vstack(parts, "csr") if sp.issparse(parts[0]) else np.vstack(list(map(dense, parts)))


def dense(matrix: Matrix) -> NDArray:
    return matrix.toarray() if sp.issparse(matrix) else matrix


def with_blank_rows(X: Matrix, n_rows: int) -> Matrix:
    return stacked([X, sp.csr_matrix((n_rows, X.shape[1]), dtype=X.dtype)]) if n_rows else X


@dataclass(frozen=True)
class Rows:
    """X, sorted by the kind of its columns."""

    columns: dict[str, list[Column]]
    sentences: dict[Any, NDArray] = field(default_factory=dict)
    """By encoder, a vector for each row's text."""
    unlabelled: NDArray | None = None
    """In a fit. A block keeps no value that only one of these rows has."""
    votes: Matrix | None = None
    """After a fit, what the model's rules and hints say of each row."""
    idle: Sequence[int] = ()
    """The columns of text that no feature reads. They still tell one row from another."""

    @classmethod
    def of(cls, texts: Sequence[list[str]] = (), matrices: Sequence[Matrix] = ()) -> "Rows":
        return cls({"text": list(texts), "numbers": list(matrices)})

    @property
    def texts(self) -> list[list[str]]:
        return [one for at, one in enumerate(self.columns.get("text", [])) if at not in self.idle]

    @property
    def others(self) -> list[Slot]:
        """Where the columns that are not text are."""
        kinds = [kind for kind in self.columns if kind != "text"]
        return [(kind, at) for kind in kinds for at in range(len(self.columns[kind]))]

    @property
    def strings(self) -> list[list[str]]:
        return [column for column in chain(*self.columns.values()) if isinstance(column, list)]

    @property
    def matrices(self) -> list[Matrix]:
        return [column for column in chain(*self.columns.values()) if not isinstance(column, list)]

    def __len__(self) -> int:
        return len(strings[0]) if (strings := self.strings) else self.matrices[0].shape[0]

    def take(self, rows: NDArray) -> "Rows":
        return Rows(
            {kind: [_take(one, rows) for one in own] for kind, own in self.columns.items()},
            {encoder: _take(vectors, rows) for encoder, vectors in self.sentences.items()},
            None if self.unlabelled is None else self.unlabelled[rows],
            None if self.votes is None else self.votes[rows],
            self.idle,
        )

    def with_columns(self, kind: str, columns: list[Column]) -> "Rows":
        return replace(self, columns=self.columns | {kind: columns})

    def joined(self, columns: Sequence[int] | None = None) -> list[str]:
        """Each row's text, from these columns or from all."""
        texts = self.texts if columns is None else [self.texts[column] for column in columns]
        return list(map("\n".join, zip(*texts, strict=True)))

    def of_labelled(self, cells: list[str]) -> list[str]:
        """Those of a column's cells that a model may keep whole."""
        return cells if self.unlabelled is None else _take(cells, np.flatnonzero(~self.unlabelled))


class Block(Record):
    """Turns some columns into one float32 matrix, in the form that suits them."""

    @property
    def width(self) -> int:
        raise NotImplementedError

    def transform(self, rows: Rows, job: Job) -> Matrix:
        raise NotImplementedError

    def describe(self, names: Names) -> tuple[str, list[str]]:
        """The form, and the columns that it reads. It raises if they are not among `names`."""
        raise NotImplementedError

    def owners(self, row: Rows, names: Names, features: list[int]) -> list[list[str]]:
        """For each of these features of one row, the words or columns that a person would name."""
        return [self.describe(names)[1]] * len(features)


class Fitted(NamedTuple):
    block: Block
    matrix: Matrix
    """Of the training rows."""
