"""Which of some given words a text has, in any of their forms."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from scantly._core import text
from scantly._features.block import Block, Names, Rows
from scantly._modelfile.schema import Array
from scantly._support.runtime import Job
from scantly._support.validation import Matrix


@dataclass(frozen=True)
class Stems(Block, stored_as="stems"):
    keys: Annotated[NDArray, Array(np.uint64, "stems")]
    """The stems' hashes, rising."""

    @classmethod
    def of(cls, phrases: list[str], job: Job) -> "Stems":
        keys = text.build_vocabulary(phrases, "stems", 1, 2**31, job).keys
        return cls(keys if len(keys) else np.zeros(1, np.uint64))

    @property
    def width(self) -> int:
        return len(self.keys)

    def of_texts(self, texts: list[str], job: Job) -> Matrix:
        found = text.vectorise(texts, "stems", self.keys, np.ones(self.width, np.float32), 0, job)
        found.data[:] = 1
        return found

    def transform(self, rows: Rows, job: Job) -> Matrix:
        return self.of_texts(rows.joined(), job)

    def describe(self, names: Names) -> tuple[str, list[str]]:
        return "words of the tags' names", [name for [name] in names["text"]]

    def _check_state(self) -> None:
        if not (self.width and (self.keys[1:] > self.keys[:-1]).all()):
            raise ValueError("the stems are inconsistent")
