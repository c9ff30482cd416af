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

def inverse_root(matrix: NDArray, job: Job) -> None:
    """The same in place, for a matrix that `add_product` filled with `out_form="upper"`."""

def add_product(
    out: NDArray,
    a: NDArray,
    b: NDArray,
    job: Job,
    *,
    out_form: _Form = "full",
    a_form: _Form = "full",
    b_form: _Form = "full",
) -> None: ...
def times(
    parts: Sequence[_Part], coefficients: NDArray, job: Job, *, coefficient_form: _Form = "full"
) -> NDArray: ...
def solve_within(
    z: NDArray,
    sides: NDArray,
    job: Job,
    *,
    offsets: list[int],
    members: list[int],
    shift: float,
    sign: float,
) -> None:
    """For each set S, overwrite its rows of `sides` with (shift·I + sign·Z_S Z_Sᵀ)⁻¹ sides."""
