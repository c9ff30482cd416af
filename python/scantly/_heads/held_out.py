"""Held-out scores beside the truth, as pairs to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._heads.head import HeldOut, Problem
from scantly._heads.pairs import SCORE_TERMS, Pairs, Term, centred_log, score_terms
from scantly._labels.ranking import look_up
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# Of each tag's scores, the highest few are all kept. The rest are sampled, about 6 for each row.
_TAIL_HIGHEST, _TAIL_FEWEST, _TAIL_PER_ROW = 24, 32, 6
FURTHER_TERMS = [0, 1, 2, 5, 6]
"""Which of `score_terms` each head after the first adds: those that depend on its scores."""


def _sample_each_tag(scores: NDArray, seed: int, job: Job) -> tuple[NDArray, NDArray, NDArray]:
    """(rows, tags, how many pairs each stands for).

    Every tag gets as many. One that drew few false pairs by chance would seem to be certain.
    """
    n_rows, n_tags = scores.shape
    highest, tops = tagger.top_k(np.ascontiguousarray(scores.T), _TAIL_HIGHEST, job)
    size = min(n_rows, max(_TAIL_PER_ROW * n_rows // n_tags, _TAIL_FEWEST))
    starts, tags = np.random.default_rng(seed).integers(n_rows, size=(n_tags, 1)), np.arange(n_tags)
    drawn = (starts + np.arange(size) * n_rows) // size
    lower = scores[drawn, tags[:, None]]
    rest = (lower < tops[:, -1:]) | ((lower == tops[:, -1:]) & (drawn > highest[:, -1:]))
    shares = np.hstack([np.ones(highest.shape), rest * (n_rows / size)])
    return np.hstack([highest, drawn]).ravel(), np.repeat(tags, shares.shape[1]), shares.ravel()


def _scale_of(held: HeldOut) -> float:
    """A typical row's largest score."""
    return max(float(np.median(np.abs(held.scores[:, 0]))), 1e-3)


@dataclass(frozen=True)
class HeldOutScores:
    heads: Sequence[HeldOut]
    """Each head's scores of the same rows."""
    truth: Matrix
    row_weights: NDArray
    counts: NDArray

    @classmethod
    def of(cls, heads: Sequence[HeldOut], problem: Problem) -> "HeldOutScores":
        rows = heads[0].rows
        return cls(heads, problem.Y[rows], problem.weights[rows], problem.counts)

    @cached_property
    def scales(self) -> list[float]:
        return list(map(_scale_of, self.heads))

    @cached_property
    def _matrices(self) -> list[NDArray]:
        return [head.matrix(len(self.counts)) for head in self.heads]

    @cached_property
    def ranked(self) -> HeldOut:
        """The first ranking, which decides what pairs are learnt from: all heads count alike."""
        first = self.heads[0]
        if len(self.heads) == 1:
            return first
        mixed = np.zeros_like(self._matrices[0])
        for matrix, scale in zip(self._matrices, self.scales, strict=True):
            mixed += matrix / np.float32(scale)
        return HeldOut(first.rows, *tagger.top_k(mixed, first.tags.shape[1], Job(1)), [mixed])

    @property
    def prior(self) -> list[Term]:
        further = [Term(0.0, SCORE_TERMS[at].deviates) for at in FURTHER_TERMS]
        return SCORE_TERMS + further * (len(self.heads) - 1)

    def _pairs(self, rows: NDArray, tags: NDArray, labels: NDArray, weights: NDArray) -> Pairs:
        terms, frequency = [], centred_log(self.counts)[tags]
        for at, (head, scale) in enumerate(zip(self.heads, self.scales, strict=True)):
            scores = head.scores if tags is head.tags else self._matrices[at][rows, tags]
            own = score_terms(scores / scale, head.scores[rows, 0] / scale, frequency)
            terms += [own[term] for term in FURTHER_TERMS] if at else own
        return Pairs.of(terms, tags, labels, weights * self.row_weights[rows], self.counts)

    @cached_property
    def best(self) -> Pairs:
        """Each row's best tags."""
        tags = self.ranked.tags
        labels = look_up(self.truth, tags) > 0
        return self._pairs(np.arange(len(tags))[:, None], tags, labels, np.ones(1))

    def tail(self, seed: int, job: Job) -> tuple[NDArray, Pairs] | None:
        """The true tags below each row's best, and a weighted sample of the false ones there."""
        ranked, true = self.ranked, self.truth.tocoo()
        if not ranked.every_score or len(self.counts) == ranked.tags.shape[1]:
            return None
        every = self._matrices[0] if len(self.heads) == 1 else ranked.every_score[0]
        rows, tags, shares = _sample_each_tag(every, seed, job)
        false = (shares > 0) & (np.asarray(self.truth[rows, tags]).ravel() == 0)
        rows, tags = np.append(true.row, rows[false]), np.append(true.col, tags[false])
        weights = np.append(np.ones(true.nnz), shares[false])
        last_tag, last_score = ranked.tags[rows, -1], ranked.scores[rows, -1]
        scores, labels = every[rows, tags], np.arange(len(rows)) < true.nnz
        below = (scores < last_score) | ((scores == last_score) & (tags > last_tag))
        rows, tags = rows[below], tags[below].astype(np.uint32)
        return rows, self._pairs(rows, tags, labels[below], weights[below])

    def reranked(self, chances: NDArray) -> "HeldOutScores":
        """As if one head had given `chances` for each row's best tags."""
        order, chances = tagger.top_k(chances, chances.shape[1], Job(1))
        held = HeldOut(self.ranked.rows, np.take_along_axis(self.ranked.tags, order, 1), chances)
        return HeldOutScores([held], self.truth, self.row_weights, self.counts)

    def row_ndcg(self, keys: NDArray) -> tuple[NDArray, NDArray]:
        """nDCG@5 of each tagged row, with its best tags ranked by `keys`, and its weight."""
        order = tagger.top_k(np.ascontiguousarray(keys, dtype=np.float32), 5, Job(1))[0]
        hits = np.take_along_axis(self.best.labels, order, axis=1)
        discounts, sizes = 1 / np.log2(np.arange(5) + 2), self.truth.getnnz(axis=1)
        gains = (hits * discounts[: hits.shape[1]]).sum(axis=1)[sizes > 0]
        ideal = np.cumsum(discounts)[np.minimum(sizes[sizes > 0], 5) - 1]
        return gains / ideal, self.row_weights[sizes > 0]
