"""What each of two encoders adds to the other, on the labelled rows alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._encoder.texts import unit_rows

_SHARPNESS, _RIDGE = 1.5, 0.1


class Gain(NamedTuple):
    """The share by which the loss would rise without an encoder, and its standard error."""

    mean: float
    error: float


def gains(vectors: list[NDArray], Y: NDArray) -> list[Gain]:
    """For each of two matrices of `vectors`. `Y` is rows × labels, of either task."""
    centred = [unit_rows(X - X.mean(axis=0)).astype(np.float64) for X in vectors]
    one, other = (X @ X.T for X in centred)
    together = _losses((one + other) / 2, Y)
    usual = max(together.mean(), 1e-12)
    rises = ((_losses(rest, Y) - together) / usual for rest in (other, one))
    return [Gain(rise.mean(), rise.std() / np.sqrt(len(rise))) for rise in rises]


def _losses(cosines: NDArray, Y: NDArray) -> NDArray:
    """Each row's squared error, by kernel ridge on the other rows."""
    inverse = np.linalg.inv(np.exp(_SHARPNESS * (cosines - 1)) + _RIDGE * np.eye(len(Y)))
    residuals = inverse @ (Y - Y.mean(axis=0)) / np.diag(inverse)[:, None]
    return np.square(residuals).sum(axis=1)
