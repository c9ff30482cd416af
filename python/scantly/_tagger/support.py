"""The held-out rows' true tags, and how many rows of each tag stood behind a held-out score.

A model that was trained on no row of a tag ranks it last exactly where it is right. Learning from
such pairs would teach a calibrator to turn the scores upside down.
"""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._heads.problem import Problem
from scantly._heads.splits import Fold, rows_of
from scantly._labels.ranking import look_up


class HeldOutRows:
    def __init__(self, problem: Problem, folds: list[Fold]) -> None:
        rows, copies = rows_of(folds), problem.splits.copies
        self.numbers, self.counts = rows, problem.counts
        self.truth, self.weights = problem.Y[rows], problem.weights[rows]
        Y = problem.Y[: len(copies)]
        # `_trained` is folds × tags: the rows that could train, on the scale of all rows. For each
        # true pair, `_own` is 1 more than the rows to take off that.
        if problem.splits.independent:
            members = sp.csr_matrix((np.ones(len(copies)), (copies, np.arange(len(copies)))))
            own = self.truth.multiply((members @ Y)[copies[rows]]) + self.truth
            self._own = sp.csr_matrix(own).sorted_indices()
            self._trained = self.counts[None].astype(np.float32)
            self._folds = np.zeros(len(rows), np.intp)
        else:
            self._own = self.truth
            self._trained = np.array([Y.T @ own.trains / own.trains.mean() for own in folds], "f4")
            self._folds = np.repeat(np.arange(len(folds)), [len(fold.held) for fold in folds])

    def at(self, rows: NDArray | slice, tags: NDArray) -> tuple[NDArray, NDArray]:
        """Whether each pair is true, and the rows of its tag that its score could learn from."""
        own, trained = look_up(self._own[rows], tags), self._trained
        counts = trained.take(tags) if len(trained) == 1 else trained[self._folds[rows, None], tags]
        return own > 0, counts - (own.astype(np.float32) - 1).clip(min=0)

    @cached_property
    def true_support(self) -> NDArray:
        """The support of each true pair, in the order of `truth`."""
        true = self._own.tocoo()
        return self._trained[self._folds[true.row], true.col] - (true.data - 1)

    @property
    def is_natural(self) -> bool:
        """False where someone has picked about equally many rows of each tag.

        A count that leaves out the pair's own row would then give the truth away.
        """
        support, usual = self.true_support, np.log(self.counts + 0.5).mean()
        return bool(len(support) and np.log(support + 0.5).mean() > usual)

    @cached_property
    def testable(self) -> NDArray:
        """The tags of several rows, but for those that had none to learn from when held out."""
        tags, marked = self._own.indices, np.ones(len(self.counts), bool)
        marked[tags] = False
        marked[tags[self.true_support > 0]] = True
        return marked & (self.counts > 1)
