"""How many rows of each tag stood behind a held-out score.

A model that was trained on no row of a tag ranks it last exactly where it is right. Learning from
such pairs would teach a calibrator to turn the scores upside down.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._heads.problem import Problem
from scantly._heads.splits import Fold, rows_of
from scantly._labels.ranking import look_up
from scantly._support.validation import Matrix


@dataclass(frozen=True)
class Support:
    counts: NDArray
    """Folds × tags: the rows that could train, on the scale of all rows."""
    folds: NDArray
    """Each held-out row's fold."""
    own: Matrix
    """For each held-out row's true tags, 1 more than the rows to take off `counts`."""

    @classmethod
    def of(cls, problem: Problem, folds: list[Fold]) -> "Support":
        rows, copies = rows_of(folds), problem.splits.copies
        Y, truth = problem.Y[: len(copies)], problem.Y[rows]
        if not problem.splits.independent:
            counts = np.array([Y.T @ fold.trains / fold.trains.mean() for fold in folds])
            places = np.repeat(np.arange(len(folds)), [len(fold.held) for fold in folds])
            return cls(counts.astype(np.float32), places, truth)
        members = sp.csr_matrix((np.ones(len(copies)), (copies, np.arange(len(copies)))))
        own = sp.csr_matrix(truth.multiply((members @ Y)[copies[rows]]) + truth).sorted_indices()
        return cls(problem.counts[None].astype(np.float32), np.zeros(len(rows), np.intp), own)

    def at(self, rows: NDArray, tags: NDArray) -> tuple[NDArray, NDArray]:
        """Whether each pair is true, and the rows of its tag that its score could learn from."""
        if tags.ndim == 2:
            own = look_up(self.own[: len(tags)], tags)
        else:
            own = np.asarray(self.own[rows, tags]).ravel() if len(tags) else np.zeros(0)
        alike = len(self.counts) == 1
        counts = self.counts[0].take(tags) if alike else self.counts[self.folds[rows], tags]
        return own > 0, counts - (own.astype(np.float32) - 1).clip(min=0)

    @cached_property
    def of_true_pairs(self) -> tuple[NDArray, NDArray]:
        """Their tags, and their support."""
        true = self.own.tocoo()
        return true.col, self.counts[self.folds[true.row], true.col] - (true.data - 1)

    def is_natural(self, counts: NDArray) -> bool:
        """False where someone has picked about equally many rows of each tag.

        A count that leaves out the pair's own row would then give the truth away.
        """
        support = self.of_true_pairs[1]
        return bool(len(support) and np.log(support + 0.5).mean() > np.log(counts + 0.5).mean())

    @cached_property
    def untestable(self) -> NDArray:
        """The tags that had no row to learn from whenever a row of theirs was held out."""
        (tags, support), marked = self.of_true_pairs, np.zeros(self.counts.shape[1], bool)
        marked[tags] = True
        marked[tags[support > 0]] = False
        return marked
