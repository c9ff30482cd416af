"""Finds the training rows that are nearest to a row."""

from dataclasses import dataclass
from typing import Annotated

from numpy.typing import NDArray

from scantly._features.block import Rows
from scantly._features.vectoriser import Vectoriser
from scantly._heads.kernel import Kernel, Measure
from scantly._heads.scoring import Member
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job


@dataclass(frozen=True)
class Neighbours(Record, stored_as="neighbours"):
    features: Vectoriser
    kernel: Kernel
    """Its anchors are the training rows."""
    rows: Annotated[NDArray, Array("i", "kept rows")]
    """Their numbers in X."""

    @classmethod
    def of(cls, members: list[Member], rows: Rows, used: NDArray, job: Job) -> "Neighbours | None":
        """None for a model whose heads keep nothing of single rows, so that it stays so."""
        for member in members:
            if member.name in ("meaning", "kernel", "name") and len(used):
                X = member.features.transform(rows, job)
                measure: Measure = "cosine" if rows.texts else "euclidean"
                return cls(member.features, Kernel.of([X], [1.0], [measure]), used)
        return None

    def nearest(self, row: Rows, k: int, job: Job) -> NDArray:
        X = self.features.transform(row, job)
        return self.rows[self.kernel.nearest([X], min(k, len(self.rows)), job)[0][0]]

    def _check_state(self) -> None:
        if len(self.kernel) != len(self.rows) or self.kernel.widths != [self.features.width]:
            raise ValueError("the vectors of the training rows are inconsistent")
