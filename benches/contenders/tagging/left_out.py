"""Two simple ways to score each training row's tags without the row itself."""

from typing import Any

import numpy as np
from scipy import linalg
from sklearn.neighbors import NearestNeighbors


def ridge(X: Any, Y: Any) -> np.ndarray:
    """Leave-one-out ridge regression with α = 1, in closed form."""
    inverse = linalg.inv((X @ X.T).toarray() + np.eye(X.shape[0]))
    return Y.toarray() - (Y.T @ inverse).T / inverse.diagonal()[:, None]


def neighbor_vote(X: Any, Y: Any) -> np.ndarray:
    """The share of the ten nearest other rows that have each tag."""
    graph = NearestNeighbors(n_neighbors=10, metric="cosine").fit(X).kneighbors_graph()
    return (graph @ Y).toarray() / 10
