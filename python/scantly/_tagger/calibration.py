"""Learns from held-out scores how likely each tag is to be given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from scantly._core import tagger
from scantly._ranking import look_up
from scantly._runtime import Job
from scantly._tagger.learner import HeldOut
from scantly._validation import Matrix

CEILINGS = (1.0, 0.85, 0.7, 0.58, 0.48, 0.38, 0.3, 0.22, 0.15)
_DEVIATION_PENALTY = 5.0
# The weights of `score_terms` before any evidence, and how firmly they are held.
_START = (0.0, 5.0, 0.0, -5.0, 0.3, 0.0, 0.0)
_START_PENALTY = 0.3
_DEVIATING_TERMS = 4
_TAIL_SAMPLES = 6


def centred_log(counts: NDArray) -> NDArray:
    logs = np.log(counts + 0.5)
    return (logs - np.average(logs, weights=counts)).astype(np.float32)


def score_terms(scores: NDArray, largest: NDArray, frequency: NDArray) -> list[NDArray]:
    """From scores in units of a typical row's largest, and the tags' centred log counts."""
    roots = np.copysign(np.sqrt(np.abs(scores)), scores)
    largest, ones = (
        np.broadcast_to(largest, scores.shape),
        np.broadcast_to(np.float32(1), scores.shape),
    )
    return [scores, roots, largest, ones, frequency, scores * frequency, roots * frequency]


@dataclass(frozen=True)
class Pairs:
    """(row, tag) pairs to learn from. The arrays have one shape, and `terms` one more axis."""

    terms: NDArray
    tags: NDArray
    labels: NDArray
    weights: NDArray

    @classmethod
    def of(
        cls,
        tags: NDArray,
        scores: NDArray,
        largest: NDArray,
        labels: NDArray,
        weights: NDArray,
        counts: NDArray,
        extra: Sequence[NDArray] = (),
    ) -> "Pairs":
        terms = [*score_terms(scores, largest, centred_log(counts)[tags]), *extra]
        # A tag used once is never right on a held-out row, which says nothing about new rows.
        weights = np.multiply(weights, counts[tags] > 1, dtype=np.float32)
        return cls(np.stack(terms, axis=-1), tags, labels, weights)

    def where(self, mask: NDArray) -> "Pairs":
        return Pairs(self.terms[mask], self.tags[mask], self.labels[mask], self.weights[mask])

    def logits(self, coefficients: NDArray) -> NDArray:
        own = np.take(coefficients.astype(np.float32), self.tags, axis=0)
        return np.einsum("...k,...k->...", self.terms, own)


def fit_logistic(
    parts: Sequence[Pairs],
    n_tags: int,
    ceilings: Sequence[float],
    job: Job,
    penalty: float = _DEVIATION_PENALTY,
) -> tuple[NDArray, float]:
    """Each tag's weights, and the chance that a tag which surely applies is given."""
    n_terms = parts[0].terms.shape[-1]
    start = [*_START, *[0.0] * (n_terms - len(_START))]
    penalties = [penalty] * _DEVIATING_TERMS + [np.inf] * (n_terms - _DEVIATING_TERMS)
    flat = [
        (p.terms.reshape(-1, n_terms), p.tags.ravel(), p.labels.ravel(), p.weights.ravel())
        for p in parts
    ]
    terms, tags, labels, weights = (
        flat[0] if len(flat) == 1 else map(np.concatenate, zip(*flat, strict=True))
    )
    prior = (start, _START_PENALTY, penalties, ceilings)
    return tagger.fit_logistic(terms, tags, labels, weights, n_tags, prior, job)


@dataclass(frozen=True)
class Evidence:
    """Held-out scores beside the truth."""

    held: HeldOut
    truth: Matrix
    row_weights: NDArray
    counts: NDArray
    scale: float
    best: Pairs

    @classmethod
    def of(cls, held: HeldOut, Y: Matrix, weights: NDArray, counts: NDArray) -> "Evidence":
        truth, weights = Y[held.rows], weights[held.rows]
        scale = max(float(np.median(np.abs(held.scores[:, 0]))), 1e-3)
        scores, labels = held.scores / np.float32(scale), look_up(truth, held.tags) > 0
        best = Pairs.of(held.tags, scores, scores[:, :1], labels, weights[:, None], counts)
        return cls(held, truth, weights, counts, scale, best)

    def tail(self, seed: int) -> tuple[NDArray, Pairs] | None:
        """The true tags below each row's best, and a weighted sample of the false ones there."""
        if not self.held.every_score or len(self.counts) == self.held.tags.shape[1]:
            return None
        every = np.concatenate(self.held.every_score)
        (n_rows, n_tags), true = every.shape, self.truth.tocoo()
        drawn = np.random.default_rng(seed).integers(n_tags, size=(n_rows, _TAIL_SAMPLES))
        false = look_up(self.truth, drawn) == 0
        rows = np.concatenate([true.row, np.nonzero(false)[0]])
        tags = np.concatenate([true.col, drawn[false]]).astype(np.uint32)
        labels = np.arange(len(rows)) < true.nnz
        last_tag, last_score = self.held.tags[rows, -1], self.held.scores[rows, -1]
        scores = every[rows, tags]
        below = (scores < last_score) | ((scores == last_score) & (tags > last_tag))
        rows, tags, labels, scale = rows[below], tags[below], labels[below], np.float32(self.scale)
        weights = self.row_weights[rows] * np.where(labels, 1, n_tags / _TAIL_SAMPLES)
        scaled = scores[below] / scale, self.held.scores[rows, 0] / scale
        return rows, Pairs.of(tags, *scaled, labels, weights, self.counts)

    def row_ndcg(self, keys: NDArray) -> tuple[NDArray, NDArray]:
        """nDCG@5 of each tagged row, with its best tags ranked by `keys`, and its weight."""
        order = tagger.top_k(np.ascontiguousarray(keys, dtype=np.float32), 5, Job(1))[0]
        hits = np.take_along_axis(self.best.labels, order, axis=1)
        discounts, sizes = 1 / np.log2(np.arange(5) + 2), self.truth.getnnz(axis=1)
        gains = (hits * discounts[: hits.shape[1]]).sum(axis=1)[sizes > 0]
        return gains / np.cumsum(discounts)[np.minimum(sizes[sizes > 0], 5) - 1], self.row_weights[
            sizes > 0
        ]


@dataclass(frozen=True)
class Calibrator:
    coefficients: NDArray
    ceiling: float
    scale: float
    largest: tuple[float, float]

    @classmethod
    def uninformed(cls, n_tags: int) -> "Calibrator":
        return cls(np.tile(_START, (n_tags, 1)), 1.0, 0.7, (0.0, 1.0))

    @classmethod
    def fit(
        cls, evidence: Evidence, halves: NDArray, seed: int, job: Job
    ) -> tuple["Calibrator", NDArray]:
        """The calibrator, and chances for `evidence.best` from ones fitted on the other half."""
        tail, n_tags = evidence.tail(seed), len(evidence.counts)
        parts = [evidence.best] if tail is None else [evidence.best, tail[1]]
        coefficients, ceiling = fit_logistic(parts, n_tags, CEILINGS, job)
        chances = np.zeros(evidence.best.tags.shape, np.float32)
        for half in (halves, ~halves):
            parts = [evidence.best.where(~half)] + (
                [] if tail is None else [tail[1].where(~half[tail[0]])]
            )
            fitted = fit_logistic(parts, n_tags, [ceiling], job)[0]
            chances[half] = ceiling * expit(evidence.best.where(half).logits(fitted))
        largest = evidence.held.scores[:, 0]
        return cls(
            coefficients, ceiling, evidence.scale, (float(largest.min()), float(largest.max()))
        ), chances

    def state(self, counts: NDArray) -> dict[str, Any]:
        """The table that the scoring kernels apply."""
        linear, root, largest, constant, by_count, linear_count, root_count = self.coefficients.T
        frequency = centred_log(counts)
        a = (linear + linear_count * frequency) / self.scale
        b = (root + root_count * frequency) / np.sqrt(self.scale)
        turn = np.where(b > 0, b / np.maximum(-2 * a, 1e-9), np.sqrt(abs(self.largest[1])))
        limit = np.where(a < 0, turn, np.inf).clip(max=1e4)
        rows = [a, b, largest / self.scale, constant + by_count * frequency]
        rows += [np.full(len(a), 0.02 / self.scale), limit, self.ceiling * (counts > 0)]
        return {"table": np.array(rows, dtype=np.float32), "largest": list(self.largest)}
