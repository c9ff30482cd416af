"""The training rows that a model keeps, and new rows as its heads read them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import row_norms

from scantly._features.block import Rows
from scantly._features.vectoriser import Vectoriser
from scantly._game.graph import graph_of, links
from scantly._heads.kernel import Kernel
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

N_NEIGHBOURS = 10
# Within this of its distance from itself, a row is the training row.
_SAME = 1e-5


class Neighbours(NamedTuple):
    """Each row's nearest anchors other than itself, nearest first."""

    anchors: NDArray
    distances: NDArray
    itself: NDArray
    """The anchor that each row is, or −1."""

    @classmethod
    def among(cls, kernel: Kernel, job: Job) -> "Neighbours":
        itself = np.arange(len(kernel))
        if len(kernel) < 2:
            return cls(np.zeros((1, 1), int), np.zeros((1, 1)), itself)
        return cls(*kernel.nearest(None, min(N_NEIGHBOURS, len(kernel) - 1), job), itself)

    @classmethod
    def of(
        cls, blocks: list[Matrix], kernel: Kernel, job: Job, short_rows: bool = True
    ) -> "Neighbours":
        anchors, distances = kernel.nearest(blocks, min(N_NEIGHBOURS + 1, len(kernel)), job)
        own = np.zeros((len(anchors), 1))
        for X, block in zip(blocks, kernel.blocks, strict=True):
            if short_rows and block.measure == "cosine":
                # A text with unknown terms is a short row, and so is not at 0 from itself.
                own[:, 0] += block.sharpness * (1 - row_norms(X, squared=True).clip(max=1))
        same = np.abs(distances.clip(min=0) - own) < _SAME
        itself = np.where(same.any(axis=1), anchors[np.arange(len(same)), same.argmax(axis=1)], -1)
        places = np.arange(max(1, anchors.shape[1] - 1))
        places = np.minimum(places + same.cumsum(axis=1)[:, places].clip(max=1), len(kernel) - 1)
        anchors, distances = (np.take_along_axis(a, places, 1) for a in (anchors, distances))
        return cls(anchors, distances, itself)

    def links(self, k: int, falloff: float, n_anchors: int) -> Any:
        """Rows × anchors, for the `k` nearest. A link weakens with its share of the longest."""
        return links(self.anchors[:, :k], self.distances[:, :k], falloff, n_anchors, _SAME)

    def graph(self, k: int, falloff: float) -> Any:
        return graph_of(self.links(k, falloff, len(self.anchors)))


@dataclass(frozen=True)
class Pool(Record, stored_as="neighbours"):
    """The training rows among which neighbours are found."""

    features: Vectoriser
    kernel: Kernel
    """Its anchors are those rows: a matrix for each block, or one for all of them."""
    rows: Annotated[NDArray, Array("i", "kept rows")]
    """Their numbers in X."""
    short_rows: bool = True
    """Whether it knows a training row that has unknown terms. Format 2 did not."""

    def inputs(self, rows: Rows, job: Job) -> "Inputs":
        blocks = [block.transform(rows, job) for block in self.features.blocks]
        joined = len(self.kernel.blocks) < len(blocks)
        return Inputs([self.features.join(blocks)] if joined else blocks, self, job)

    def nearest(self, row: Rows, k: int, job: Job) -> NDArray:
        blocks = self.inputs(row, job).blocks
        return self.rows[self.kernel.nearest(blocks, min(k, len(self.rows)), job)[0][0]]

    def _check_state(self) -> None:
        apart = [block.width for block in self.features.blocks]
        if len(self.kernel) != len(self.rows) or self.kernel.widths not in (apart, [sum(apart)]):
            raise ValueError("the features of the training rows are inconsistent")


@dataclass
class Inputs:
    """Some rows, as a matrix for each block. What heads share is worked out once."""

    blocks: list[Matrix]
    pool: Pool | None = None
    job: Job = Job(1)  # noqa: RUF009 (a tuple)
    in_pool: bool = False
    """Whether they begin with the pool's rows, which alone then get neighbours."""

    @cached_property
    def X(self) -> Matrix:
        """The blocks side by side."""
        return self.pool.features.join(self.blocks) if self.pool else self.blocks[0]

    @cached_property
    def neighbours(self) -> Neighbours:
        assert self.pool, "only a head on the pool's features can read neighbours"
        if self.in_pool:
            return Neighbours.among(self.pool.kernel, self.job)
        return Neighbours.of(self.blocks, self.pool.kernel, self.job, self.pool.short_rows)
