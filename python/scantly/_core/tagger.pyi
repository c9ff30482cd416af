from collections.abc import Sequence
from typing import TypeAlias

from numpy.typing import NDArray

from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_Flat: TypeAlias = tuple[NDArray, NDArray]
_Calibration: TypeAlias = tuple[NDArray, NDArray, float, float]

KNOTS: list[float]

def scores(x: Matrix, model: _Flat, calibration: _Calibration | None, job: Job) -> NDArray: ...
def score_top_k(
    x: Matrix, model: _Flat, k: int, calibration: _Calibration | None, job: Job
) -> tuple[NDArray, NDArray]: ...
def top_k(scores: NDArray, k: int, job: Job) -> tuple[NDArray, NDArray]: ...
def leave_one_out(
    x: Matrix, model: _Flat, leverage: NDArray, left_weights: NDArray, left_tags: Matrix, job: Job
) -> NDArray: ...
def row_hashes(x: Matrix, job: Job) -> NDArray: ...
def fit_logistic(
    terms: NDArray,
    tags: NDArray,
    labels: NDArray,
    weights: NDArray,
    n_tags: int,
    prior: tuple[Sequence[float], float, Sequence[float], Sequence[float]],
    job: Job,
) -> tuple[NDArray, float]: ...
def describe_candidates(
    tables: tuple[Matrix, Matrix, Matrix, NDArray, float],
    known: Matrix,
    tags: NDArray,
    scores: NDArray,
    own_chances: NDArray | None,
    n_extra: int,
    job: Job,
) -> tuple[NDArray, NDArray]: ...
