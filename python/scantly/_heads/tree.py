"""The tag tree: a root that picks groups of related tags, and a pruned model for each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tree
from scantly._heads.head import Calibration, HeldOut, Holding, Learner, Noise, Problem
from scantly._heads.splits import Fold
from scantly._labels.tags import ones_at
from scantly._modelfile.schema import Array, Record
from scantly._support.memory import require_memory
from scantly._support.ridge import Targets
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_BEAM = 16
# How many of a tag's largest features describe it when tags are grouped.
_PROFILE_SIZE = 1000
# A row also trains, as a negative example, the groups that the root ranks this high for it.
_RIVALS = 2
_ROOT_NOISE = 3.0
# Smaller weights are dropped. Stronger noise shrinks all weights, and this limit with them.
_SMALLEST_WEIGHT = 0.015
_TOLERANCE, _MOST_EPOCHS = 0.1, 12

ChunkFitter: TypeAlias = Callable[..., list[Any]]
"""`tree.fit_chunks`, or something that runs it elsewhere."""


class Task(NamedTuple):
    """One chunk to fit: the columns `start:stop` of Y, on some rows."""

    rows: NDArray
    start: int
    stop: int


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
class Tree(Record, stored_as="tree"):
    tags: Annotated[NDArray, Array(np.uint32, "tags")]
    """In the order of their groups."""
    group_starts: Annotated[NDArray, Array(np.uint32, "group starts")]
    root: Chunks
    leaves: Chunks
    beam: int = _BEAM

    def scores(self, X: Matrix, calibration: Calibration | None, job: Job) -> NDArray:
        scores = np.zeros((X.shape[0], len(self.tags)), np.float32)
        np.put_along_axis(scores, *self.top_k(X, len(self.tags), calibration, job), axis=1)
        return scores

    def top_k(
        self, X: Matrix, k: int, calibration: Calibration | None, job: Job
    ) -> tuple[NDArray, NDArray]:
        if calibration is not None:
            calibration = replace(calibration, table=calibration.table.take(self.tags, axis=1))
        X = X if sp.issparse(X) else sp.csr_matrix(X)
        return tree.top_k(X, self, self.beam, k, calibration, job)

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

    def takes(self, n_features: int) -> bool:
        return all(part.features.max(initial=0) < n_features for part in (self.root, self.leaves))

    def learner(self, problem: Problem, job: Job) -> Learner:
        return TreeLearner(problem, job)

    def _check_state(self) -> None:
        sizes = np.diff(self.group_starts)
        if not (
            np.array_equal(np.sort(self.tags), np.arange(len(self.tags)))
            and _rise(self.group_starts, len(sizes), len(self.tags))
            and 0 < sizes.min() <= sizes.max() <= tree.OUTPUTS
            and self.root.hold(-(-len(sizes) // tree.OUTPUTS))
            and self.leaves.hold(len(sizes))
            and 0 < self.beam < 2**16
        ):
            raise ValueError("the tag tree is inconsistent")


@dataclass(frozen=True)
class _Skeleton:
    """Everything but the groups' own models."""

    tags: NDArray
    group_starts: NDArray
    root: Chunks
    Y: Matrix
    """With its columns in the order of `tags`."""
    tasks: list[Task]


class TreeLearner:
    def __init__(self, problem: Problem, job: Job, fit_chunks: ChunkFitter | None = None) -> None:
        self.problem, self._job = problem, job
        self._X = sp.csr_matrix(problem.X)
        self._fit_chunks = fit_chunks or tree.fit_chunks
        self._skeletons: dict[int, _Skeleton] = {}
        self._trees: dict[tuple[object, ...], tuple[NDArray, NDArray]] = {}
        n_rows, n_features = problem.X.shape
        require_memory(
            job.threads * (8 * self._X.nnz + 350 * n_rows + 12 * n_features)
            + 16 * self._X.nnz * (1 + problem.Y.nnz / n_rows),
            f"A tag tree for {n_rows:,} rows and {problem.Y.shape[1]:,} tags",
            "Use fewer rows, features or threads.",
        )

    def _chunks(self, Y: Matrix, weights: NDArray, tasks: list[Task], noise: float) -> Chunks:
        # The longest tasks start first, so that no thread is left with one at the end.
        order = np.argsort([-len(task.rows) for task in tasks], kind="stable")
        fitted = self._fit_chunks(
            self._X,
            Targets(Y, weights, np.full(self._X.shape[1], noise)),
            [tasks[i] for i in order],
            self._job,
            tol=_TOLERANCE,
            max_epochs=_MOST_EPOCHS,
            seed=self.problem.seed,
            smallest=_SMALLEST_WEIGHT / max(noise, 1) ** 0.5,
        )
        return Chunks.of([fitted[place] for place in np.argsort(order)])

    def _skeleton(self, weights: NDArray) -> _Skeleton:
        Y, seed = self.problem.Y, self.problem.seed
        groups = tree.balanced_groups(self._X, Y, weights, _PROFILE_SIZE, seed, self._job)
        tags, sizes = np.concatenate(groups).astype(np.uint32), list(map(len, groups))
        starts, places = np.cumsum([0, *sizes], dtype=np.uint32), np.argsort(tags)
        group_of = np.repeat(np.arange(len(groups)), sizes)[places]
        has_group = ones_at(Y.indptr, group_of[Y.indices], len(groups))
        rows = np.flatnonzero(weights).astype(np.uint32)
        spans = pairwise([*range(0, len(groups), tree.OUTPUTS), len(groups)])
        root = self._chunks(has_group, weights, [Task(rows, *span) for span in spans], _ROOT_NOISE)
        rivals = tree.route(self._X, root, len(groups), _RIVALS, self._job)[0]
        ranked = ones_at(np.arange(len(rivals) + 1) * rivals.shape[1], rivals.ravel(), len(groups))
        visitors = (has_group + ranked)[rows].tocsc()
        tasks = [
            Task(rows[visitors.indices[slice(*bounds)]], *span)
            for bounds, span in zip(
                pairwise(visitors.indptr), pairwise(starts.tolist()), strict=True
            )
        ]
        return _Skeleton(tags, starts, root, ones_at(Y.indptr, places[Y.indices], len(tags)), tasks)

    def _grow(self, skeleton: _Skeleton, weights: NDArray, noise: Noise) -> Tree:
        leaves = self._chunks(skeleton.Y, weights, skeleton.tasks, noise.gaussian)
        return Tree(skeleton.tags, skeleton.group_starts, skeleton.root, leaves)

    def leaves_one_out(self, noise: Noise) -> bool:
        return False

    def held_out(self, noise: Noise, folds: list[Fold], width: int, holding: Holding) -> HeldOut:
        parts = []
        for fold in folds:
            weights = self.problem.weights_in(fold)
            if id(fold.trains) not in self._skeletons:
                self._skeletons[id(fold.trains)] = self._skeleton(weights)
            key = (id(fold.trains), len(fold.held), noise)
            if key not in self._trees:
                model = self._grow(self._skeletons[id(fold.trains)], weights, noise)
                self._trees[key] = model.top_k(self._X[fold.held], 64, None, self._job)
            parts.append(self._trees[key])
        tags, scores = (np.concatenate([part[i][:, :width] for part in parts]) for i in (0, 1))
        return HeldOut(np.concatenate([fold.held for fold in folds]), tags, scores)

    def final(self, noise: Noise) -> Tree:
        self._skeletons.clear()
        return self._grow(self._skeleton(self.problem.weights), self.problem.weights, noise)
