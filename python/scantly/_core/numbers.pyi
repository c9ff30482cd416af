from typing import Protocol

from numpy.typing import NDArray

from ._shared import Job, Matrix

class _Wild(Protocol):
    column: int
    row: int
    value: float
    n_values: int
    low: float
    high: float

def wild_values(x: Matrix) -> list[_Wild]: ...
def centre_and_spreads(x: Matrix, unit_rows: bool, job: Job) -> tuple[NDArray, NDArray]: ...
def rescale(x: Matrix, unit_rows: bool, centre: NDArray, scales: NDArray, job: Job) -> NDArray: ...
def quantiles(x: NDArray, n_levels: int, job: Job) -> NDArray: ...
def ranks(x: Matrix, quantiles: NDArray, job: Job) -> NDArray: ...
