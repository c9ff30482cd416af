"""Learns from held-out scores how likely each tag is to be given.

A logistic model puts all the tags on one scale, and so decides the ranking. A rising link, the
same for every tag, then bends its logits to fit the rates that were seen.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit

from scantly._core import tagger
from scantly._support.runtime import Job
from scantly._tagger.evidence import Evidence
from scantly._tagger.pairs import CEILINGS, START, Pairs, centred_log, fit_logistic

_DEVIATION_PENALTY = 3.0
# The link is a constant plus a slope for each stretch between two knots.
_KNOTS = np.array(tagger.KNOTS, np.float32)
_LINK_PENALTY, _LEAST_SLOPE = 10.0, 0.001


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
    one_tag = np.zeros(len(labels), np.uint32)
    while True:
        used = terms if free.all() else np.ascontiguousarray(terms[:, free])
        link[free] = tagger.fit_logistic(
            used,
            one_tag,
            labels,
            weights,
            1,
            Job(1),
            start=_link_for(ceiling)[free].tolist(),
            start_penalty=_LINK_PENALTY,
            penalties=[np.inf] * free.sum(),
            ceilings=[1.0],
        )[0][0]
        falling = 1 + np.flatnonzero(link[1:] < _LEAST_SLOPE)
        if not len(falling):
            return link
        link[falling], free[falling] = _LEAST_SLOPE, False


def _cross_fitted(
    parts: list[Pairs], sides: list[NDArray], n_tags: int, ceiling: float, job: Job
) -> list[NDArray]:
    """Each part's logits, from a model fitted to the rows on the other side."""
    first = [part.where(side) for part, side in zip(parts, sides, strict=True)]
    second = [part.where(~side) for part, side in zip(parts, sides, strict=True)]
    logits = [np.zeros(part.tags.shape, np.float32) for part in parts]
    for half, scored, known in [(True, first, second), (False, second, first)]:
        fitted = fit_logistic(known, n_tags, [ceiling], job, _DEVIATION_PENALTY)[0]
        for found, side, pairs in zip(logits, sides, scored, strict=True):
            found[side == half] = pairs.logits(fitted)
    return logits


@dataclass(frozen=True)
class Calibrator:
    coefficients: NDArray
    link: NDArray
    ceiling: float
    scale: float
    largest: tuple[float, float]

    @classmethod
    def uninformed(cls, n_tags: int) -> "Calibrator":
        return cls(np.tile(START, (n_tags, 1)), _link_for(1.0), 1.0, 0.7, (0.0, 1.0))

    @classmethod
    def fit(
        cls, evidence: Evidence, halves: NDArray, seed: int, job: Job
    ) -> tuple["Calibrator", NDArray]:
        """The calibrator, and chances for `evidence.best` from ones fitted on the other half."""
        parts, sides, n_tags = [evidence.best], [halves], len(evidence.counts)
        if tail := evidence.tail(seed, job):
            parts, sides = [*parts, tail[1]], [*sides, halves[tail[0]]]
        coefficients, ceiling = fit_logistic(parts, n_tags, CEILINGS, job, _DEVIATION_PENALTY)
        logits = _cross_fitted(parts, sides, n_tags, ceiling, job)
        terms = _link_terms(np.concatenate(logits, axis=None))
        labels = np.concatenate([part.labels for part in parts], axis=None)
        weights = np.concatenate([part.weights for part in parts], axis=None)
        link = _fit_link(terms, labels, weights, ceiling)
        linked = np.einsum("pk,k->p", terms[: logits[0].size], link.astype(np.float32))
        largest = evidence.held.scores[:, 0]
        seen = float(largest.min()), float(largest.max())
        chances = expit(linked).reshape(logits[0].shape)
        return cls(coefficients, link, ceiling, evidence.scale, seen), chances

    def state(self, counts: NDArray) -> dict[str, Any]:
        """The table that the scoring kernels apply."""
        linear, root, largest, constant, by_count, linear_count, root_count = self.coefficients.T
        frequency = centred_log(counts)
        a = (linear + linear_count * frequency) / self.scale
        b = (root + root_count * frequency) / np.sqrt(self.scale)
        turn = np.where(b > 0, b / np.maximum(-2 * a, 1e-9), np.sqrt(abs(self.largest[1])))
        limit = np.where(a < 0, turn, np.inf).clip(max=1e4)
        rows = [a, b, largest / self.scale, constant + by_count * frequency]
        rows += [np.full(len(a), 0.02 / self.scale), limit, counts > 0]
        table, link = np.array(rows, dtype=np.float32), self.link.astype(np.float32)
        return {"table": table, "largest": list(self.largest), "link": link}
