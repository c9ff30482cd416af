"""The similarity graph: built from the nearest neighbours, or supplied and checked."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components, depth_first_order, minimum_spanning_tree
from scipy.spatial import KDTree

from scantly._core import game
from scantly._support.memory import require_memory
from scantly._support.runtime import Job
from scantly._support.validation import Matrix, as_matrix

# A k-d tree beats comparing all pairs only for many rows in few dimensions.
_TREE_COLUMNS = 6
_TREE_ROWS = 20_000
_ROWS_PER_QUERY = 20_000
APPROXIMATE_ROWS = 50_000
"""From here on, comparing all pairs takes longer than the rest of a fit."""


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
    few_columns = n_columns <= _TREE_COLUMNS
    if sp.issparse(X) or n_rows < (_TREE_ROWS if few_columns else APPROXIMATE_ROWS):
        return game.nearest_neighbors(X, k, job)
    if few_columns:
        neighbors = _tree_neighbors(X, k, job)
    else:
        # Only large sets pay for loading Faiss.
        from scantly._game.approximate import approximate_neighbors

        neighbors = approximate_neighbors(X, k, job)
    neighbors = np.ascontiguousarray(neighbors, np.uint32)
    return neighbors, game.neighbor_distances(X, neighbors, job)


def _tree_neighbors(X: NDArray, k: int, job: Job) -> NDArray:
    # Ties are broken at random, because a tree cannot split equal rows and would scan them all.
    points = X - X.mean(axis=0, dtype=np.float64)
    points += np.random.default_rng(0).normal(size=X.shape) * (1e-12 * (points.std() or 1.0))
    tree, parts = KDTree(points), np.array_split(points, -(-len(X) // _ROWS_PER_QUERY))
    return np.vstack([tree.query(part, range(2, k + 2), workers=job.threads)[1] for part in parts])


def neighbor_graph(X: Matrix, n_neighbors: int, job: Job) -> Any:
    """Gaussian weights at each row's own scale, made symmetric, with a mean degree of 1."""
    if X.shape[0] < 2:
        return no_graph(X.shape[0])
    neighbors, distances = nearest_neighbors(X, n_neighbors, job)
    n_rows, k = neighbors.shape
    reach = distances.max(axis=1, keepdims=True)
    weights = np.exp(-8 * distances / np.where(reach > 0, reach, 1))
    weights *= n_rows / (2 * weights.sum())
    offsets = np.arange(0, n_rows * k + 1, k)
    graph = sp.csr_matrix((weights.ravel(), neighbors.ravel(), offsets), shape=(n_rows, n_rows))
    graph.sort_indices()
    return graph + graph.T


def nearby_order(graph: Any) -> NDArray:
    """The rows in an order that keeps linked ones close, and so in the cache together."""
    lengths, n_rows = graph.copy(), graph.shape[0]
    lengths.data = 2 - lengths.data / lengths.data.max()
    # Long links from each row to the next join the graph's components.
    path = sp.diags(np.full(n_rows - 1, 3.0), 1, format="csr")
    tree = minimum_spanning_tree(sp.triu(lengths, 1, "csr") + path, overwrite=True)
    return depth_first_order(tree, 0, directed=False, return_predecessors=False)


def no_graph(n_rows: int) -> Any:
    return sp.csr_matrix((n_rows, n_rows))


def check_graph(graph: Any, n_rows: int) -> Any:
    """A supplied affinity matrix as CSR, without its diagonal, which has no effect."""
    graph = sp.csr_matrix(as_matrix(graph, "graph", np.float64))
    if graph.shape != (n_rows, n_rows):
        raise ValueError(
            f"graph has shape {graph.shape}, but X has {n_rows} rows. Under cross-validation, "
            "pass a function that builds the graph from X."
        )
    if graph.nnz and graph.data.min() < 0:
        raise ValueError(
            f"graph holds a negative weight, {graph.data.min():g}. It must be a matrix of "
            "similarities, not a Laplacian."
        )
    skew = abs(graph - graph.T).tocoo()
    if skew.nnz and skew.data.max() > 1e-6 * graph.data.max():
        row, column = skew.row[skew.data.argmax()], skew.col[skew.data.argmax()]
        raise ValueError(
            f"graph must be symmetric, but graph[{row}, {column}] is {graph[row, column]:g} and "
            f"graph[{column}, {row}] is {graph[column, row]:g}. Pass (graph + graph.T) / 2."
        )
    upper = sp.triu(graph + graph.T, k=1, format="csr") / 2
    return upper + upper.T


def count_unreached(graph: Any, labelled: NDArray) -> int:
    """The rows whose connected component holds no labelled row."""
    # For a symmetric graph the strong components are the same, and need no transpose.
    _, component = connected_components(graph, connection="strong")
    return int((np.bincount(component, weights=labelled) == 0)[component].sum())
