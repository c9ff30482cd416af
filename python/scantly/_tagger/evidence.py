"""Held-out scores beside the truth, as pairs to learn from."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._labels.ranking import look_up
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.learner import HeldOut
from scantly._tagger.pairs import Pairs

# Of each tag's scores, the highest few are all kept. The rest are sampled, about 6 for each row.
_TAIL_HIGHEST, _TAIL_FEWEST, _TAIL_PER_ROW = 24, 32, 6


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


@dataclass(frozen=True)
class Evidence:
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

    def tail(self, seed: int, job: Job) -> tuple[NDArray, Pairs] | None:
        """The true tags below each row's best, and a weighted sample of the false ones there."""
        if not self.held.every_score or len(self.counts) == self.held.tags.shape[1]:
            return None
        every, true = np.concatenate(self.held.every_score), self.truth.tocoo()
        rows, tags, shares = _sample_each_tag(every, seed, job)
        false = (shares > 0) & (np.asarray(self.truth[rows, tags]).ravel() == 0)
        rows, tags = np.append(true.row, rows[false]), np.append(true.col, tags[false])
        weights = self.row_weights[rows] * np.append(np.ones(true.nnz), shares[false])
        last_tag, last_score = self.held.tags[rows, -1], self.held.scores[rows, -1]
        scores, labels = every[rows, tags], np.arange(len(rows)) < true.nnz
        below = (scores < last_score) | ((scores == last_score) & (tags > last_tag))
        rows, tags, scale = rows[below], tags[below].astype(np.uint32), np.float32(self.scale)
        scaled = scores[below] / scale, self.held.scores[rows, 0] / scale
        return rows, Pairs.of(tags, *scaled, labels[below], weights[below], self.counts)

    def row_ndcg(self, keys: NDArray) -> tuple[NDArray, NDArray]:
        """nDCG@5 of each tagged row, with its best tags ranked by `keys`, and its weight."""
        order = tagger.top_k(np.ascontiguousarray(keys, dtype=np.float32), 5, Job(1))[0]
        hits = np.take_along_axis(self.best.labels, order, axis=1)
        discounts, sizes = 1 / np.log2(np.arange(5) + 2), self.truth.getnnz(axis=1)
        gains = (hits * discounts[: hits.shape[1]]).sum(axis=1)[sizes > 0]
        return gains / np.cumsum(discounts)[np.minimum(sizes[sizes > 0], 5) - 1], self.row_weights[
            sizes > 0
        ]
