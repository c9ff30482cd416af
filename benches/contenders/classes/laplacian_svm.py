"""The Laplacian SVM, for two classes."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

from contenders.classes import Peer, Predictor
from contenders.classes.kernels import unit_gamma


def similarity_graph(X: NDArray) -> Any:
    """GAME's graph: ten neighbours, weighted at each row's own scale, with a mean degree of 1."""
    graph = NearestNeighbors(n_neighbors=10).fit(X).kneighbors_graph(mode="distance")
    squares = graph.data.reshape(len(X), -1) ** 2
    graph.data = np.exp(-8 * squares / squares.max(axis=1, keepdims=True)).ravel()
    return (graph + graph.T) * (len(X) / (2 * graph.sum()))


def laplacian_svm(
    X: NDArray, y: NDArray, C: float = 1000.0, smoothness: float = 100.0, narrowing: float = 1.0
) -> Predictor:
    """Belkin, Niyogi and Sindhwani's method: an SVM whose kernel is warped by GAME's graph."""
    gamma, known = narrowing * unit_gamma(X), y >= 0
    kernel = rbf_kernel(X, gamma=gamma)
    penalty = smoothness * sp.csgraph.laplacian(similarity_graph(X))
    warp = np.linalg.solve(np.eye(len(X)) + penalty @ kernel, np.eye(len(X))[:, known])
    svm = SVC(C=C, kernel="precomputed").fit(kernel[known] @ warp, y[known])
    return lambda new: svm.predict(rbf_kernel(new, X, gamma=gamma) @ warp)


def check_laplacian_svm() -> None:
    """With no graph term it is an SVM; with one, two labels are enough for two moons."""
    X, truth = make_moons(200, noise=0.05, random_state=0)
    y = np.where(np.arange(200) < 30, truth, -1)
    plain = SVC(C=1000, gamma=unit_gamma(X)).fit(X[:30], y[:30])
    assert (laplacian_svm(X, y, smoothness=0)(X) == plain.predict(X)).all()
    y = np.full(200, -1)
    y[[X[:, 1].argmax(), X[:, 1].argmin()]] = [0, 1]
    assert np.mean(laplacian_svm(X, y, smoothness=0)(X) == truth) < 0.9
    assert np.mean(laplacian_svm(X, y, C=1e8, smoothness=1e8)(X) == truth) > 0.98


PEERS = [
    Peer(
        "Laplacian SVM",
        "unhelpful",
        lambda trial, **settings: laplacian_svm(trial.X, trial.y, **settings)(trial.X_test),
        {"narrowing": (1, 0.25, 4), "smoothness": (100, 0.1, 1, 10, 1000), "C": (1000, 10, 1e5)},
        check_laplacian_svm,
    )
]
