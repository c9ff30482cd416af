from collections.abc import Sequence
from typing import Literal, Protocol, TypeAlias

from numpy.typing import NDArray

from ._shared import Job, Matrix

_Form: TypeAlias = Literal["full", "upper", "lower"]

class _Part(Protocol):
    @property
    def rows(self) -> Matrix: ...
    @property
    def anchors(self) -> Matrix: ...
    @property
    def measure(self) -> str: ...
    @property
    def sharpness(self) -> float: ...

def gram_root(parts: Sequence[_Part], ridge: NDArray, job: Job) -> NDArray:
    """The upper triangular R with R Rᵀ = (K + diag(ridge))⁻¹."""

def product(a: NDArray, b: NDArray, job: Job) -> NDArray: ...
def times(
    parts: Sequence[_Part], coefficients: NDArray, job: Job, *, coefficient_form: _Form = "full"
) -> NDArray: ...

class Ridge:
    def __init__(
        self,
        parts: Sequence[_Part],
        weights: NDArray,
        job: Job,
        *,
        alpha: float,
        landmarks: list[int] | None,
        precise: bool,
    ) -> None: ...
    def solve(self, parts: Sequence[_Part], targets: Matrix, centre: bool, job: Job) -> _Fit: ...

class _Fit(Protocol):
    def coefficients(self) -> NDArray:
        """If centred, there is a last column for a target of ones."""

    def held_out(
        self, parts: Sequence[_Part], units: NDArray, rows: list[int], job: Job
    ) -> NDArray: ...
