"""The parts of a tag tree: pruned linear models, and levels of groups that each have one."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import tree
from scantly._modelfile.schema import Array, Record


def _rise(bounds: NDArray, n_spans: int, end: int) -> bool:
    ends = len(bounds) == n_spans + 1 and (bounds[0], bounds[-1]) == (0, end)
    return bool(ends and (bounds[1:] >= bounds[:-1]).all())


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

    def hold(self, n_models: int) -> bool:
        return (
            _rise(self.starts, n_models, len(self.features))
            and _rise(self.offsets, len(self.features), len(self.lanes))
            and len(self.intercepts) == n_models * (tree.OUTPUTS + 1)
            and self.lanes.max(initial=0) < tree.OUTPUTS
        )


@dataclass(frozen=True)
class Level(Record, stored_as="tree level"):
    tags: Annotated[NDArray, Array(np.uint32, "members")]
    """In the order of their groups. Above the lowest level, these are the next level's groups."""
    group_starts: Annotated[NDArray, Array(np.uint32, "group starts")]
    leaves: Chunks

    @property
    def n_groups(self) -> int:
        return len(self.group_starts) - 1

    def weights_of(self, tag: int, features: NDArray) -> NDArray:
        """Those of the tag's own group."""
        leaves, place = self.leaves, int(np.argmax(self.tags == tag))
        group = int(np.searchsorted(self.group_starts, place, side="right")) - 1
        first, last = leaves.starts[group : group + 2].tolist()
        offsets = leaves.offsets[first : last + 1].astype(np.intp)
        lanes = leaves.lanes[offsets[0] : offsets[-1]]
        own = offsets[0] + np.flatnonzero(lanes == place - self.group_starts[group])
        owners = leaves.features[first + np.searchsorted(offsets, own, side="right") - 1]
        weights = dict(zip(owners.tolist(), leaves.values[own].tolist(), strict=True))
        return np.array([weights.get(feature, 0.0) for feature in features.tolist()])

    def _check_state(self) -> None:
        sizes = np.diff(self.group_starts)
        if not (
            np.array_equal(np.sort(self.tags), np.arange(len(self.tags)))
            and _rise(self.group_starts, len(sizes), len(self.tags))
            and 0 < sizes.min() <= sizes.max() <= tree.OUTPUTS
            and self.leaves.hold(len(sizes))
        ):
            raise ValueError("the tag tree is inconsistent")


@dataclass(frozen=True)
class LowestLevel(Level, stored_as="lowest tree level"):
    tags: Annotated[NDArray, Array(np.uint32, "labels")]
