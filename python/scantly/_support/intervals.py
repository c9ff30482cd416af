"""How far a measured figure may be from the one that endless fresh rows would give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._support.wording import counted

_Z = 1.96
# Half an interval wider than this says too little to act on.
_TOO_WIDE = 0.1


def mean_interval(
    values: Any, weights: Any = None, worth: float = 1.0, centre: float | None = None
) -> list[float]:
    """A 95% interval for the mean of values between 0 and 1; Wilson's, if they are 0 or 1.

    Each value counts as `worth` of an independent one. `centre` is the mean once a known bias is
    taken off.
    """
    values = np.asarray(values, dtype=np.float64)
    weights = np.ones(len(values)) if weights is None else np.asarray(weights, dtype=np.float64)
    if not weights.sum():
        return [0.0, 1.0]
    mean, n = np.average(values, weights=weights), worth * weights.sum() ** 2 / (weights**2).sum()
    variance = np.average((values - mean) ** 2, weights=weights)
    spread = variance / (mean * (1 - mean)) if 0 < mean < 1 else 1.0
    return list(map(float, share_interval(mean if centre is None else centre, n, spread)))


def share_interval(shares: Any, n_rows: Any, spread: float = 1.0) -> NDArray:
    """Wilson's low and high ends. `spread` is the variance, over that of values of 0 and 1."""
    pull = _Z**2 / n_rows
    centre = (shares + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * spread * shares * (1 - shares) + pull**2 / 4) / (1 + pull)
    return np.array([centre - reach, centre + reach]).clip(0, 1)


def gains_clearly(changes: NDArray, weights: NDArray, margin: float) -> bool:
    """Whether the weighted mean of `changes` is above 0 by more than `margin` standard errors."""
    shares = weights / (weights.sum() or 1.0)
    gain = (shares * changes).sum()
    return bool(gain > margin * np.sqrt(np.square(shares * (changes - gain)).sum()) + 1e-9)


def caution(n_rows: int, interval: list[float]) -> str | None:
    """A plain sentence, if the interval is too wide to be of use."""
    low, high = interval
    if n_rows >= 30 and high - low <= 2 * _TOO_WIDE:
        return None
    return (
        f"With {counted(n_rows, 'row')} to judge by, there are too few to know how good the model "
        f"is: its best guess may be right anywhere from {low:.0%} to {high:.0%} of the time."
    )
