"""How far a measured figure may be from the one that endless fresh rows would give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._support.wording import counted

_Z = 1.96
# Half an interval wider than this says too little to act on.
_TOO_WIDE = 0.1


def mean_interval(values: Any, weights: Any = None, worth: float = 1.0) -> list[float]:
    """A 95% interval for the mean of values between 0 and 1; Wilson's, if they are 0 or 1.

    Each value counts as `worth` of an independent one.
    """
    values = np.asarray(values, dtype=np.float64)
    weights = np.ones(len(values)) if weights is None else np.asarray(weights, dtype=np.float64)
    if not weights.sum():
        return [0.0, 1.0]
    mean, n = np.average(values, weights=weights), worth * weights.sum() ** 2 / (weights**2).sum()
    variance, pull = np.average((values - mean) ** 2, weights=weights), _Z**2 / n
    centre = (mean + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * variance + pull**2 / 4) / (1 + pull)
    return [float(max(centre - reach, 0)), float(min(centre + reach, 1))]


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
