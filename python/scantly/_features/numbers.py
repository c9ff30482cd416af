"""Numbers, rescaled in one of several ways. Dense ones stay dense, and sparse ones sparse."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import numbers, rmcv, text
from scantly._features.block import Block, Fitted, Names, Rows, dense
from scantly._features.words import inverse_frequency
from scantly._modelfile.schema import Array
from scantly._support.memory import require_memory
from scantly._support.runtime import Job
from scantly._support.validation import Matrix, row_major

# Decided by the values and not by their container, so that both containers give one model.
_SPARSE_BELOW = 1 / 3
# Rescaled values are cut off here, far outside the training data, to keep float32 sums finite.
_LARGEST = 1e6
_LENGTH_POWERS = {"tf-idf": 1.0, "tf-idf, half normalised": 0.5, "unit rows": 1.0}
_N_LEVELS = 65


def is_sparse(X: Matrix) -> bool:
    stored = X.data if sp.issparse(X) else X
    sparse = np.count_nonzero(stored) < _SPARSE_BELOW * X.shape[0] * X.shape[1]
    return bool(sparse and not np.isnan(stored.max(initial=0)))


def _as_sparse(X: Matrix) -> Matrix:
    if not sp.issparse(X):
        return sp.csr_matrix(X)
    if not X.data.all():
        X = X.copy()
        X.eliminate_zeros()
    return X


def _row_lengths(X: Matrix) -> NDArray:
    if sp.issparse(X):
        return np.sqrt(np.asarray(X.power(2).sum(axis=1), dtype=np.float64).ravel())
    return np.sqrt(np.einsum("ij,ij->i", X, X, dtype=np.float64))


def scalings_for(X: Matrix) -> list[str]:
    """The scalings worth trying, the likeliest first."""
    sparse = is_sparse(X)
    sample = X[:: max(1, X.shape[0] // 2000)]
    lengths = _row_lengths(sample)
    lengths = lengths[lengths > 0]
    if len(lengths) > 1 and np.ptp(lengths) < 1e-3 * lengths.mean():
        counts = sparse and ((sample.data if sp.issparse(X) else sample) % 1 == 0).all()
        if not counts:
            return ["as given"] if sparse else ["as given", "standardised"]
    if not sparse:
        return ["standardised", "as given", "unit rows"]
    if (X.data if sp.issparse(X) else X).min(initial=0) >= 0:
        return ["tf-idf", "tf-idf, half normalised", "as given"]
    return ["as given", "standardised", "unit rows"]


def _inverse(sizes: Any) -> NDArray:
    return np.divide(1, sizes, out=np.zeros(np.shape(sizes)), where=sizes > 1e-30)


@dataclass(frozen=True)
class _OfNumbers(Block):
    source: int
    """Which matrix of numbers it reads."""

    def _columns(self, names: Names) -> list[str]:
        columns = names["numbers"][self.source]
        if len(columns) != self.width:
            raise ValueError("a block does not match its columns of numbers")
        return list(dict.fromkeys(columns))

    def owners(self, row: Rows, names: Names, features: list[int]) -> list[list[str]]:
        return [[str(names["numbers"][self.source][feature])] for feature in features]


@dataclass(frozen=True)
class Numbers(_OfNumbers, stored_as="numbers"):
    """A missing value becomes the mean, or 0 if the training rows were sparse."""

    damp: bool
    length_power: float
    centre: Annotated[NDArray, Array("f", "width")] | None
    """None for sparse features."""
    scales: Annotated[NDArray, Array(np.float32, "width")]
    gain: float = 1.0

    @property
    def width(self) -> int:
        return len(self.scales)

    def transform(self, rows: Rows, job: Job) -> Matrix:
        return self._rescale(rows.columns["numbers"][self.source], job)

    def _rescale(self, X: Matrix, job: Job) -> Matrix:
        if self.centre is None:
            X = _as_sparse(X if sp.issparse(X) else np.nan_to_num(X))
            values = text.reweigh(X, self.damp, self.scales, self.length_power, job)
            scaled = sp.csr_matrix((values, X.indices, X.indptr), shape=X.shape)
            values = scaled.data
        else:
            centre = self.centre.astype(np.float64)
            unit_rows = bool(self.length_power)
            scaled = values = numbers.rescale(row_major(X), unit_rows, centre, self.scales, job)
        values.clip(-_LARGEST, _LARGEST, out=values)
        values *= np.float32(self.gain)
        return scaled

    def describe(self, names: Names) -> tuple[str, list[str]]:
        return "sparse numbers" if self.centre is None else "dense numbers", self._columns(names)


@dataclass(frozen=True)
class Ranks(_OfNumbers, stored_as="ranks"):
    """Neither skew nor a wild value then decides a distance. A missing value is the median."""

    quantiles: Annotated[NDArray, Array(np.float64, "width", _N_LEVELS)]

    @property
    def width(self) -> int:
        return len(self.quantiles)

    def transform(self, rows: Rows, job: Job) -> Matrix:
        X = row_major(rows.columns["numbers"][self.source])
        return numbers.ranks(X, row_major(self.quantiles), job) * np.float32(
            (12 / self.width) ** 0.5
        )

    def describe(self, names: Names) -> tuple[str, list[str]]:
        return "ranks", self._columns(names)


def fit_numbers(rows: Rows, source: int, scaling: str | None, job: Job) -> Fitted:
    """Rescaled to a mean squared row length of 1."""
    X = rows.columns["numbers"][source]
    scaling = scaling or "as given"
    if scaling == "ranks":
        ranks = Ranks(source, numbers.quantiles(row_major(dense(X)), _N_LEVELS, job))
        return Fitted(ranks, ranks.transform(rows, job))
    damp = "tf-idf" in scaling
    power = _LENGTH_POWERS.get(scaling, 0.0)
    n_rows, width = X.shape
    require_memory(64 * width, f"Rescaling {width:,} features", "Use fewer features.")
    if is_sparse(X):
        X = _as_sparse(X)
        centre = None
        scales = np.ones(width)
        if damp:
            scales = inverse_frequency(np.bincount(X.indices, minlength=width), n_rows)
        elif scaling == "standardised":
            squares = rmcv.column_sums(X, np.ones(n_rows), job)[1]
            scales = _inverse(np.sqrt(squares / np.maximum(X.getnnz(axis=0), 1)))
        elif X.nnz:
            scales *= _inverse(float(max(X.data.max(), -X.data.min())))
    else:
        centre, spreads = numbers.centre_and_spreads(row_major(X), bool(power), job)
        varying = spreads > 1e-12 * np.abs(centre)
        scales = varying * _inverse(spreads if scaling == "standardised" else spreads.max())
    block = Numbers(source, damp, power, centre, scales.astype(np.float32))
    scaled = block._rescale(X, job)
    values = scaled.data if sp.issparse(scaled) else scaled
    squares = rmcv.column_sums(scaled, np.ones(n_rows), job)[1].sum()
    gain = float(_inverse(np.sqrt(squares / n_rows))) or 1.0
    values *= np.float32(gain)
    return Fitted(replace(block, gain=gain), scaled)
