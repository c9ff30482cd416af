"""The parts of a ridge problem and of its solution, under the names that the kernels read."""

from typing import NamedTuple

from numpy.typing import NDArray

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
