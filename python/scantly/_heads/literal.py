"""The literal head: how much of each tag's name a row spells out. It needs no tagged row."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._heads.dense import DenseHead, FixedLearner
from scantly._heads.head import Learner, Problem
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# Half a name is worth far less than half of a whole one.
_POWER = 3


@dataclass(frozen=True)
class LiteralHead(DenseHead, Record, stored_as="literal"):
    shares: Annotated[Matrix, Array(np.float32, "tags", "stems", sparse=True)]
    """Each stem's share of each name."""

    @classmethod
    def fit(cls, names: Matrix) -> "LiteralHead":
        """From the stems that each name has. One that many names have counts for less."""
        worth = names @ sp.diags(np.log1p(names.shape[0] / np.maximum(names.getnnz(axis=0), 1)))
        totals = np.maximum(np.asarray(worth.sum(axis=1)).ravel(), 1e-9)
        return cls(sp.csr_matrix(sp.diags(1 / totals) @ worth, dtype=np.float32).sorted_indices())

    def own_scores(self, X: Matrix, job: Job) -> NDArray:
        return (X @ self.shares.T).power(_POWER).toarray()

    def takes(self, n_features: int) -> bool:
        return self.shares.shape[1] == n_features

    def learner(self, problem: Problem, job: Job) -> Learner:
        return FixedLearner(problem, self, job)
