"""Finds the few values, such as a mistyped number, that would swamp the rest of their column."""

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import rmcv
from scantly._support.validation import Matrix
from scantly._support.wording import counted, excerpt

# Wild values lie this many times as far from their column's median as any other. Long tails have
# no such gap, but a few rows or very many columns show one by chance, and so need a wider one.
_GAP = 10.0
_FEW_ROWS = 30
_MANY_COLUMNS = 100
_SAMPLE_ROWS = 128
_MOST_EXAMINED = 20
_MOST_NAMED = 3


class _Wild(NamedTuple):
    column: int
    row: int
    value: float
    n_values: int
    others: tuple[float, float]
    """The range of the rest of the column."""


def warn_of_wild_values(
    X: Matrix, names: Sequence[object] | NDArray | None = None, *, stacklevel: int = 3
) -> None:
    """Warn once, naming the columns and values. X is an array or CSR matrix, and may hold NaN."""
    found = list(_wild_values(X))
    if not found:
        return
    sentences = [_describe(wild, names) for wild in found[:_MOST_NAMED]]
    if len(found) > _MOST_NAMED:
        sentences.append("Other columns hold such values too.")
    warnings.warn(
        f"{' '.join(sentences)} An outlier like this can ruin the model. Correct it if it is a "
        "mistake or a code for a missing value; if it is real, clip the column or use a log scale.",
        stacklevel=stacklevel + 1,
    )


def _describe(wild: _Wild, names: Sequence[object] | NDArray | None) -> str:
    column = (
        f"Column {wild.column} of X" if names is None else f"Column {excerpt(names[wild.column])}"
    )
    row, (low, high) = wild.row + 1, wild.others
    ending = "th" if row % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(row % 10, "th")
    more = f" and {counted(wild.n_values - 1, 'more outlier')}" if wild.n_values > 1 else ""
    return (
        f"{column} holds the extreme value {wild.value:.12g} in the {row:,}{ending} row{more}, "
        f"while its other values run from {low:.6g} to {high:.6g}."
    )


def _wild_values(X: Matrix) -> Iterator[_Wild]:
    if X.shape[0] < 5 or not X.shape[1] or (sp.issparse(X) and _is_narrow(X.data)):
        return
    columns, centres, usual, farthest = _survey(X)
    varying = farthest[farthest > 0]
    if not varying.size:
        return
    gap = _GAP * max(1, _FEW_ROWS / X.shape[0]) ** 2 * max(1, len(columns) / _MANY_COLUMNS) ** 0.5
    # A nearly constant column, such as a rare word's counts, has no scale but that of the others.
    borrowed = 10 * _GAP * np.quantile(varying, 0.9, method="lower")
    limits = np.where(usual > 0, gap * usual, borrowed)
    suspects = np.flatnonzero(farthest > limits)
    for at in suspects[np.argsort(limits[suspects] / farthest[suspects])][:_MOST_EXAMINED]:
        if wild := _examine(X, int(columns[at]), centres[at], limits[at], gap):
            yield wild


def _is_narrow(values: NDArray) -> bool:
    """Whether all the stored values are positive and alike, as flags are."""
    return not values.size or bool(0 < values.max() <= _GAP * values.min())


def _survey(X: Matrix) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Column numbers, their medians, and their usual and greatest distances from those."""
    sample = X[np.unique(np.linspace(0, X.shape[0] - 1, _SAMPLE_ROWS).astype(int))]
    if not sp.issparse(X):
        centres, usual = _centres_and_spreads(sample)
        farthest = np.fmax(np.fmax.reduce(X) - centres, centres - np.fmin.reduce(X))
        return np.arange(X.shape[1]), centres, usual, farthest
    if X.shape[1] > X.nnz:
        columns, places = np.unique(X.indices, return_inverse=True)
    else:
        columns, places = np.arange(X.shape[1]), X.indices
    present, counts = np.unique(sample.indices, return_counts=True)
    common = present[4 * counts >= sample.shape[0]]
    table = np.zeros((sample.shape[0], len(common)))
    entries = sample.tocoo()
    kept = np.isin(entries.col, common)
    table[entries.row[kept], np.searchsorted(common, entries.col[kept])] = entries.data[kept]
    centres, usual = np.zeros((2, len(columns)))
    at = np.searchsorted(columns, common)
    centres[at], usual[at] = _centres_and_spreads(table)
    narrow = sp.csr_matrix((X.data, places, X.indptr), (X.shape[0], len(columns)))
    return columns, centres, usual, rmcv.farthest(narrow, centres)


def _centres_and_spreads(sample: NDArray) -> tuple[NDArray, NDArray]:
    """Each column's median, and the upper quartile of the distances from it. NaN sorts last."""
    last = np.maximum(np.count_nonzero(sample == sample, axis=0) - 1, 0)
    every = np.arange(sample.shape[1])
    centres = np.sort(sample, axis=0)[last // 2, every].astype(np.float64)
    return centres, np.sort(np.abs(sample - centres), axis=0)[3 * last // 4, every]


def _examine(X: Matrix, column: int, centre: float, limit: float, gap: float) -> _Wild | None:
    if sp.issparse(X):
        entries = np.flatnonzero(X.indices == column)
        values = np.zeros(X.shape[0])
        values[np.searchsorted(X.indptr, entries, "right") - 1] = X.data[entries]
    else:
        values = X[:, column].astype(np.float64)
    known = np.flatnonzero(values == values)
    # More than one value in twenty is a part of the data, not a slip.
    most = max(3, len(known) // 20)
    every = np.abs(values[known] - centre)
    distances = np.sort(every)[::-1][: most + 1]
    apart = np.flatnonzero(distances[:-1] > np.maximum(gap * distances[1:], limit))
    if not apart.size:
        return None
    n_values = int(apart[-1]) + 1
    row, others = int(known[every.argmax()]), values[known[every <= distances[n_values]]]
    return _Wild(column, row, values[row], n_values, (others.min(), others.max()))
