"""Logistic regression on (row, tag) pairs, with shared weights and a deviation for each tag."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._support.runtime import Job

CEILINGS = (1.0, 0.85, 0.7, 0.58, 0.48, 0.38, 0.3, 0.22, 0.15)
# The weights of `score_terms` before any evidence, and how firmly they are held.
START = (0.0, 5.0, 0.0, -5.0, 0.3, 0.0, 0.0)
_START_PENALTY = 0.3
_DEVIATING_TERMS = 4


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
    penalty: float,
) -> tuple[NDArray, float]:
    """Each tag's weights, and the best of `ceilings` on the chance. `penalty` holds tags alike."""
    n_terms = parts[0].terms.shape[-1]
    start = [*START, *[0.0] * (n_terms - len(START))]
    penalties = [penalty] * _DEVIATING_TERMS + [np.inf] * (n_terms - _DEVIATING_TERMS)
    flat = [
        (p.terms.reshape(-1, n_terms), p.tags.ravel(), p.labels.ravel(), p.weights.ravel())
        for p in parts
    ]
    terms, tags, labels, weights = (
        flat[0] if len(flat) == 1 else map(np.concatenate, zip(*flat, strict=True))
    )
    return tagger.fit_logistic(
        terms,
        tags,
        labels,
        weights,
        n_tags,
        job,
        start=start,
        start_penalty=_START_PENALTY,
        penalties=penalties,
        ceilings=ceilings,
    )
