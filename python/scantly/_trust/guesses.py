"""Some rows' best labels and their chances, in the form that both tasks share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._labels.ranking import look_up
from scantly._support.validation import Matrix


class Guesses(NamedTuple):
    labels: NDArray
    """Rows × k positions among the labels, best first."""
    chances: NDArray
    counts: NDArray
    """How many of its first labels each row is given."""

    @classmethod
    def stacked(cls, parts: Sequence["Guesses"]) -> "Guesses":
        if not parts:
            return cls(np.zeros((0, 1), np.intp), np.zeros((0, 1)), np.zeros(0, int))
        k = max(part.labels.shape[1] for part in parts)
        return cls(*map(np.concatenate, zip(*(part.widened(k) for part in parts), strict=True)))

    def widened(self, k: int) -> "Guesses":
        """A copy with room for at least `k` labels a row."""
        more = (0, 0), (0, max(0, k - self.labels.shape[1]))
        return Guesses(np.pad(self.labels, more), np.pad(self.chances, more), self.counts.copy())

    def take(self, rows: NDArray) -> "Guesses":
        return Guesses(self.labels[rows], self.chances[rows], self.counts[rows])

    @property
    def chosen(self) -> NDArray:
        return np.arange(self.labels.shape[1]) < self.counts[:, None]

    def without(self, out: NDArray, exclusive: bool) -> "Guesses":
        """Less the labels that the mask `out` marks. The other classes take up their chance."""
        order, chances = np.argsort(out, axis=1, kind="stable"), self.chances * ~out
        if exclusive:
            left = np.maximum(1 - (self.chances * out).sum(axis=1), chances.sum(axis=1))
            chances = chances / left.clip(min=1e-30)[:, None]
            counts = np.minimum(self.counts, np.count_nonzero(chances, axis=1))
        else:
            counts = self.counts - (out & self.chosen).sum(axis=1)
        labels, chances = (np.take_along_axis(own, order, 1) for own in (self.labels, chances))
        return Guesses(labels, chances, counts)

    def matrix(self, n_labels: int, values: NDArray | None = None) -> Matrix:
        """Rows × labels, with the chances or other `values`."""
        n_rows, k = self.labels.shape
        values = self.chances if values is None else values
        parts = values.astype(np.float64).ravel(), self.labels.ravel(), k * np.arange(n_rows + 1)
        matrix = sp.csr_matrix(parts, (n_rows, n_labels), copy=True)
        matrix.sum_duplicates()
        return matrix

    def hits(self, truth: Matrix) -> NDArray:
        """Rows × k: whether that label is given to the row, and is true of it."""
        return (look_up(truth, self.labels) > 0) & self.chosen

    def marks(self, truth: Matrix, exclusive: bool) -> tuple[NDArray, NDArray]:
        """Each row's value and weight in accuracy or, for tags, in micro-F1."""
        right = self.hits(truth).sum(axis=1).astype(np.float64)
        if exclusive:
            return right, np.ones(len(right))
        involved = self.counts + truth.getnnz(axis=1)
        return 2 * right / np.maximum(involved, 1), involved.astype(np.float64)


def best_of(matrix: Matrix, k: int) -> tuple[NDArray, NDArray]:
    """Each row's `k` largest entries, as columns and values. A short row ends in zeros."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.lexsort((-matrix.data, rows))
    places = np.arange(len(rows)) - matrix.indptr[rows]
    kept = places < k
    columns, values = np.zeros((matrix.shape[0], k), np.intp), np.zeros((matrix.shape[0], k))
    columns[rows[kept], places[kept]] = matrix.indices[order][kept]
    values[rows[kept], places[kept]] = matrix.data[order][kept]
    return columns, values
