from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from scantly._support.runtime import Job
from scantly._support.validation import Matrix

OUTPUTS: int

def balanced_groups(
    x: Matrix, y: Matrix, weights: NDArray, profile_size: int, seed: int, job: Job
) -> list[list[int]]: ...
def fit_chunks(
    x: Matrix,
    targets: tuple[Matrix, NDArray, NDArray, bool],
    tasks: Sequence[tuple[NDArray, int, int]],
    stopping: tuple[float, int, int],
    smallest: float,
    job: Job,
) -> list[tuple[NDArray, ...]]: ...
def route(
    x: Matrix, root: dict[str, NDArray], n_groups: int, width: int, job: Job
) -> tuple[NDArray, NDArray]: ...
def top_k(
    x: Matrix,
    tree: dict[str, Any],
    width: int,
    k: int,
    calibration: tuple[NDArray, float, float] | None,
    job: Job,
) -> tuple[NDArray, NDArray]: ...
