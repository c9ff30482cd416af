"""Trains a tag tree: a root that picks groups of related tags, and a pruned model for each."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tree
from scantly._labels.tags import ones_at
from scantly._support.memory import require_memory
from scantly._support.ridge import Targets
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.learner import HeldOut, Problem
from scantly._tagger.recipe import Recipe
from scantly._tagger.scoring import as_tree
from scantly._tagger.splits import Fold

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


@dataclass(frozen=True)
class _Skeleton:
    """Everything but the groups' own models."""

    tags: NDArray
    group_starts: NDArray
    root: dict[str, NDArray]
    Y: Matrix
    """With its columns in the order of `tags`."""
    tasks: list[Task]


def _end_to_end(chunks: list[Any]) -> dict[str, NDArray]:
    starts = np.cumsum([0, *(len(chunk.features) for chunk in chunks)], dtype=np.uint32)
    features, counts, lanes, values, intercepts = (
        np.concatenate([getattr(chunk, name) for chunk in chunks])
        for name in ("features", "counts", "lanes", "values", "intercept")
    )
    if len(values) >= 2**32:
        raise MemoryError(f"The tag tree has {len(values):,} weights, above the limit of 2³².")
    offsets = np.zeros(len(counts) + 1, np.uint32)
    np.cumsum(counts, out=offsets[1:])
    parts = {"features": features, "offsets": offsets, "lanes": lanes, "values": values}
    return {"starts": starts, **parts, "intercepts": intercepts}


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

    def _chunks(
        self, Y: Matrix, weights: NDArray, tasks: list[Task], noise: float
    ) -> dict[str, NDArray]:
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
        return _end_to_end([fitted[place] for place in np.argsort(order)])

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
        rivals = tree.route(self._X, SimpleNamespace(**root), len(groups), _RIVALS, self._job)[0]
        ranked = ones_at(np.arange(len(rivals) + 1) * rivals.shape[1], rivals.ravel(), len(groups))
        visitors = (has_group + ranked)[rows].tocsc()
        tasks = [
            Task(rows[visitors.indices[slice(*bounds)]], *span)
            for bounds, span in zip(
                pairwise(visitors.indptr), pairwise(starts.tolist()), strict=True
            )
        ]
        return _Skeleton(tags, starts, root, ones_at(Y.indptr, places[Y.indices], len(tags)), tasks)

    def _grow(self, skeleton: _Skeleton, weights: NDArray, recipe: Recipe) -> dict[str, Any]:
        leaves = self._chunks(skeleton.Y, weights, skeleton.tasks, recipe.gaussian)
        layout = {"tags": skeleton.tags, "group_starts": skeleton.group_starts, "beam": _BEAM}
        return {**layout, "root": skeleton.root, "leaves": leaves}

    def leaves_one_out(self, recipe: Recipe) -> bool:
        return False

    def held_out(
        self, recipe: Recipe, folds: list[Fold], width: int, *, by_folds: bool = False
    ) -> HeldOut:
        parts = []
        for fold in folds:
            weights = self.problem.weights_in(fold)
            if id(fold.trains) not in self._skeletons:
                self._skeletons[id(fold.trains)] = self._skeleton(weights)
            key = (id(fold.trains), len(fold.held), recipe)
            if key not in self._trees:
                model = self._grow(self._skeletons[id(fold.trains)], weights, recipe)
                self._trees[key] = tree.top_k(
                    self._X[fold.held], as_tree(model), _BEAM, 64, None, self._job
                )
            parts.append(self._trees[key])
        tags, scores = (np.concatenate([part[i][:, :width] for part in parts]) for i in (0, 1))
        return HeldOut(np.concatenate([fold.held for fold in folds]), tags, scores)

    def final(self, recipe: Recipe) -> dict[str, Any]:
        self._skeletons.clear()
        return self._grow(self._skeleton(self.problem.weights), self.problem.weights, recipe)
