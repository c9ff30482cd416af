from typing import TypeAlias

from numpy.typing import NDArray

from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_Model: TypeAlias = tuple[NDArray, NDArray, NDArray]

def scores(x: Matrix, model: _Model, job: Job) -> NDArray: ...
def score_top_k(x: Matrix, model: _Model, k: int, job: Job) -> tuple[NDArray, NDArray]: ...
def top_k(scores: NDArray, k: int, job: Job) -> tuple[NDArray, NDArray]: ...
