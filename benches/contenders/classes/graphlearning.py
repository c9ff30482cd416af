"""graphlearning's methods."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

from contenders.classes import Peer
from contenders.classes.kernels import neighbors_of
from data.trials import Trial

# Poisson learning's default solver diverges on a graph of several components.
_FIXED = {"poisson": {"solver": "gradient_descent"}, "centered_kernel": {"tol": 1e-6}}


def laplace_learning(X: Any, y: NDArray, own_search: bool = False) -> NDArray:
    """graphlearning's classes for all rows. scikit-learn's exact search is its fastest here."""
    import graphlearning

    if own_search:
        neighbors, distances = graphlearning.weightmatrix.knnsearch(X, 11, method="kdtree")
    else:
        distances, neighbors = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X)
    graph = graphlearning.weightmatrix.knn(None, 10, knn_data=(neighbors, distances))
    return graphlearning.ssl.laplace(graph).fit_predict(np.flatnonzero(y >= 0), y[y >= 0])


def _predict(trial: Trial, method: str, neighbors: int, kernel: str, shares: str | None) -> NDArray:
    import graphlearning

    distances, rows = neighbors_of(trial)
    graph = graphlearning.weightmatrix.knn(
        None, neighbors, kernel=kernel, knn_data=(rows, distances)
    )
    known = np.flatnonzero(trial.y >= 0)
    priors = np.bincount(trial.y[known]) / len(known) if shares else None
    model = getattr(graphlearning.ssl, method)(graph, class_priors=priors, **_FIXED.get(method, {}))
    return model.fit_predict(known, trial.y[known])[trial.y < 0]


_GRID = {
    "method": ("laplace", "poisson", "randomwalk", "centered_kernel"),
    "neighbors": (10, 5, 20, 50, 200),
    "kernel": ("gaussian", "uniform"),
    "shares": (None, "as among the labels"),
}
PEERS = [Peer("graphlearning", "random", _predict, _GRID)]
