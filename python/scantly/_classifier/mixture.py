"""Weighs the heads by their held-out scores, which also calibrates their sum.

A row's label is taken to come from softmax(Σ weight · scores), except that a share of labels, the
noise, is drawn at random. So a few wrong labels do not flatten every probability.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from scantly._core import classes
from scantly._game.regularizer import softmax_over
from scantly._heads.class_constants import (
    LABELS,
    NOISE_SPREAD,
    USUAL_NOISE,
    USUAL_WEIGHTS,
    WEIGHT_SPREADS,
)
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job

_PARTS = 5
# Among so many rows, one has no effect on a few weights.
_MANY_ROWS = 1500
_BALANCING_ROUNDS = 50


@dataclass(frozen=True)
class Mixture(Record, stored_as="mixture"):
    weights: Annotated[NDArray, Array(np.float64, "heads")]
    noise: float = USUAL_NOISE
    offsets: Annotated[NDArray, Array(np.float64, "labels")] | None = None
    """Added to the logits, to meet known class proportions."""

    def logits(self, scores: NDArray) -> NDArray:
        """From an array of heads × rows × classes."""
        logits = np.einsum("h,hrc->rc", self.weights.astype(scores.dtype), scores)
        return logits if self.offsets is None else logits + self.offsets

    def chances(self, logits: NDArray) -> NDArray:
        """A rejected class has the logit −∞."""
        allowed = np.isfinite(logits)
        by_chance = allowed / allowed.sum(axis=1, keepdims=True)
        return (1 - self.noise) * softmax(logits, axis=1) + self.noise * by_chance

    def losses(self, scores: NDArray, candidates: NDArray) -> NDArray:
        return -np.log((self.chances(self.logits(scores)) * candidates).sum(axis=1))

    def _check_state(self) -> None:
        if not 0 <= self.noise < 1:
            raise ValueError("the share of noise is out of range")


def fit_mixture(
    scores: NDArray,
    candidates: NDArray,
    weights: NDArray,
    usual: NDArray,
    spread: float = WEIGHT_SPREADS["no graph"],
    start: Mixture | None = None,
) -> Mixture:
    """The likeliest weights, none negative. With few rows they stay near the `usual` ones."""
    if not len(weights):
        return Mixture(usual)
    start = start or Mixture(usual)
    *found, log_noise = classes.fit_mixture(
        np.ascontiguousarray(scores, np.float32),
        np.ascontiguousarray(candidates),
        (weights * weights.sum() / (weights**2).sum()).tolist(),
        Job(1),
        usual=[*usual, np.log(USUAL_NOISE)],
        spreads=[spread] * len(usual) + [NOISE_SPREAD],
        start=[*start.weights, np.log(start.noise)],
    )
    return Mixture(np.array(found), float(np.exp(log_noise)))


def fit_alone(scores: NDArray, candidates: NDArray, weights: NDArray) -> Mixture:
    """For the first head on its own."""
    return fit_mixture(scores, candidates, weights, np.array([USUAL_WEIGHTS["no graph"][LABELS]]))


def cross_fit(
    scores: NDArray,
    candidates: NDArray,
    weights: NDArray,
    usual: NDArray,
    spread: float,
    units: NDArray,
) -> tuple[Mixture, NDArray]:
    """The mixture, and each row's logits by one that was fitted without the row's unit."""
    mixture = fit_mixture(scores, candidates, weights, usual, spread)
    logits, parts = mixture.logits(scores), units % _PARTS
    for part in np.unique(parts) if len(parts) < _MANY_ROWS else ():
        rest = parts != part
        other = fit_mixture(
            scores[:, rest], candidates[rest], weights[rest], usual, spread, mixture
        )
        logits[~rest] = other.logits(scores[:, ~rest])
    return mixture, logits


def offsets_for(logits: NDArray, candidates: NDArray, proportions: NDArray | None) -> NDArray:
    """What to add to the logits, so that the examples' classes have the known proportions."""
    offsets = np.zeros(logits.shape[1])
    free = candidates.sum(axis=1) > 1
    if proportions is None or not free.any():
        return offsets
    # The labelled rows may already exceed a class's share.
    wanted = np.maximum(proportions * len(free) - candidates[~free].sum(axis=0), proportions + 1e-6)
    logits, candidates = logits[free], candidates[free]
    for _ in range(_BALANCING_ROUNDS):
        found = softmax_over(candidates, logits + offsets).mean(axis=0)
        offsets += np.log((wanted / wanted.sum() + 1e-9) / (found + 1e-9))
        offsets = np.clip(offsets - np.median(offsets), -20, 20)
    return offsets
