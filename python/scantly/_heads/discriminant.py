"""Linear discriminants from beliefs about every row's class, labelled or not."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import classes
from scantly._features.words import Words
from scantly._heads import class_constants as constants
from scantly._heads.head import Fit, Head, Learner
from scantly._heads.kernel import product, times
from scantly._heads.pool import Inputs, Pool
from scantly._heads.problem import ClassProblem, ClassVisible
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import row_major

# A wider block is left out, and a dense one of more columns gets no covariance.
_MOST_WEIGHTS = 5_000_000
_MOST_COVARIANCE_COLUMNS = 1500


@dataclass(frozen=True)
class BlockWeights(Record, stored_as="block weights"):
    block: int
    weights: Annotated[NDArray, Array(np.float32, "width", "labels")]


@dataclass(frozen=True)
class Discriminant(Head, stored_as="discriminant"):
    terms: list[BlockWeights]
    intercept: Annotated[NDArray, Array(np.float64, "labels")]

    def scores(self, inputs: Inputs, job: Job) -> NDArray:
        scores = np.tile(self.intercept, (inputs.blocks[0].shape[0], 1))
        for term in self.terms:
            scores += times(inputs.blocks[term.block].astype(np.float64), term.weights, job)
        return scores

    def takes(self, widths: list[int], pool: Pool | None) -> bool:
        return all(len(term.weights) == widths[term.block] for term in self.terms)


class DiscriminantLearner(Learner):
    """Each class is a Gaussian. All share a covariance, in which blocks are independent."""

    name = "discriminant"
    problem: ClassProblem

    def __init__(self, problem: ClassProblem, job: Job, shrinkage: float) -> None:
        """The covariance is shrunk toward a multiple of I."""
        super().__init__(problem, job)
        assert problem.inputs.pool
        features = problem.inputs.pool.features
        self._shrinkage = shrinkage
        self._blocks = {
            at: X
            for at, X in enumerate(problem.inputs.blocks)
            if X.shape[1] * problem.Y.shape[1] <= _MOST_WEIGHTS
            # Beside sentence vectors, the centres of words add only noise.
            and not (features.encoders and isinstance(features.blocks[at], Words))
        }
        self._squares = {
            at: product(X.T, X, job).astype(np.float64)
            for at, X in self._blocks.items()
            if shrinkage < 1 and not sp.issparse(X) and X.shape[1] <= _MOST_COVARIANCE_COLUMNS
        }

    def fit(self, visible: ClassVisible, job: Job) -> Fit:
        return self._fit(visible.posterior(visible.evidence), job)

    def _fit(self, masses: NDArray, job: Job) -> Fit:
        """`masses` is rows × classes. A row of it sums to 1, or to 0 if the row must not count."""
        terms = []
        intercept = np.zeros(masses.shape[1])
        scores = np.zeros_like(masses)
        for at, X in self._blocks.items():
            found = classes.discriminant(
                row_major(X),
                masses,
                job,
                squares=self._squares.get(at),
                shrinkage=self._shrinkage,
                share=self.problem.shares[at],
            )
            terms.append(BlockWeights(at, found.weights))
            intercept += found.intercept
            scores += found.scores
        return Fit(Discriminant(terms, intercept), scores + intercept.astype(np.float32))


class ClusterLearner(DiscriminantLearner):
    """Soft k-means, started from the first head."""

    name = "clusters"

    def fit(self, visible: ClassVisible, job: Job) -> Fit:
        fit = self._fit(visible.posterior(visible.first), job)
        for _ in range(constants.CLUSTER_ROUNDS - 1):
            fit = self._fit(visible.posterior(np.asarray(fit.scores)), job)
        return fit


class FrequencyLearner(Learner):
    name = "frequencies"

    def fit(self, visible: ClassVisible, job: Job) -> Fit:
        return Fit(Discriminant([], np.log(visible.counts)), scale=1.0)


def offer(problem: ClassProblem, job: Job) -> list[Learner]:
    return [DiscriminantLearner(problem, job, constants.SHRINKAGE)]


def offer_clusters(problem: ClassProblem, job: Job) -> list[Learner]:
    return [ClusterLearner(problem, job, 1.0)] if len(problem.weights) > problem.n_labelled else []


def offer_frequencies(problem: ClassProblem, job: Job) -> list[Learner]:
    return [FrequencyLearner(problem, job)]
