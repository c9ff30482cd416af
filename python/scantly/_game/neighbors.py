"""Chooses how to find each row's nearest others: all pairs, a k-d tree, or an inverted file."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.spatial import KDTree

from scantly._core import neighbors
from scantly._support.memory import require_memory
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# A k-d tree beats comparing all pairs only for many rows in few dimensions.
_TREE_COLUMNS = 6
_TREE_ROWS = 20_000
_ROWS_PER_QUERY = 20_000
APPROXIMATE_ROWS = 50_000
"""From here on, comparing all pairs takes longer than the rest of a GAME fit."""
APPROXIMATE_BLOCK_ROWS = 16_000
"""From here on, it is the slower way for a `Classifier`, whose fit is otherwise short."""
_POOR_RECALL = 0.8


class Effort(NamedTuple):
    recall: float = 0.965
    """The share of the true neighbours to find."""
    most_compared: int = 16_000
    """A row meets about this many others at most, so that time keeps pace with the rows."""


EFFORT = Effort()


def nearest_neighbors(X: Matrix, n_neighbors: int, job: Job) -> tuple[NDArray, NDArray]:
    """Each row's nearest other rows and their squared distances, both (rows, neighbours).

    For many dense rows of many columns, the search is approximate.
    """
    n_rows, n_columns = X.shape
    k = min(n_neighbors, n_rows - 1)
    copies = 32 * (X.nnz + n_columns) if sp.issparse(X) else 12 * X.size
    require_memory(
        copies + n_rows * (80 * k + 128 * job.threads),
        f"A graph of {k:,} neighbours for each of {n_rows:,} rows in {n_columns:,} columns",
        "Lower n_neighbors, or use fewer rows or columns.",
    )
    if not sp.issparse(X) and n_columns <= _TREE_COLUMNS and n_rows >= _TREE_ROWS:
        rows = _tree_neighbors(X, k, job).astype(np.uint32)
        return rows, neighbors.squared_distances(X, rows, job)
    return _checked(neighbors.euclidean(X, k, EFFORT if n_rows >= APPROXIMATE_ROWS else None, job))


def nearest_others(parts: Sequence[Any], k: int, job: Job) -> tuple[NDArray, NDArray]:
    """The same over a kernel's blocks, with −log K for the distances."""
    many = parts[0].anchors.shape[0] >= APPROXIMATE_BLOCK_ROWS
    # Words alone are compared faster through their own inverted index.
    pays = many and not all(sp.issparse(part.anchors) for part in parts)
    return _checked(neighbors.nearest_others(parts, k, EFFORT if pays else None, job))


def _checked(found: Any) -> tuple[NDArray, NDArray]:
    if found.recall < _POOR_RECALL:
        warnings.warn(
            f"The graph has only about {found.recall:.0%} of each row's nearest neighbours, with "
            "rows a little farther in place of the others, because the rows spread over many "
            "dimensions. Fewer columns, as from PCA, give a truer graph.",
            stacklevel=2,
        )
    return found.rows, found.distances


def _tree_neighbors(X: NDArray, k: int, job: Job) -> NDArray:
    # Ties are broken at random, because a tree cannot split equal rows and would scan them all.
    points = X - X.mean(axis=0, dtype=np.float64)
    points += np.random.default_rng(0).normal(size=X.shape) * (1e-12 * (points.std() or 1.0))
    tree = KDTree(points)
    parts = np.array_split(points, -(-len(X) // _ROWS_PER_QUERY))
    return np.vstack([tree.query(part, range(2, k + 2), workers=job.threads)[1] for part in parts])
