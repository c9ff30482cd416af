"""How strange a row is: a weighted sum of signs, in standard deviations of familiar rows."""

import numpy as np
from numpy.typing import NDArray

from scantly._heads.pool import Neighbours

FEWEST_FOR_THRESHOLD = 20
_NEAREST = 3
_FAMILIAR = 0.95


def remoteness(neighbours: Neighbours) -> NDArray:
    return neighbours.distances[:, :_NEAREST].mean(axis=1).astype(np.float64)


def fit_novelty(signs: list[NDArray], shares: list[float]) -> tuple[NDArray, float]:
    """From familiar rows: a factor for each sign and a constant, and what few of them pass."""
    table = np.column_stack(signs).astype(np.float64)
    factors = np.array(shares) / np.maximum(table.std(axis=0), 1e-3)
    factors /= max((table @ factors).std(), 1)
    sums = table @ factors
    threshold = float(np.quantile(sums, _FAMILIAR, method="higher") - sums.mean())
    return np.append(factors, -sums.mean()), threshold


def novelty_of(signs: list[NDArray], terms: NDArray) -> NDArray:
    return np.column_stack(signs) @ terms[:-1] + terms[-1]
