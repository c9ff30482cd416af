"""Weighs the heads by their held-out scores, which also calibrates their sum.

A row's label is taken to come from softmax(Σ weight · scores), except that a share of labels, the
noise, is drawn at random. So a few wrong labels do not flatten every probability.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import softmax

from scantly._modelfile.schema import Array, Record

USUAL_NOISE = 0.01
_NOISE_RANGE = (1e-4, 0.6)
# How far a weight, and the logarithm of the noise, may be expected to lie from the usual one.
_SPREAD, _NOISE_SPREAD = 1.0, 1.3


@dataclass(frozen=True)
class Mixture(Record, stored_as="mixture"):
    weights: Annotated[NDArray, Array(np.float64, "heads")]
    noise: float = USUAL_NOISE

    def logits(self, scores: NDArray) -> NDArray:
        """From an array of heads × rows × classes."""
        return np.einsum("h,hrc->rc", self.weights.astype(scores.dtype), scores)

    def chances(self, logits: NDArray) -> NDArray:
        return (1 - self.noise) * softmax(logits, axis=1) + self.noise / logits.shape[1]

    def losses(self, scores: NDArray, candidates: NDArray) -> NDArray:
        return -np.log((self.chances(self.logits(scores)) * candidates).sum(axis=1))

    def _check_state(self) -> None:
        if not 0 < self.noise < 1:
            raise ValueError("the share of noise is out of range")


def fit_mixture(
    scores: NDArray,
    candidates: NDArray,
    weights: NDArray,
    usual: NDArray,
    start: Mixture | None = None,
) -> Mixture:
    """The likeliest weights, none negative. With few rows they stay near the `usual` ones."""
    if not len(weights):
        return Mixture(usual)
    weights = weights * weights.sum() / (weights**2).sum()
    by_chance = candidates.mean(axis=1)

    def loss(point: NDArray) -> tuple[float, NDArray]:
        noise, offsets = np.exp(point[-1]), (point[:-1] - usual) / _SPREAD
        chances = softmax(Mixture(point[:-1]).logits(scores), axis=1)
        inside = chances * candidates
        explained = inside.sum(axis=1, dtype=np.float64)
        likelihood = (1 - noise) * explained + noise * by_chance
        pull = weights / likelihood
        slopes = (chances * explained[:, None] - inside) * ((1 - noise) * pull)[:, None]
        gradient = np.einsum("hrc,rc->h", scores, slopes) + offsets / _SPREAD
        unusual = np.log(noise / USUAL_NOISE) / _NOISE_SPREAD
        value = (offsets @ offsets + unusual**2) / 2 - weights @ np.log(likelihood)
        by_noise = noise * pull @ (explained - by_chance) + unusual / _NOISE_SPREAD
        return value / weights.sum(), np.append(gradient, by_noise) / weights.sum()

    start = start or Mixture(usual)
    found = minimize(
        loss,
        np.append(start.weights, np.log(start.noise)),
        jac=True,
        method="L-BFGS-B",
        bounds=[*[(0, None)] * len(usual), np.log(_NOISE_RANGE)],
        options={"ftol": 1e-7, "maxiter": 60},
    ).x
    return Mixture(found[:-1].copy(), float(np.exp(found[-1])))
