"""Held-out scores beside the truth, as pairs to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._heads.head import HeldOut
from scantly._heads.problem import Problem
from scantly._heads.tag_constants import Prior
from scantly._labels.ranking import ndcg
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.pairs import SCORE_TERMS, Pairs, Term, centred_log, score_terms
from scantly._tagger.support import Support

# Of each tag's scores, the highest few are all kept. The rest are sampled, about 6 for each row.
_TAIL_HIGHEST, _TAIL_FEWEST, _TAIL_PER_ROW = 24, 32, 6
# With several heads, a tag needs this many rows for weights of its own, and priors are firmer.
_FEWEST_TO_DEVIATE, _FIRMNESS = 30, 3.0
FURTHER_TERMS = [0, 1, 2, 5, 6]
"""Which of `score_terms` each head after the first adds: those that depend on its scores."""


def _sample_each_tag(held: HeldOut, seed: int, job: Job) -> tuple[NDArray, NDArray, NDArray]:
    """(rows, tags, how many pairs each stands for).

    Every tag gets as many. One that drew few false pairs by chance would seem to be certain.
    """
    n_rows, n_tags = len(held.rows), held.every_score[0].shape[1]
    highest, tops = tagger.top_k_of_columns(held.every_score, _TAIL_HIGHEST, job)
    size = min(n_rows, max(_TAIL_PER_ROW * n_rows // n_tags, _TAIL_FEWEST))
    starts, tags = np.random.default_rng(seed).integers(n_rows, size=(n_tags, 1)), np.arange(n_tags)
    drawn = (starts + np.arange(size) * n_rows) // size
    lower = held.at(drawn.ravel(), tags.repeat(size)).reshape(drawn.shape)
    rest = (lower < tops[:, -1:]) | ((lower == tops[:, -1:]) & (drawn > highest[:, -1:]))
    shares = np.hstack([np.ones(highest.shape), rest * (n_rows / size)])
    return np.hstack([highest, drawn]).ravel(), np.repeat(tags, shares.shape[1]), shares.ravel()


def terms_of(priors: Sequence[Prior], firmness: float = 1.0) -> list[Term]:
    """The first head's `score_terms`, and then each other head's further terms."""
    terms: list[Term] = []
    for prior in priors:
        own = [
            Term(start, True, firmness) for start in (prior.linear, prior.root, prior.largest)
        ] + SCORE_TERMS[3:5]
        own += [Term(0.0, False, firmness)] * 2
        terms += [own[at] for at in FURTHER_TERMS] if terms else own
    return terms


@dataclass(frozen=True)
class HeldOutScores:
    heads: Sequence[HeldOut]
    """Each head's scores of the same rows."""
    priors: Sequence[Prior]
    truth: Matrix
    row_weights: NDArray
    counts: NDArray
    support: Support
    by_name: bool = False
    """Whether tags that no row has are to be predicted, by heads that read their names."""
    counts_others: bool = False
    """Whether a pair's count and scores leave out its own row, as those of a new row would."""
    settled: HeldOut | None = None
    """The first ranking, once the scores behind it have been let go."""

    @classmethod
    def of(
        cls,
        heads: Sequence[HeldOut],
        priors: Sequence[Prior],
        problem: Problem,
        support: Support,
    ) -> "HeldOutScores":
        rows = heads[0].rows
        truth, weights = problem.Y[rows], problem.weights[rows]
        return cls(heads, priors, truth, weights, problem.counts, support)

    @cached_property
    def scales(self) -> list[float]:
        return [
            prior.scale or max(float(np.median(np.abs(head.scores[:, 0]))), 1e-3)
            for head, prior in zip(self.heads, self.priors, strict=True)
        ]

    @cached_property
    def _learns_from_unseen(self) -> bool:
        """The tags of one row, left out, show how the tags of no row will do, if there are such."""
        n_unseen, n_once = ((self.counts == count).sum() for count in (0, 1))
        return bool(self.by_name and self.counts_others and 2 * n_unseen >= n_once)

    @property
    def informative(self) -> bool:
        """Whether any true tag was scored by a model that could know it."""
        return self._learns_from_unseen or bool((self.support.of_true_pairs[1] > 0).any())

    @property
    def pooled(self) -> NDArray:
        """A rare tag's own deviation would learn what its count without each row gives away."""
        return self.counts < _FEWEST_TO_DEVIATE * self.counts_others

    @cached_property
    def _filled(self) -> Sequence[HeldOut]:
        alone = len(self.heads) == 1
        return self.heads if alone else [head.filled(len(self.counts)) for head in self.heads]

    @cached_property
    def ranked(self) -> HeldOut:
        """The first ranking, by the priors alone. It decides what pairs are learnt from."""
        first = self.heads[0]
        if self.settled or len(self.heads) == 1:
            return self.settled or first
        mixed = np.zeros((len(first.rows), len(self.counts)), np.float32)
        for head, scale, prior in zip(self._filled, self.scales, self.priors, strict=True):
            head.add_to(mixed, (prior.linear + prior.root) / scale)
        return HeldOut(first.rows, *tagger.top_k(mixed, first.labels.shape[1], Job(1)), [mixed])

    @property
    def terms(self) -> list[Term]:
        return terms_of(self.priors, _FIRMNESS if len(self.heads) > 1 else 1.0)

    def _pairs(self, rows: NDArray, tags: NDArray, weights: NDArray) -> Pairs:
        terms, (labels, support) = [], self.support.at(rows, tags)
        frequency = centred_log(self.counts).take(tags)
        if self.counts_others:
            frequency = np.where(self.pooled[tags], centred_log(self.counts, support), frequency)
        for at, (head, scale) in enumerate(zip(self._filled, self.scales, strict=True)):
            scores = head.scores if tags is head.labels else head.at(rows, tags)
            own = score_terms(scores / scale, head.scores[rows, 0] / scale, frequency)
            terms += [own[term] for term in FURTHER_TERMS] if at else own
        usable = (support > 0) | self._learns_from_unseen
        if not self.counts_others:
            usable &= ((self.counts > 1) & ~self.support.untestable)[tags]
        return Pairs.of(terms, tags, labels, weights * self.row_weights[rows] * usable)

    def best(self) -> Pairs:
        """Each row's best tags."""
        tags = self.ranked.labels
        return self._pairs(np.arange(len(tags))[:, None], tags, np.ones(1))

    @property
    def predictable(self) -> NDArray:
        """Which of each row's best tags a model without that row could have given."""
        tags = self.ranked.labels
        return (self.support.at(np.arange(len(tags))[:, None], tags)[1] > 0) | self.by_name

    def tail(self, seed: int, job: Job) -> tuple[NDArray, Pairs] | None:
        """The true tags below each row's best, and a weighted sample of the false ones there."""
        ranked, true = self.ranked, self.truth.tocoo()
        if not ranked.every_score or len(self.counts) == ranked.labels.shape[1]:
            return None
        rows, tags, shares = _sample_each_tag(ranked, seed, job)
        false = (shares > 0) & (np.asarray(self.truth[rows, tags]).ravel() == 0)
        rows, tags = np.append(true.row, rows[false]), np.append(true.col, tags[false])
        weights = np.append(np.ones(true.nnz), shares[false])
        last_tag, last_score = ranked.labels[rows, -1], ranked.scores[rows, -1]
        scores = ranked.at(rows, tags)
        below = (scores < last_score) | ((scores == last_score) & (tags > last_tag))
        rows, tags = rows[below], tags[below].astype(np.uint32)
        return rows, self._pairs(rows, tags, weights[below])

    def best_only(self) -> "HeldOutScores":
        """Without the matrices of every score, which are most of a fit's memory."""
        *heads, ranked = (replace(held, every_score=()) for held in [*self.heads, self.ranked])
        return replace(self, heads=heads, settled=ranked)

    def reranked(self, chances: NDArray) -> "HeldOutScores":
        """As if one head had given `chances` for each row's best tags."""
        order, chances = tagger.top_k(chances, chances.shape[1], Job(1))
        held = HeldOut(self.ranked.rows, np.take_along_axis(self.ranked.labels, order, 1), chances)
        return replace(self, heads=[held], priors=[Prior()], settled=None)

    def row_ndcg(self, labels: NDArray, keys: NDArray) -> tuple[NDArray, NDArray]:
        """nDCG@5 of each tagged row, with its `best` pairs ranked by `keys`, and its weight."""
        order = tagger.top_k(np.ascontiguousarray(keys, dtype=np.float32), 5, Job(1))[0]
        hits = np.take_along_axis(labels, order, axis=1)
        sizes = self.truth.getnnz(axis=1)
        return ndcg(hits, sizes, 5)[sizes > 0], self.row_weights[sizes > 0]
