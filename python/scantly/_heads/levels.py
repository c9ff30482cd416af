"""The parts of a tag tree: pruned linear models, and levels of groups that each have one."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from scantly._modelfile.schema import Array, Record


@dataclass(frozen=True)
class Chunks(Record, stored_as="tree chunks"):
    """Sparse linear models, end to end. Each scores up to `tree.OUTPUTS` lanes."""

    starts: Annotated[NDArray, Array(np.uint32, "starts")]
    """Where each model's features start."""
    features: Annotated[NDArray, Array(np.uint32, "used")]
    offsets: Annotated[NDArray, Array(np.uint32, "offsets")]
    """Where each of those features' lanes and values start."""
    lanes: Annotated[NDArray, Array(np.uint8, "values")]
    values: Annotated[NDArray, Array(np.float32, "values")]
    intercepts: Annotated[NDArray, Array(np.float32, "intercepts")]

    @classmethod
    def of(cls, chunks: list[Any]) -> "Chunks":
        starts = np.cumsum([0, *(len(chunk.features) for chunk in chunks)], dtype=np.uint32)
        features, counts, lanes, values, intercepts = (
            np.concatenate([getattr(chunk, name) for chunk in chunks])
            for name in ("features", "counts", "lanes", "values", "intercept")
        )
        if len(values) >= 2**32:
            raise MemoryError(f"The tag tree has {len(values):,} weights, above the limit of 2³².")
        offsets = np.zeros(len(counts) + 1, np.uint32)
        np.cumsum(counts, out=offsets[1:])
        return cls(starts, features, offsets, lanes, values, intercepts)


@dataclass(frozen=True)
class Level(Record, stored_as="tree level"):
    tags: Annotated[NDArray, Array(np.uint32, "members")]
    """In the order of their groups. Above the lowest level, these are the next level's groups."""
    group_starts: Annotated[NDArray, Array(np.uint32, "group starts")]
    leaves: Chunks

    @property
    def n_groups(self) -> int:
        return len(self.group_starts) - 1


@dataclass(frozen=True)
class LowestLevel(Level, stored_as="lowest tree level"):
    tags: Annotated[NDArray, Array(np.uint32, "labels")]
