"""Held-out scores beside the truth, as rust/core/src/tagger/scored.rs reads them.

A pair's support is the rows of its tag that its score could learn from.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from scantly._heads.head import HeldOut
from scantly._heads.problem import Problem
from scantly._heads.splits import Fold, rows_of
from scantly._heads.tag_constants import Prior


class HeldOutRows:
    def __init__(self, problem: Problem, folds: list[Fold]) -> None:
        rows, copies = rows_of(folds), problem.splits.copies
        self.numbers, self.counts = rows, problem.counts.astype(np.float64)
        self.truth, self.weights = problem.Y[rows], problem.weights[rows]
        Y = problem.Y[: len(copies)]
        # `trained` is folds × tags: the rows that could train, on the scale of all rows. For each
        # true pair, `own` is 1 more than the rows to take off that.
        if problem.splits.independent:
            members = sp.csr_matrix((np.ones(len(copies)), (copies, np.arange(len(copies)))))
            own = self.truth.multiply((members @ Y)[copies[rows]]) + self.truth
            self.own = sp.csr_matrix(own).sorted_indices()
            self.trained = self.counts[None].astype(np.float32)
            self.folds = np.zeros(len(rows), np.int64)
        else:
            self.own = self.truth
            self.trained = np.array([Y.T @ own.trains / own.trains.mean() for own in folds], "f4")
            sizes = [len(fold.held) for fold in folds]
            self.folds = np.arange(len(folds), dtype=np.int64).repeat(sizes)

        true = self.own.tocoo()
        support = self.trained[self.folds[true.row], true.col] - (true.data - 1)
        self.has_support = bool((support > 0).any())
        # False where someone has picked about equally many rows of each tag. A count that leaves
        # out the pair's own row would then give the truth away.
        usual = np.log(self.counts + 0.5).mean()
        self.is_natural = bool(len(support) and np.log(support + 0.5).mean() > usual)
        # A tag that never had support when a row of its own was held out can teach nothing.
        self.testable = self.counts > 1
        self.testable[np.setdiff1d(true.col, true.col[support > 0])] = False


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

    @property
    def scales(self) -> list[float]:
        return [
            prior.scale or max(float(np.median(np.abs(head.scores[:, 0]))), 1e-3)
            for head, prior in zip(self.heads, self.priors, strict=True)
        ]

    @property
    def learns_from_unseen(self) -> bool:
        """The tags of one row, left out, show how the tags of no row will do, if there are such."""
        n_unseen, n_once = ((self.rows.counts == count).sum() for count in (0, 1))
        return bool(self.by_name and self.counts_others and 2 * n_unseen >= n_once)
