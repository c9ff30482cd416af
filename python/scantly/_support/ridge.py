"""The parts of a ridge problem and of its solution, under the names that the kernels read."""

from typing import NamedTuple

from numpy.typing import NDArray

from scantly._core import rmcv
from scantly._support.runtime import Job
from scantly._support.validation import Matrix


class Linear(NamedTuple):
    """Scores are ``X @ weights + intercept``."""

    weights: NDArray
    intercept: NDArray


class Targets(NamedTuple):
    """A ridge problem less its features. `variance` is the penalty on each feature."""

    y: Matrix
    row_weights: NDArray
    variance: NDArray
    fit_intercept: bool = True


class Sums(NamedTuple):
    """The weighted sums over rows that the primal solver takes."""

    gram: NDArray
    cross: NDArray
    feature_sums: NDArray
    tag_sums: NDArray
    total_weight: float

    @classmethod
    def of(cls, X: Matrix, Y: Matrix, weights: NDArray, job: Job) -> "Sums":
        gram, cross = rmcv.gram(X, weights, job), rmcv.cross(X, Y, weights, job)
        of_x, of_y = (rmcv.column_sums(matrix, weights, job)[0] for matrix in (X, Y))
        return cls(gram, cross, of_x, of_y, float(weights.sum()))
