"""Held-out scores beside the truth, as pairs to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._heads.head import HeldOut
from scantly._heads.tag_constants import Prior
from scantly._labels.ranking import spread
from scantly._support.runtime import Job
from scantly._tagger.pairs import Pairs, Sample, centred_log
from scantly._tagger.support import HeldOutRows

# With several heads, a tag needs this many rows for weights of its own.
_FEWEST_TO_DEVIATE = 30


@dataclass(frozen=True)
class HeldOutScores:
    rows: HeldOutRows
    heads: Sequence[HeldOut]
    """Each head's scores of those rows."""
    priors: Sequence[Prior] = (Prior(),)
    by_name: bool = False
    """Whether tags that no row has are to be predicted, by heads that read their names."""
    counts_others: bool = False
    """Whether a pair's count and scores leave out its own row, as those of a new row would."""

    @cached_property
    def scales(self) -> list[float]:
        return [
            prior.scale or max(float(np.median(np.abs(head.scores[:, 0]))), 1e-3)
            for head, prior in zip(self.heads, self.priors, strict=True)
        ]

    @cached_property
    def _learns_from_unseen(self) -> bool:
        """The tags of one row, left out, show how the tags of no row will do, if there are such."""
        n_unseen, n_once = ((self.rows.counts == count).sum() for count in (0, 1))
        return bool(self.by_name and self.counts_others and 2 * n_unseen >= n_once)

    @property
    def informative(self) -> bool:
        """Whether any true tag was scored by a model that could know it."""
        return self._learns_from_unseen or bool((self.rows.true_support > 0).any())

    @property
    def pooled(self) -> NDArray:
        """A rare tag's own deviation would learn what its count without each row gives away."""
        return self.rows.counts < (_FEWEST_TO_DEVIATE if self.counts_others else 0)

    @cached_property
    def _matrices(self) -> list[NDArray]:
        """Each head's every score, and 0 where it gave none."""
        n_tags = len(self.rows.counts)
        return [
            spread(head.labels, head.scores, n_tags) if head.matrix is None else head.matrix
            for head in self.heads
        ]

    @cached_property
    def ranked(self) -> HeldOut:
        """The first ranking, by the priors alone. It decides what pairs are learnt from."""
        if len(self.heads) == 1:
            return self.heads[0]
        worth = np.divide([prior.linear + prior.root for prior in self.priors], self.scales)
        mixed = tagger.weighted_sum(self._matrices, worth.tolist())
        return HeldOut.of(mixed, self.heads[0].labels.shape[1], Job(1))

    def _sample(self, rows: NDArray, tags: NDArray, weights: NDArray | float) -> Sample:
        counts, (labels, support) = self.rows.counts, self.rows.at(rows, tags)
        frequency = centred_log(counts).take(tags)
        usable = (support > 0) | self._learns_from_unseen
        if self.counts_others:
            frequency = np.where(self.pooled[tags], centred_log(counts, support), frequency)
        else:
            usable &= self.rows.testable[tags]
        scores, largest = [], []
        for at, (head, scale) in enumerate(zip(self.heads, self.scales, strict=True)):
            own = head.scores if tags is head.labels else self._matrices[at][rows[:, None], tags]
            scores.append(own / scale)
            largest.append(head.scores[rows, 0] / scale)
        weights = weights * self.rows.weights[rows, None] * usable
        return Sample(Pairs(tags, frequency, scores, largest), labels, weights)

    def best(self) -> Sample:
        """Each row's best tags."""
        return self._sample(np.arange(len(self.rows.numbers)), self.ranked.labels, 1.0)

    def tail(self, seed: int, job: Job) -> tuple[NDArray, Sample] | None:
        """The true tags below each row's best, a weighted sample of the false, and their rows."""
        ranked, (n_rows, n_tags) = self.ranked, self.rows.truth.shape
        if ranked.matrix is None or n_tags == ranked.labels.shape[1]:
            return None
        offsets = np.random.default_rng(seed).integers(n_rows, size=n_tags).tolist()
        last = ranked.labels[:, -1].tolist()
        rows, tags, weights = tagger.sample_tail(ranked.matrix, self.rows.truth, last, offsets, job)
        return rows, self._sample(rows, tags[:, None], weights[:, None])
