from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from ._shared import Job

class Stop:
    def set(self) -> None: ...

class Bert:
    def __init__(self, path: str, settings: Mapping[str, Any], int8: bool) -> None: ...
    def encode(self, tokens: NDArray, lengths: Sequence[int], stop: Stop) -> NDArray: ...

def foreign_languages(texts: list[str], job: Job) -> list[str | None]: ...
