"""Learns from held-out scores how likely each tag is to be given.

A logistic model combines the heads and puts all the tags on one scale, and so decides the ranking.
A rising link, the same for every tag, then bends its logits to fit the rates that were seen.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit

from scantly._core import tagger
from scantly._heads.head import Calibration
from scantly._heads.held_out import FURTHER_TERMS, HeldOutScores
from scantly._heads.pairs import (
    CEILINGS,
    SCORE_TERMS,
    Pairs,
    Penalties,
    Term,
    centred_log,
    fit_logistic,
)
from scantly._support.runtime import Job

_PENALTIES = Penalties(deviation=3.0)
# The link is a constant plus a slope for each stretch between two knots.
_KNOTS = np.array(tagger.KNOTS, np.float32)
_LINK_PENALTIES, _LEAST_SLOPE = Penalties(np.inf, start=10.0), 0.001


def _link_terms(logits: NDArray) -> NDArray:
    terms = np.ones((len(logits), len(_KNOTS)), np.float32)
    lows, highs = _KNOTS[:-1], _KNOTS[1:]
    np.subtract(logits[:, None].clip(lows, highs), np.clip(0, lows, highs), out=terms[:, 1:])
    return terms


def _link_for(ceiling: float) -> NDArray:
    """The link that gives ceiling · σ(logit) at the knots."""
    knots = _KNOTS.astype(np.float64)
    heights = np.log(ceiling) + log_expit(knots) - np.log(1 - ceiling + ceiling * expit(-knots))
    slopes = np.maximum(np.diff(heights) / np.diff(knots), _LEAST_SLOPE)
    return np.append(np.interp(0, knots, heights), slopes)


def _fit_link(terms: NDArray, labels: NDArray, weights: NDArray, ceiling: float) -> NDArray:
    """A stretch that would fall is held flat, and the others are fitted again."""
    link, free = _link_for(ceiling), np.ones(len(_KNOTS), dtype=bool)
    pairs = Pairs(terms, np.zeros(len(labels), np.uint32), labels, weights)
    while True:
        used = pairs if free.all() else replace(pairs, terms=np.ascontiguousarray(terms[:, free]))
        prior = [Term(start) for start in _link_for(ceiling)[free]]
        link[free] = fit_logistic([used], prior, 1, [1.0], Job(1), _LINK_PENALTIES)[0][0]
        falling = 1 + np.flatnonzero(link[1:] < _LEAST_SLOPE)
        if not len(falling):
            return link
        link[falling], free[falling] = _LEAST_SLOPE, False


def _cross_fitted(
    parts: list[Pairs], sides: list[NDArray], scored: HeldOutScores, ceiling: float, job: Job
) -> list[NDArray]:
    """Each part's logits, from a model fitted to the rows on the other side."""
    first = [part.where(side) for part, side in zip(parts, sides, strict=True)]
    second = [part.where(~side) for part, side in zip(parts, sides, strict=True)]
    logits = [np.zeros(part.tags.shape, np.float32) for part in parts]
    for half, unseen, known in [(True, first, second), (False, second, first)]:
        fitted, _ = fit_logistic(
            known, scored.prior, len(scored.counts), [ceiling], job, _PENALTIES
        )
        for found, side, pairs in zip(logits, sides, unseen, strict=True):
            found[side == half] = pairs.logits(fitted)
    return logits


@dataclass(frozen=True)
class Calibrated:
    calibrations: list[Calibration]
    """One for each head."""
    ceiling: float
    chances: NDArray
    """Those of each held-out row's best tags, from a model of the other half of the rows."""


def uninformed(counts: NDArray, n_heads: int) -> Calibrated:
    """For when no row could be held out. The heads count alike."""
    weights = np.tile([term.start / n_heads for term in SCORE_TERMS], (len(counts), 1))
    curves = _curves(weights, _link_for(1.0), 0.7, np.arange(2), counts)
    return Calibrated([curves] * n_heads, 1.0, np.zeros((0, 0)))


def calibrate(scored: HeldOutScores, halves: NDArray, seed: int, job: Job) -> Calibrated:
    parts, sides, counts = [scored.best], [halves], scored.counts
    if tail := scored.tail(seed, job):
        parts, sides = [*parts, tail[1]], [*sides, halves[tail[0]]]
    fitted, ceiling = fit_logistic(parts, scored.prior, len(counts), CEILINGS, job, _PENALTIES)
    logits = _cross_fitted(parts, sides, scored, ceiling, job)
    terms = _link_terms(np.concatenate(logits, axis=None))
    labels = np.concatenate([part.labels for part in parts], axis=None)
    weights = np.concatenate([part.weights for part in parts], axis=None)
    link = _fit_link(terms, labels, weights, ceiling)
    linked = np.einsum("pk,k->p", terms[: logits[0].size], link.astype(np.float32))

    by_head = np.zeros((len(counts), len(scored.heads), len(SCORE_TERMS)))
    by_head[:, 0], further = np.hsplit(fitted, [len(SCORE_TERMS)])
    by_head[:, 1:, FURTHER_TERMS] = further.reshape(len(counts), -1, len(FURTHER_TERMS))
    calibrations = [
        _curves(by_head[:, at], link, scored.scales[at], head.scores[:, 0], counts)
        for at, head in enumerate(scored.heads)
    ]
    return Calibrated(calibrations, ceiling, expit(linked).reshape(logits[0].shape))


def _curves(
    weights: NDArray, link: NDArray, scale: float, largest: NDArray, counts: NDArray
) -> Calibration:
    """The table that the scoring kernels apply, from each tag's weights on `score_terms`."""
    linear, root, by_largest, constant, by_count, linear_count, root_count = weights.T
    frequency, least, greatest = centred_log(counts), float(largest.min()), float(largest.max())
    a = (linear + linear_count * frequency) / scale
    b = (root + root_count * frequency) / np.sqrt(scale)
    turn = np.where(b > 0, b / np.maximum(-2 * a, 1e-9), np.sqrt(abs(greatest)))
    limit = np.where(a < 0, turn, np.inf).clip(max=1e4)
    rows = [a, b, by_largest / scale, constant + by_count * frequency]
    rows += [np.full(len(a), 0.02 / scale), limit, counts > 0]
    return Calibration(np.array(rows, np.float32), link.astype(np.float32), least, greatest)
