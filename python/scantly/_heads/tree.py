"""The tag tree: a root that picks groups of related tags, and a pruned model for each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tree
from scantly._heads.head import Calibration, Fit, FusedHead, Head, HeldOut, Holding, Learner, Noise
from scantly._heads.levels import Chunks, Level, LowestLevel
from scantly._heads.pool import Pool
from scantly._heads.problem import Problem, Visible
from scantly._heads.splits import Fold
from scantly._labels.ranking import spread
from scantly._labels.tags import ones_at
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
# The root has only to find the right few groups, so it may stop sooner.
_TOLERANCE, _ROOT_TOLERANCE, _MOST_EPOCHS = 0.1, 0.25, 12
# A root's every chunk reads every row. With more groups than this, they are grouped in turn.
_MOST_GROUPS = _BEAM * tree.OUTPUTS
_NEARLY_ALL = 0.85

ChunkFitter: TypeAlias = Callable[..., list[Any]]
"""`tree.fit_chunks`, or something that runs it elsewhere."""


class Chunk(NamedTuple):
    """One chunk to fit: the columns `start:stop` of Y, on some rows."""

    rows: NDArray
    start: int
    stop: int


def _route(
    X: Matrix, root: Chunks, middle: list[Level], n_groups: int, beam: int, job: Job
) -> tuple[NDArray, NDArray]:
    """Each row's `beam` best among the lowest level's `n_groups`, and their scores."""
    found = tree.route(X, root, middle[0].n_groups if middle else n_groups, beam, job)
    for level in middle:
        found = tree.top_k(X, level, *found, beam, None, job)
    return found


@dataclass(frozen=True)
class Tree(FusedHead, stored_as="tree"):
    lowest: LowestLevel
    root: Chunks
    middle: list[Level]
    """The levels between those two, from the top down."""
    beam: int = _BEAM

    def chances(self, X: Matrix, calibration: Calibration | None, job: Job) -> NDArray:
        n_tags = len(self.lowest.tags)
        return spread(*self.top_k(X, n_tags, calibration, job), n_tags)

    def top_k(
        self, X: Matrix, k: int, calibration: Calibration | None, job: Job
    ) -> tuple[NDArray, NDArray]:
        lowest, X = self.lowest, X if sp.issparse(X) else sp.csr_matrix(X)
        if calibration is not None:
            calibration = replace(calibration, table=calibration.table.take(lowest.tags, axis=1))
        groups = _route(X, self.root, self.middle, lowest.n_groups, self.beam, job)
        return tree.top_k(X, lowest, *groups, k, calibration, job)

    def weights_of(self, label: int, features: NDArray) -> NDArray:
        return tree.weights_of(self.lowest, label, features.tolist())

    def takes(self, widths: list[int], pool: Pool | None) -> bool:
        parts = self.root, *(level.leaves for level in (*self.middle, self.lowest))
        return all(part.features.max(initial=0) < sum(widths) for part in parts)

    def refitted(self, problem: Problem, noise: Noise, job: Job) -> Head:
        return TreeLearner(problem, job).but(noise=noise).final()

    def _check_state(self) -> None:
        tree.verify(self.root, [*self.middle, self.lowest])
        if not 0 < self.beam < 2**16:
            raise ValueError("the tag tree's beam is out of range")


@dataclass(frozen=True)
class _Skeleton:
    """Everything but the groups' own models."""

    tags: NDArray
    group_starts: NDArray
    root: Chunks
    middle: list[Level]
    Y: Matrix
    """With its columns in the order of `tags`."""
    visits: Matrix
    """Rows × groups: which models each row trains."""
    weights: NDArray
    """Those of the rows, when the groups and the root were learnt."""

    def has_seen_enough(self, weights: NDArray) -> bool:
        seen, every = self.Y.T @ self.weights, self.Y.T @ weights
        return bool(seen.sum() > _NEARLY_ALL * every.sum() and (seen[every > 0] > 0).all())


class TreeLearner(Learner):
    noise: Noise = Noise()

    def __init__(self, problem: Problem, job: Job, fit_chunks: ChunkFitter | None = None) -> None:
        super().__init__(problem, job)
        self._X = sp.csr_matrix(problem.X)
        self._fit_chunks = fit_chunks or tree.fit_chunks
        self._skeletons: dict[tuple[int, int], _Skeleton] = {}
        self._trees: dict[tuple[object, ...], tuple[NDArray, NDArray]] = {}
        n_rows, n_features = problem.X.shape
        require_memory(
            job.threads * (8 * self._X.nnz + 350 * n_rows + 12 * n_features)
            + 16 * self._X.nnz * (1 + problem.Y.nnz / n_rows),
            f"A tag tree for {n_rows:,} rows and {problem.Y.shape[1]:,} tags",
            "Use fewer rows, features or threads.",
        )

    def _chunks(
        self, Y: Matrix, weights: NDArray, tasks: list[Chunk], noise: float, tol: float = _TOLERANCE
    ) -> Chunks:
        # The longest tasks start first, so that no thread is left with one at the end.
        order = np.argsort([-len(task.rows) for task in tasks], kind="stable")
        fitted = self._fit_chunks(
            self._X,
            Targets(Y, weights, np.full(self._X.shape[1], noise)),
            [tasks[i] for i in order],
            self.job,
            tol=tol,
            max_epochs=_MOST_EPOCHS,
            seed=self.problem.seed,
            smallest=_SMALLEST_WEIGHT / max(noise, 1) ** 0.5,
        )
        return Chunks.of([fitted[place] for place in np.argsort(order)])

    def _above(self, has_group: Matrix, weights: NDArray) -> tuple[Chunks, list[Level]]:
        """The root and the middle levels that pick among these groups."""
        if (n_groups := has_group.shape[1]) > _MOST_GROUPS:
            upper = self._skeleton(has_group, weights)
            models = self._leaves(upper, weights, _ROOT_NOISE)
            return upper.root, [*upper.middle, Level(upper.tags, upper.group_starts, models)]
        rows = np.flatnonzero(weights).astype(np.uint32)
        spans = pairwise([*range(0, n_groups, tree.OUTPUTS), n_groups])
        tasks = [Chunk(rows, *span) for span in spans]
        return self._chunks(has_group, weights, tasks, _ROOT_NOISE, _ROOT_TOLERANCE), []

    def _skeleton(self, Y: Matrix, weights: NDArray) -> _Skeleton:
        seed = self.problem.seed
        groups = tree.balanced_groups(self._X, Y, weights, _PROFILE_SIZE, seed, self.job)
        tags, sizes = np.concatenate(groups).astype(np.uint32), list(map(len, groups))
        starts, places = np.cumsum([0, *sizes], dtype=np.uint32), np.argsort(tags)
        group_of = np.repeat(np.arange(len(groups)), sizes)[places]
        has_group = ones_at(Y.indptr, group_of[Y.indices], len(groups))
        above = self._above(has_group, weights)
        rivals = _route(self._X, *above, len(groups), _RIVALS, self.job)[0]
        ranked = ones_at(np.arange(len(rivals) + 1) * rivals.shape[1], rivals.ravel(), len(groups))
        ordered = ones_at(Y.indptr, places[Y.indices], len(tags))
        return _Skeleton(tags, starts, *above, ordered, has_group + ranked, weights)

    def _leaves(self, skeleton: _Skeleton, weights: NDArray, noise: float) -> Chunks:
        rows = np.flatnonzero(weights).astype(np.uint32)
        visitors, spans = skeleton.visits[rows].tocsc(), pairwise(skeleton.group_starts.tolist())
        tasks = [
            Chunk(rows[visitors.indices[slice(*bounds)]], *span)
            for bounds, span in zip(pairwise(visitors.indptr), spans, strict=True)
        ]
        return self._chunks(skeleton.Y, weights, tasks, noise)

    def _grow(self, skeleton: _Skeleton, weights: NDArray, noise: Noise) -> Tree:
        leaves = self._leaves(skeleton, weights, noise.gaussian)
        lowest = LowestLevel(skeleton.tags, skeleton.group_starts, leaves)
        return Tree(lowest, skeleton.root, skeleton.middle)

    def _weights_in(self, fold: Fold) -> NDArray:
        """A fold that scores only some of its rows can train on the others."""
        if self.problem.splits.independent:
            copies = self.problem.splits.copies
            fold = Fold(~np.isin(copies, copies[fold.held]), fold.held)
        return self.problem.weights_in(fold)

    def held_out(self, folds: list[Fold], holding: Holding) -> HeldOut:
        parts, noise, width = [], self.noise, holding.width
        for fold in folds:
            weights, key = self._weights_in(fold), (id(fold.trains), len(fold.held))
            if key not in self._skeletons:
                self._skeletons[key] = self._skeleton(self.problem.Y, weights)
            if (key, noise) not in self._trees:
                model = self._grow(self._skeletons[key], weights, noise)
                self._trees[key, noise] = model.top_k(self._X[fold.held], 64, None, self.job)
            parts.append(self._trees[key, noise])
        tags, scores = (np.concatenate([part[i][:, :width] for part in parts]) for i in (0, 1))
        return HeldOut(tags, scores)

    def fit(self, visible: Visible, job: Job) -> Fit:
        Y, weights = self.problem.Y, self.problem.weights
        # Only the groups' own models need every row, if a fold's root has seen enough of each tag.
        enough = (s for s in self._skeletons.values() if s.has_seen_enough(weights))
        skeleton = next(enough, None)
        self._skeletons.clear()
        return Fit(self._grow(skeleton or self._skeleton(Y, weights), weights, self.noise))
