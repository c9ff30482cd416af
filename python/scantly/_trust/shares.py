"""Each label's share of a sheet, by prediction-powered inference (Angelopoulos and others, 2023).

Counting the suggestions favours the common labels. The filled rows' mean chance does so less, and
what bias is left is measured on held-out rows that stand for them, and taken off.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._support.intervals import share_interval
from scantly._support.validation import Matrix
from scantly._trust.guesses import Guesses

# A run of right guesses proves little, so one more error is counted. For a rare label it is the
# part of one that this many blind guesses would make.
_BLIND_ROWS = 8
_RARE = 2


class Shares(NamedTuple):
    """An entry for each label. Without held-out rows, only `share` is known."""

    share: NDArray
    intervals: NDArray | None = None
    precision: NDArray | None = None
    recall: NDArray | None = None
    """NaN where no held-out row bears on it."""


def estimate_shares(known: Matrix, filled: Guesses, held: Guesses | None, truth: Matrix) -> Shares:
    """`known` has the labels that people gave, and `truth` those of the `held` rows."""
    n_labels, n_filled = known.shape[1], len(filled.counts)
    n_rows, counted = known.shape[0] + n_filled, _sums(known)
    among_filled = _sums(filled.matrix(n_labels)) / max(n_filled, 1)
    if held is None or not (n := len(held.counts)):
        return Shares((counted + n_filled * among_filled) / n_rows)
    residuals = truth - held.matrix(n_labels)
    bias = _sums(residuals) / n
    among_filled = (among_filled + bias).clip(0, 1)
    steady = (n * among_filled + 1) / (n + 2)
    blind = steady * (1 - steady)
    variance = (_sums(residuals.power(2)) - n * bias**2 + np.minimum(1, _BLIND_ROWS * blind)) / n
    # As many rows, counted plainly, would leave the same doubt.
    worth = blind / (variance * (1 / n + 1 / max(n_filled, 1)))
    ends = share_interval(among_filled, worth)
    # A rare label is here at all only because some row has it, so that row proves nothing.
    ends[0] = np.where(_sums(truth) <= _RARE, 0, ends[0])
    intervals = (counted + n_filled * ends) / n_rows
    suggested = held.matrix(n_labels, held.chosen)
    right = _sums(suggested.multiply(truth))
    with np.errstate(invalid="ignore"):
        rates = right / _sums(suggested), right / _sums(truth)
    return Shares((counted + n_filled * among_filled) / n_rows, intervals.T, *rates)


def _sums(matrix: Matrix) -> NDArray:
    return np.ravel(matrix.sum(axis=0)).astype(np.float64)
