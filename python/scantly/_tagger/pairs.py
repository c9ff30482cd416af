"""Logistic regression on (row, tag) pairs, with shared weights and a deviation for each tag."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._support.runtime import Job

CEILINGS = (1.0, 0.85, 0.7, 0.58, 0.48, 0.38, 0.3, 0.22, 0.15)
_FEWEST_TO_THIN, _THINNING = 200_000, 4


class Penalties(NamedTuple):
    deviation: float
    """How firmly the tags are held alike."""
    start: float = 0.3
    """How firmly the shared weights are held to their starts."""


class Term(NamedTuple):
    start: float
    """Its weight before any evidence."""
    deviates: bool = False
    """Whether each tag may have a weight of its own."""
    firmness: float = 1.0
    """How many times as firmly as usual it is held to its start."""

    def fixed(self, value: float) -> "Term":
        return Term(value, False, 1e9)


SCORE_TERMS = [Term(start, True) for start in (0.0, 5.0, 0.0, -5.0)] + [Term(0.3), *[Term(0.0)] * 2]
"""Those of `score_terms`."""


def centred_log(counts: NDArray, of: NDArray | None = None) -> NDArray:
    """The logs `of` some counts, by default the tags' own, less that of a typical given tag."""
    centre = np.average(np.log(counts + 0.5), weights=counts + 1e-9)
    return (np.log((counts if of is None else of) + 0.5) - centre).astype(np.float32)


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
    """(row, tag) pairs to learn from. The arrays have one shape."""

    terms: list[NDArray]
    tags: NDArray
    labels: NDArray
    weights: NDArray

    @classmethod
    def of(cls, terms: list[NDArray], tags: NDArray, labels: NDArray, weights: NDArray) -> "Pairs":
        return cls([*map(np.ascontiguousarray, terms)], tags, labels, weights.astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> "Pairs":
        """In one flat run."""
        arrays = zip(*([*p.terms, p.tags, p.labels, p.weights] for p in parts), strict=True)
        *terms, tags, labels, weights = (
            np.concatenate(own, axis=None) if len(own) > 1 else own[0].ravel() for own in arrays
        )
        return cls(terms, tags, labels, weights)

    def thinned(self, plain: NDArray) -> "Pairs":
        """Of many rows' false pairs that `plain` marks, a few stand for the rest."""
        if self.tags.size < _FEWEST_TO_THIN:
            return self
        row_turns, turns = ((np.arange(n) % _THINNING).astype(np.uint8) for n in self.tags.shape)
        shares = np.float32(_THINNING) * (row_turns[:, None] == turns)
        return replace(self, weights=np.where(plain & ~self.labels, shares, 1) * self.weights)

    def logits(self, coefficients: NDArray) -> NDArray:
        flat = Pairs.joined([self])
        return tagger.logits(flat.terms, flat.tags, coefficients).reshape(self.tags.shape)


def fit_logistic(
    pairs: Pairs,
    prior: Sequence[Term],
    pooled: NDArray,
    ceilings: Sequence[float],
    job: Job,
    penalties: Penalties,
    near: NDArray | None = None,
) -> tuple[NDArray, float]:
    """Each tag's weights, and the best of `ceilings` on the chance.

    The tags that `pooled` marks have one deviation between them. The weights `near`, of a like
    fit, save some steps.
    """
    owners = np.where(pooled, pooled.argmax(), np.arange(len(pooled))).astype(np.uint32)
    flat = Pairs.joined([pairs])
    fitted, ceiling = tagger.fit_logistic(
        flat.terms,
        owners[flat.tags] if pooled.any() else flat.tags,
        flat.labels,
        flat.weights,
        len(owners),
        job,
        start=[term.start for term in prior],
        start_penalties=[penalties.start * term.firmness for term in prior],
        penalties=[penalties.deviation if term.deviates else np.inf for term in prior],
        ceilings=ceilings,
        near=near,
    )
    return fitted[owners], ceiling
