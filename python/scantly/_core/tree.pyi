from collections.abc import Sequence
from typing import Protocol

from numpy.typing import NDArray

from ._shared import Calibration, Job, Matrix, Ranked, Targets

class _Task(Protocol):
    """One chunk to fit: the columns `start:stop` of Y, on some rows."""

    @property
    def rows(self) -> NDArray: ...
    @property
    def start(self) -> int: ...
    @property
    def stop(self) -> int: ...

class _Chunk(Protocol):
    features: NDArray
    counts: NDArray
    lanes: NDArray
    values: NDArray
    intercept: NDArray

class _Chunks(Protocol):
    @property
    def starts(self) -> NDArray: ...
    @property
    def features(self) -> NDArray: ...
    @property
    def offsets(self) -> NDArray: ...
    @property
    def lanes(self) -> NDArray: ...
    @property
    def values(self) -> NDArray: ...
    @property
    def intercepts(self) -> NDArray: ...

class _Level(Protocol):
    @property
    def tags(self) -> NDArray: ...
    @property
    def group_starts(self) -> NDArray: ...
    @property
    def leaves(self) -> _Chunks: ...

OUTPUTS: int

def balanced_groups(
    x: Matrix, y: Matrix, weights: NDArray, profile_size: int, seed: int, job: Job
) -> list[list[int]]: ...
def fit_chunks(
    x: Matrix,
    targets: Targets,
    tasks: Sequence[_Task],
    job: Job,
    *,
    tol: float,
    max_epochs: int,
    seed: int,
    smallest: float,
) -> list[_Chunk]: ...
def verify(root: _Chunks, levels: Sequence[_Level]) -> None: ...
def weights_of(level: _Level, tag: int, features: list[int]) -> NDArray: ...
def route(x: Matrix, root: _Chunks, n_groups: int, width: int, job: Job) -> Ranked: ...
def top_k(
    x: Matrix,
    level: _Level,
    groups: NDArray,
    chances: NDArray,
    k: int,
    calibration: Calibration | None,
    job: Job,
) -> Ranked: ...
