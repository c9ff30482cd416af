from numpy.typing import NDArray

from scantly._game.regularizer import Regularizer
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

def solve(
    features: Matrix,
    regularizer: Regularizer,
    inverse_penalty: float,
    fit_intercept: bool,
    stopping: tuple[float, int, int],
    start: tuple[NDArray, NDArray] | None,
    job: Job,
) -> tuple[NDArray, NDArray, NDArray, NDArray, float, float, int]: ...
def worst_case(
    scores: NDArray, regularizer: Regularizer, stopping: tuple[float, int, int], job: Job
) -> tuple[NDArray, float, float]: ...
def nearest_neighbors(features: Matrix, k: int, job: Job) -> tuple[NDArray, NDArray]: ...
def nystrom(
    features: Matrix,
    row_weights: NDArray,
    landmarks: list[int],
    bandwidth: float | None,
    out: NDArray,
    job: Job,
) -> tuple[NDArray, NDArray, float]: ...
def kernel_scores(
    features: Matrix, landmarks: Matrix, bandwidth: float, coefficients: NDArray, job: Job
) -> NDArray: ...
