"""The temperature by which scores are divided, so that their softmax is a fair probability."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from scantly._game.regularizer import softmax_over

_LOG_RANGE = (-7.0, 3.0)


def fit_temperature(scores: NDArray, candidates: NDArray, weights: NDArray) -> float:
    """The one with the least log loss on held-out rows."""
    shares = weights / weights.sum()
    # Candidates keep the shares that the model gave them. Were any of them enough, a wrong
    # candidate would be rewarded, and the result would be too sure.
    targets = softmax_over(candidates, scores)
    # As if one more row had gone to the runner-up, so that a clean sweep does not mean certainty.
    targets[np.arange(len(scores)), np.argpartition(scores, -2)[:, -2]] += (shares**2).sum()
    targets *= shares[:, None]

    def loss(log_temperature: float) -> float:
        return -float((targets * log_softmax(scores / np.exp(log_temperature), axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=_LOG_RANGE, options={"xatol": 1e-3}).x))
