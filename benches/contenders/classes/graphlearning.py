"""graphlearning's Laplace learning."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

from contenders.classes import Peer


def laplace_learning(X: Any, y: NDArray, own_search: bool = False) -> NDArray:
    """graphlearning's classes for all rows. scikit-learn's exact search is its fastest here."""
    import graphlearning

    if own_search:
        neighbors, distances = graphlearning.weightmatrix.knnsearch(X, 11, method="kdtree")
    else:
        distances, neighbors = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X)
    graph = graphlearning.weightmatrix.knn(None, 10, knn_data=(neighbors, distances))
    return graphlearning.ssl.laplace(graph).fit_predict(np.flatnonzero(y >= 0), y[y >= 0])


PEERS = [
    Peer("graphlearning", "random", lambda trial: laplace_learning(trial.X, trial.y)[trial.y < 0])
]
