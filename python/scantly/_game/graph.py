"""The similarity graph: built from the nearest neighbours, or supplied and checked."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components, depth_first_order, minimum_spanning_tree

from scantly._game.neighbors import nearest_neighbors
from scantly._support.runtime import Job
from scantly._support.validation import Matrix, as_matrix

_FALLOFF = 8.0


def links(
    neighbors: NDArray, distances: NDArray, falloff: float, n_columns: int, least: float = 1e-300
) -> Any:
    """A weight for each row's neighbours, which falls with their share of the longest distance.

    That counts as `least` if it is shorter.
    """
    n_rows, k = neighbors.shape
    distances = np.maximum(distances, 0, dtype=np.float64)
    reach = np.maximum(distances.max(axis=1, keepdims=True), least)
    weights = np.exp(-falloff * distances / reach)
    parts = weights.ravel(), neighbors.ravel(), np.arange(0, n_rows * k + 1, k)
    return sp.csr_matrix(parts, (n_rows, n_columns), copy=True).sorted_indices()


def graph_of(links: Any) -> Any:
    """The links among some rows, made symmetric, with a mean degree of 1."""
    graph = links + links.T
    return graph * (graph.shape[0] / graph.sum())


def neighbor_graph(X: Matrix, n_neighbors: int, job: Job) -> Any:
    """Gaussian weights at each row's own scale."""
    if X.shape[0] < 2:
        return no_graph(X.shape[0])
    return graph_of(links(*nearest_neighbors(X, n_neighbors, job), _FALLOFF, X.shape[0]))


def nearby_order(graph: Any) -> NDArray:
    """The rows in an order that keeps linked ones close, and so in the cache together."""
    lengths = graph.copy()
    n_rows = graph.shape[0]
    lengths.data = 2 - lengths.data / lengths.data.max()
    # Long links from each row to the next join the graph's components.
    path = sp.diags(np.full(n_rows - 1, 3.0), 1, format="csr")
    tree = minimum_spanning_tree(sp.triu(lengths, 1, "csr") + path, overwrite=True)
    return depth_first_order(tree, 0, directed=False, return_predecessors=False)


def no_graph(n_rows: int) -> Any:
    return sp.csr_matrix((n_rows, n_rows))


def read_graph(graph: Any, X: Any, n_rows: int) -> Any:
    """An affinity matrix, or a function from X to one, as CSR without the idle diagonal."""
    if callable(graph) and X is None:
        raise ValueError("graph is a function, so pass the X to call it with.")
    graph = sp.csr_matrix(as_matrix(graph(X) if callable(graph) else graph, "graph", np.float64))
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
