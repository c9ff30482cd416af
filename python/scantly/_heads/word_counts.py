"""Naive Bayes on the words of all the rows, each counted under the class that it is believed to be.

A few labelled rows show few of a class's words, and the others supply the rest. This head errs on
other rows than those that go by meaning, so it adds to them though it is weak alone.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import classes
from scantly._features.words import Words
from scantly._heads import class_constants as constants
from scantly._heads.head import Fit, Head, Learner
from scantly._heads.pool import Inputs, Pool
from scantly._heads.problem import ClassProblem, ClassVisible, per_lead
from scantly._modelfile.schema import Array
from scantly._support.runtime import Job
from scantly._support.validation import Matrix


@dataclass(frozen=True)
class WordCounts(Head, stored_as="word counts"):
    block: int
    counts: Annotated[Matrix, Array(np.float32, "terms", "labels", sparse=True)]
    believed: Annotated[NDArray, Array("i", "examples")]
    """Each example's class."""
    masses: Annotated[NDArray, Array(np.float32, "examples")]
    """How much it counted."""
    usual: Annotated[NDArray, Array(np.float64, "labels")] | None = None
    """What an average word adds to each class. Only what it adds beyond that counts."""

    def scores(self, inputs: Inputs, job: Job) -> NDArray:
        X = inputs.blocks[self.block]
        scores = classes.word_scores(
            X,
            inputs.neighbours.itself.astype(np.int64),
            job,
            counts=self.counts,
            believed=self.believed.astype(np.int64),
            masses=self.masses,
            extra_rows=constants.EXTRA_ROWS,
            extra_share=constants.EXTRA_SHARE,
        )
        return scores if self.usual is None else scores - _amounts(X) * self.usual

    def takes(self, widths: list[int], pool: Pool | None) -> bool:
        same_rows = pool is not None and len(pool.rows) == len(self.masses)
        return same_rows and self.counts.shape[0] == widths[self.block]

    def _check_state(self) -> None:
        known = (self.believed >= 0) & (self.believed < self.counts.shape[1])
        if not (known.all() and (self.masses >= 0).all() and (self.counts.data >= 0).all()):
            raise ValueError("the counts of words are out of range")


class WordCountLearner(Learner):
    """Expectation maximisation, in which the earlier heads keep their say in each row's class."""

    name = "word counts"
    block: int

    def fit(self, visible: ClassVisible, job: Job) -> Fit:
        earlier = evidence = per_lead(visible.evidence) * visible.evidence
        for _ in range(constants.WORD_ROUNDS):
            head, scores = self._counted(visible.posterior(evidence), job)
            evidence = earlier + constants.WORD_SAY * per_lead(scores) * scores
        visible.evidence = evidence
        return Fit(head, scores)

    def _counted(self, beliefs: NDArray, job: Job) -> tuple[WordCounts, NDArray]:
        X = self.problem.inputs.blocks[self.block]
        believed, masses = beliefs.argmax(axis=1), beliefs.max(axis=1)
        chosen = sp.csr_matrix((masses, believed, np.arange(len(masses) + 1)), beliefs.shape)
        counts = sp.csr_matrix(X.astype(bool).T @ chosen, dtype=np.float32).sorted_indices()
        head = WordCounts(self.block, counts, believed, masses)
        scores, amounts = head.scores(self.problem.inputs, job), _amounts(X)
        usual = scores.sum(axis=0) / max(amounts.sum(), 1e-9)
        return replace(head, usual=usual), (scores - amounts * usual).astype(np.float32)


def _amounts(X: Matrix) -> NDArray:
    """A column of each row's total weight of words."""
    return np.asarray(X.sum(axis=1), np.float64)


def offer(problem: ClassProblem, job: Job) -> list[Learner]:
    blocks = problem.inputs.pool.features.blocks if problem.inputs.pool else []
    words = [at for at, block in enumerate(blocks) if isinstance(block, Words)]
    applies = problem.has_graph and words
    return [WordCountLearner(problem, job).but(block=words[0])] if applies else []
