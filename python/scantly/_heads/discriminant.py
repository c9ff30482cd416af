"""Linear discriminants from beliefs about every row's class, labelled or not."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.extmath import row_norms

from scantly._core import kernel
from scantly._features.words import Words
from scantly._heads import class_constants as constants
from scantly._heads.head import Fit, Head, Learner
from scantly._heads.kernel import product, times
from scantly._heads.pool import Inputs, Pool
from scantly._heads.problem import ClassProblem, ClassVisible
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job

# A wider block is left out, and a dense one of more columns gets no covariance.
_MOST_WEIGHTS, _MOST_COVARIANCE_COLUMNS = 5_000_000, 1500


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
            at: product(X.T.astype(np.float64), X, job)
            for at, X in self._blocks.items()
            if shrinkage < 1 and not sp.issparse(X) and X.shape[1] <= _MOST_COVARIANCE_COLUMNS
        }

    def fit(self, visible: ClassVisible, job: Job) -> Fit:
        return self._fit(visible.posterior(visible.evidence), job)

    def _fit(self, masses: NDArray, job: Job) -> Fit:
        """`masses` is rows × classes. A row of it sums to 1, or to 0 if the row must not count."""
        masses = masses.astype(np.float32)
        totals = masses.sum(axis=0, dtype=np.float64) + 1e-6
        shares = (masses / totals).astype(np.float32)
        terms, intercept, scores = [], np.zeros(len(totals)), np.zeros(masses.shape, np.float32)
        for at, X in self._blocks.items():
            share = self.problem.shares[at]
            weights = centres = times(X.T, shares, job)
            if at in self._squares:
                absent = X[~masses.any(axis=1)].astype(np.float64)
                within = self._squares[at] - product(absent.T, absent, job)
                within -= product(centres * totals, centres.T, job)
                weights = _whitened(centres, within, self._shrinkage, job)
            weights = np.ascontiguousarray(share * weights, np.float32)
            intercept -= np.einsum("ij,ij->j", weights, centres, dtype=np.float64) / 2
            terms.append(BlockWeights(at, weights))
            scores += times(X, weights, job)
            if sp.issparse(X):
                # Among rare words, a row's own would hold it to whichever class it began in.
                scores -= np.float32(share) * shares * row_norms(X, squared=True)[:, None]
        # A class with no row has no centre, and this head must neither favour nor rule it out.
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


def _whitened(centres: NDArray, within: NDArray, shrinkage: float, job: Job) -> NDArray:
    size, variance = len(within), np.trace(within) / len(within)
    # Where each class is one row, the variance within them is rounding error.
    if variance <= 1e-4 * np.square(centres, dtype=np.float64).sum() / size:
        return centres
    root = np.triu(within) * ((1 - shrinkage) / variance) + shrinkage * np.eye(size)
    kernel.inverse_root(root, job)
    return product(root, product(root.T, centres, job), job)


def offer(problem: ClassProblem, job: Job) -> list[Learner]:
    return [DiscriminantLearner(problem, job, constants.SHRINKAGE)]


def offer_clusters(problem: ClassProblem, job: Job) -> list[Learner]:
    return [ClusterLearner(problem, job, 1.0)] if len(problem.weights) > problem.n_labelled else []


def offer_frequencies(problem: ClassProblem, job: Job) -> list[Learner]:
    return [FrequencyLearner(problem, job)]
