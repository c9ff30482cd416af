from collections.abc import Sequence
from typing import Protocol

from numpy.typing import NDArray

from ._shared import Job, Matrix

class _Vocabulary(Protocol):
    keys: NDArray
    n_texts: NDArray
    terms: NDArray

def build_vocabulary(
    texts: Sequence[str], unit: str, least: int, most: int, job: Job
) -> _Vocabulary: ...
def vectorise(
    texts: list[str],
    unit: str,
    keys: NDArray,
    idf: NDArray,
    unknown_idf: float,
    job: Job,
    *,
    opening: float = 0.0,
    reach: float = 1.0,
) -> Matrix: ...
def reweigh(x: Matrix, damp: bool, scales: NDArray, length_power: float, job: Job) -> NDArray: ...
def digests(texts: list[bytes], job: Job) -> NDArray: ...
def pattern_fault(pattern: str) -> str | None: ...
def matches(texts: list[str], wanted: list[str], job: Job) -> NDArray: ...
def telling_phrases(groups: list[list[str]], job: Job) -> list[list[tuple[str, float]]]:
    """For each group of texts, the phrases that set it apart, with their weights."""

def distinct_phrases(ranked: list[str]) -> list[str]:
    """Without those that repeat the words of earlier ones."""
