from typing import TypeAlias

from numpy.typing import NDArray

from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_Linear: TypeAlias = tuple[NDArray, NDArray]
_Sums: TypeAlias = tuple[NDArray, NDArray, NDArray, NDArray, float]
_Targets: TypeAlias = tuple[Matrix, NDArray, NDArray, bool]
_Stopping: TypeAlias = tuple[float, int, int]

def column_sums(x: Matrix, weights: NDArray, job: Job) -> tuple[NDArray, NDArray]: ...
def gram(x: Matrix, weights: NDArray, job: Job) -> NDArray: ...
def cross(x: Matrix, y: Matrix, weights: NDArray, job: Job) -> NDArray: ...
def variance(
    noise: str, levels: NDArray, sums: NDArray, squares: NDArray, total_weight: float
) -> NDArray: ...
def rare_tag_weights(y: Matrix) -> NDArray: ...
def primal_solve(
    sums: _Sums, variance: NDArray, fit_intercept: bool, tol: float, job: Job
) -> _Linear: ...
def primal_rough(
    sums: _Sums, variance: NDArray, rows: Matrix | None, job: Job
) -> tuple[_Linear, NDArray | None]: ...
def dual_solve(
    x: Matrix, targets: _Targets, tol: float | None, leverage: bool, job: Job
) -> tuple[_Linear, NDArray | None]: ...
def coordinate_solve(
    x: Matrix, targets: _Targets, stopping: _Stopping, job: Job
) -> tuple[_Linear, int, float]: ...
def coordinate_rough(x: Matrix, targets: _Targets, stopping: _Stopping, job: Job) -> _Linear: ...
def explained_by_moments(
    sums: _Sums, weights: NDArray, intercept: NDArray, job: Job
) -> NDArray: ...
def explained_by_rows(
    x: Matrix, y: Matrix, row_weights: NDArray, weights: NDArray, intercept: NDArray, job: Job
) -> NDArray: ...
def enrichment(
    cooccurrence: NDArray,
    explained: NDArray,
    weight: float,
    dropout: float,
    n_layers: int,
    job: Job,
) -> NDArray: ...
def apply_enrichment(rows: NDArray, enrichment: NDArray, job: Job) -> NDArray: ...
