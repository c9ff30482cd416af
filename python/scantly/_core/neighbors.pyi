from collections.abc import Sequence
from typing import Protocol

from numpy.typing import NDArray

from ._shared import Job, Matrix
from .kernel import _Part

class _Effort(Protocol):
    @property
    def recall(self) -> float: ...
    @property
    def most_compared(self) -> int: ...

class _Found(Protocol):
    rows: NDArray
    """(rows, k), nearest first."""
    distances: NDArray
    recall: float
    """The share of the true neighbours that were found, as measured on a sample."""

def nearest_anchors(parts: Sequence[_Part], k: int, job: Job) -> _Found: ...
def nearest_others(parts: Sequence[_Part], k: int, effort: _Effort | None, job: Job) -> _Found:
    """Among rows that are the anchors too. With an `effort`, the search is approximate."""

def euclidean(features: Matrix, k: int, effort: _Effort | None, job: Job) -> _Found:
    """The same for one block of any scale, with exact squared distances."""

def squared_distances(features: Matrix, rows: NDArray, job: Job) -> NDArray: ...
