"""The arguments that several kernels take. Rust reads each by its attributes' names."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

Matrix: TypeAlias = Any
"""A C-ordered array or a canonical CSR matrix."""
Ranked: TypeAlias = tuple[NDArray, NDArray]
"""Each row's best columns, and their scores."""

class Job(Protocol):
    @property
    def threads(self) -> int: ...
    @property
    def progress(self) -> Callable[[float], None] | None: ...

class Linear(Protocol):
    @property
    def weights(self) -> NDArray:
        """(features, tags)."""
    @property
    def intercept(self) -> NDArray: ...

class Targets(Protocol):
    @property
    def y(self) -> Matrix: ...
    @property
    def row_weights(self) -> NDArray: ...
    @property
    def variance(self) -> NDArray:
        """The ridge penalty on each feature."""
    @property
    def fit_intercept(self) -> bool: ...

class Calibration(Protocol):
    @property
    def table(self) -> NDArray: ...
    @property
    def link(self) -> NDArray: ...
    @property
    def least(self) -> float:
        """The lowest of the held-out rows' largest scores."""
    @property
    def greatest(self) -> float: ...
