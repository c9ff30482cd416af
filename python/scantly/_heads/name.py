"""The name head: how close a row's meaning is to each tag's name. It needs no tagged row."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._heads.dense import DenseHead, FixedLearner
from scantly._heads.head import Learner, Problem
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# Some names are close to every row. This share of a name's mean cosine is taken off.
_CENTRING = 0.5
# The mean of few rows is shrunk, as if this many more had a cosine of 0.
_SHRINKING_ROWS = 5


@dataclass(frozen=True)
class NameHead(DenseHead, Record, stored_as="name"):
    weights: Annotated[NDArray, Array(np.float32, "features", "tags")]
    """Each name's sentence vector, or zeros for a tag whose name says nothing."""
    intercept: Annotated[NDArray, Array(np.float32, "tags")]

    @classmethod
    def fit(cls, sentences: NDArray, names: NDArray) -> "NameHead":
        usual = sentences.sum(axis=0, dtype=np.float64) / (len(sentences) + _SHRINKING_ROWS)
        means = np.einsum("td,d->t", names, usual)
        return cls(np.ascontiguousarray(names.T), (-_CENTRING * means).astype(np.float32))

    def own_scores(self, X: Matrix, job: Job) -> NDArray:
        return tagger.scores(X, self, None, job)

    def takes(self, n_features: int) -> bool:
        return len(self.weights) == n_features

    def learner(self, problem: Problem, job: Job) -> Learner:
        return FixedLearner(problem, self, job)
