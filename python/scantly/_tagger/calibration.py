"""Learns from held-out scores how likely each tag is to be given.

A logistic model combines the heads and puts all the tags on one scale, and so decides the ranking.
A rising link, the same for every tag, then bends its logits to fit the rates that were seen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit

from scantly._core import tagger
from scantly._heads.head import Calibration
from scantly._heads.tag_constants import SCORE_SCALE, Prior
from scantly._support.runtime import Job, side_by_side
from scantly._tagger.held_out import FURTHER_TERMS, HeldOutScores, terms_of
from scantly._tagger.pairs import (
    CEILINGS,
    SCORE_TERMS,
    Pairs,
    Penalties,
    Term,
    centred_log,
    fit_logistic,
)

# If a typical best score adds less than this to a logit, a share of the priors stands instead.
_LEAST_LIFT, _DOUBT = 1.0, 0.25
# The link is a constant plus a slope for each stretch between two knots.
_KNOTS = np.array(tagger.KNOTS, np.float32)
_LINK_PENALTIES, _LEAST_SLOPE = Penalties(np.inf, start=10.0), 0.001
_LINK_STEP = 0.02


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


def _fit_link(logits: NDArray, labels: NDArray, weights: NDArray, ceiling: float) -> NDArray:
    """A stretch that would fall is held flat, and the others are fitted again."""
    link, free = _link_for(ceiling), np.ones(len(_KNOTS), dtype=bool)
    # Pairs with one label and nearly one logit count as one, which leaves a few thousand.
    steps = np.rint((logits.clip(_KNOTS[0], _KNOTS[-1]) - _KNOTS[0]) / _LINK_STEP).astype(np.intp)
    totals = np.bincount(2 * steps + labels, weights)
    cells, pooled = np.flatnonzero(totals), np.ones(1, bool)
    terms, tags = _link_terms(cells // 2 * _LINK_STEP + _KNOTS[0]), np.zeros(len(cells), np.uint32)
    while True:
        pairs = Pairs.of(list(terms.T[free]), tags, cells % 2 == 1, totals[cells])
        prior = [Term(start) for start in _link_for(ceiling)[free]]
        fitted, _ = fit_logistic(pairs, prior, pooled, [1.0], Job(1), _LINK_PENALTIES)
        link[free] = fitted[0]
        falling = 1 + np.flatnonzero(link[1:] < _LEAST_SLOPE)
        if not len(falling):
            return link
        link[falling], free[falling] = _LEAST_SLOPE, False


def _by_head(fitted: NDArray) -> NDArray:
    """Tags × heads × `score_terms`."""
    first, further = np.hsplit(fitted, [len(SCORE_TERMS)])
    further = further.reshape(len(fitted), -1, len(FURTHER_TERMS))
    by_head = np.zeros((len(fitted), 1 + further.shape[1], len(SCORE_TERMS)))
    by_head[:, 0], by_head[:, 1:, FURTHER_TERMS] = first, further
    return by_head


def _lifts(by_head: NDArray, counts: NDArray) -> NDArray:
    """Tags × heads: what a score of one unit adds to the logit."""
    plain, by_count = by_head[..., :2].sum(axis=2), by_head[..., 5:].sum(axis=2)
    return plain + by_count * centred_log(counts)[:, None]


@dataclass(frozen=True)
class CalibrationPairs:
    """What a calibrator learns from: each held-out row's best tags, then a sample of the rest."""

    scored: HeldOutScores
    pairs: Pairs
    sides: NDArray
    """The half of the rows that each pair is in."""
    penalties: Penalties

    @classmethod
    def of(cls, scored: HeldOutScores, halves: NDArray, seed: int, job: Job) -> "CalibrationPairs":
        width = scored.ranked.labels.shape[1]
        parts = [scored.best().thinned(np.arange(width) >= width // 2)]
        sides = [np.repeat(halves, width)]
        if tail := scored.tail(seed, job):
            parts, sides = [*parts, tail[1]], [*sides, halves[tail[0]]]
        # A tree gives only its best scores, of few rows, so its tags are held more alike.
        penalties = Penalties(deviation=3.0 if scored.ranked.every_score else 12.0)
        return cls(scored.best_only(), Pairs.joined(parts), np.concatenate(sides), penalties)


def _fit_rising(taught: CalibrationPairs, job: Job) -> tuple[NDArray, float, list[Term]]:
    """The weights, the ceiling, and a prior under which no head counts against its own scores."""
    scored, pairs, penalties = taught.scored, taught.pairs, taught.penalties
    prior, counts = scored.terms, scored.counts
    n_heads, dropped = len(scored.heads), set[int]()
    owners = np.repeat(np.arange(n_heads), len(FURTHER_TERMS)).tolist()
    owners[3:3] = [-1, -1]
    while True:
        fitted, ceiling = fit_logistic(pairs, prior, scored.pooled, CEILINGS, job, penalties)
        lifts = np.average(_lifts(_by_head(fitted), counts), axis=0, weights=counts + 1e-9)
        falling = [head for head in np.argsort(lifts).tolist() if lifts[head] < 0]
        if not falling or len(dropped) == n_heads - 1 or falling[0] in dropped:
            break
        dropped.add(falling[0])
        prior = [t.fixed(0) if h in dropped else t for t, h in zip(prior, owners, strict=True)]
    if lifts.sum() < _LEAST_LIFT:
        # The rows show nothing, so the priors rank the tags. The link keeps the chances sober.
        owned = zip(scored.terms, owners, strict=True)
        prior = [term if head < 0 else term.fixed(_DOUBT * term.start) for term, head in owned]
        fitted, ceiling = fit_logistic(pairs, prior, scored.pooled, CEILINGS, job, penalties)
    return fitted, ceiling, prior


def _cross_fitted(
    pairs: Pairs, sides: NDArray, fit: Callable[[Pairs, Job], NDArray], job: Job
) -> NDArray:
    """Each pair's logit, from a model fitted to the pairs on the other side."""

    def from_side(side: NDArray, job: Job) -> NDArray:
        return pairs.logits(fit(replace(pairs, weights=pairs.weights * side), job))

    return np.where(sides, *side_by_side(from_side, [~sides, sides], job))


@dataclass(frozen=True)
class Calibrated:
    calibrations: list[Calibration]
    """One for each head."""
    shares: list[float]
    """How much each head counts, out of 1."""
    ceiling: float
    chances: NDArray
    """Those of each held-out row's best tags, from a model of the other half of the rows."""


def uninformed(priors: Sequence[Prior], counts: NDArray, by_name: bool) -> Calibrated:
    """For when no row could be held out."""
    fitted = np.tile([term.start for term in terms_of(priors)], (len(counts), 1))
    ranges = [(prior.scale or SCORE_SCALE, np.arange(2)) for prior in priors]
    return Calibrated(
        *_tables(fitted, _link_for(1.0), ranges, counts, by_name), 1.0, np.zeros((0, 0))
    )


def calibrate(taught: CalibrationPairs, job: Job) -> Calibrated:
    scored, pairs, penalties = taught.scored, taught.pairs, taught.penalties
    fitted, ceiling, prior = _fit_rising(taught, job)
    # The tags' own deviations would carry over what the other side showed.
    near = np.broadcast_to(fitted.mean(axis=0), fitted.shape)

    def refit(known: Pairs, job: Job) -> NDArray:
        return fit_logistic(known, prior, scored.pooled, [ceiling], job, penalties, near)[0]

    logits = _cross_fitted(pairs, taught.sides, refit, job)
    link = _fit_link(logits, pairs.labels, pairs.weights, ceiling)
    best = scored.ranked.labels
    linked = np.interp(logits[: best.size], _KNOTS, _link_terms(_KNOTS) @ link)
    ranges = list(zip(scored.scales, (head.scores[:, 0] for head in scored.heads), strict=True))
    tables = _tables(fitted, link, ranges, scored.counts, scored.by_name)
    return Calibrated(*tables, ceiling, expit(linked.astype(np.float32)).reshape(best.shape))


def _tables(
    fitted: NDArray,
    link: NDArray,
    ranges: list[tuple[float, NDArray]],
    counts: NDArray,
    by_name: bool,
) -> tuple[list[Calibration], list[float]]:
    """From each head's scale and its rows' largest scores: its calibration, and its share."""
    by_head = _by_head(fitted)
    lifts = _lifts(by_head, counts)
    # A tag's own deviation must not turn it over either.
    by_head[:, 0, 1] += (_DOUBT * _LEAST_LIFT - lifts.sum(axis=1)).clip(min=0)
    shares = np.average(lifts, axis=0, weights=counts + 1e-9).clip(min=1e-12)
    calibrations = [
        _curves(by_head[:, at], link, *found, counts, by_name) for at, found in enumerate(ranges)
    ]
    return calibrations, (shares / shares.sum()).tolist()


def _curves(
    weights: NDArray, link: NDArray, scale: float, largest: NDArray, counts: NDArray, by_name: bool
) -> Calibration:
    """The table that the scoring kernels apply, from each tag's weights on `score_terms`."""
    linear, root, by_largest, constant, by_count, linear_count, root_count = weights.T
    frequency, least, greatest = centred_log(counts), float(largest.min()), float(largest.max())
    a = (linear + linear_count * frequency) / scale
    b = (root + root_count * frequency) / np.sqrt(scale)
    turn = np.where(b > 0, b / np.maximum(-2 * a, 1e-9), np.sqrt(abs(greatest)))
    limit = np.where(a < 0, turn, np.inf).clip(max=1e4)
    rows = [a, b, by_largest / scale, constant + by_count * frequency]
    rows += [np.full(len(a), 0.02 / scale), limit, (counts > 0) | by_name]
    return Calibration(np.array(rows, np.float32), link.astype(np.float32), least, greatest)
