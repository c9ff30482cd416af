from collections.abc import Sequence

from numpy.typing import NDArray

from scantly._support.runtime import Job
from scantly._support.validation import Matrix

def build_vocabulary(
    texts: Sequence[str], grams: bool, least: int, most: int, job: Job
) -> tuple[NDArray, NDArray, NDArray]: ...
def vectorise(
    texts: Sequence[str], grams: bool, keys: NDArray, idf: NDArray, unknown_idf: float, job: Job
) -> Matrix: ...
def reweigh(x: Matrix, damp: bool, scales: NDArray, length_power: float, job: Job) -> NDArray: ...
