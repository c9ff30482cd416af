"""The methods that GAME is compared with. Run this file for their sanity checks.

The SVMs take y in {0, 1}, with -1 for no label. Their constants, and the likelihood methods',
were chosen on seeds 0 to 3, which the benchmarks do not report.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.datasets import make_blobs, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC

from scantly._game.graph import neighbor_graph
from scantly._support.runtime import Job

Predictor = Callable[[Any], NDArray]


def kernel_features(X: Any, n_landmarks: int = 500, seed: int = 0) -> Predictor:
    """A map to the kind of features that GAME uses by default, so that only the methods differ."""
    landmarks = X[np.random.default_rng(seed).permutation(X.shape[0])[:n_landmarks]]
    gamma = _gamma(X)
    values, vectors = np.linalg.eigh(rbf_kernel(landmarks, gamma=gamma))
    whitening = vectors / np.sqrt(values + 1e-4)
    features = rbf_kernel(X, landmarks, gamma=gamma) @ whitening
    mean, scale = features.mean(axis=0), np.sqrt(features.var(axis=0).sum())
    return lambda new: (rbf_kernel(new, landmarks, gamma=gamma) @ whitening - mean) / scale


def _gamma(X: Any) -> float:
    return 1 / float((X.toarray() if sp.issparse(X) else X).var(axis=0).sum())


def laplacian_svm(
    X: NDArray, y: NDArray, C: float = 1000.0, smoothness: float = 100.0
) -> Predictor:
    """Belkin, Niyogi and Sindhwani's method: an SVM whose kernel is warped by GAME's graph."""
    gamma, known = _gamma(X), y >= 0
    kernel = rbf_kernel(X, gamma=gamma)
    penalty = smoothness * sp.csgraph.laplacian(neighbor_graph(X, 10, Job(1)))
    warp = np.linalg.solve(np.eye(len(X)) + penalty @ kernel, np.eye(len(X))[:, known])
    svm = SVC(C=C, kernel="precomputed").fit(kernel[known] @ warp, y[known])
    return lambda new: svm.predict(rbf_kernel(new, X, gamma=gamma) @ warp)


def transductive_svm(X: NDArray, y: NDArray, C: float = 10.0) -> Predictor:
    """Joachims's method: guess the missing labels in the labelled rows' proportions, then swap
    pairs of them while that lowers the loss, giving the guesses ever more weight."""
    gamma, known, hidden = _gamma(X), y >= 0, np.flatnonzero(y < 0)
    kernel, svm = rbf_kernel(X, gamma=gamma), SVC(C=C, kernel="precomputed")
    scores = svm.fit(kernel[known][:, known], y[known]).decision_function(kernel[:, known])
    signs = np.where(y == 1, 1, -1)
    signs[hidden[np.argsort(-scores[hidden])[: round(y[known].mean() * len(hidden))]]] = 1
    for weight in np.geomspace(1e-4, 1, 9):
        for _ in range(20):
            svm.fit(kernel, signs, sample_weight=np.where(known, 1, weight))
            margins = signs * svm.decision_function(kernel)
            worst = hidden[np.argsort(margins[hidden])]
            pairs = zip(worst[signs[worst] > 0], worst[signs[worst] < 0], strict=False)
            swaps = [
                pair
                for pair in map(list, pairs)
                if margins[pair].sum() < 0 and margins[pair].max() < 1
            ]
            if not swaps:
                break
            signs[np.ravel(swaps)] *= -1
    return lambda new: (svm.predict(rbf_kernel(new, X, gamma=gamma)) > 0).astype(int)


def _logistic(X: NDArray, targets: NDArray, C: float, start: NDArray | None = None) -> NDArray:
    """Multinomial logistic regression on soft targets."""

    def loss(flat: NDArray) -> tuple[float, NDArray]:
        logs = log_softmax(X @ flat.reshape(X.shape[1], -1), axis=1)
        gradient = (X.T @ (np.exp(logs) - targets)).ravel() + flat / C
        return flat @ flat / (2 * C) - (targets * logs).sum(), gradient

    flat = np.zeros(X.shape[1] * targets.shape[1]) if start is None else start.ravel()
    found = minimize(loss, flat, jac=True, method="L-BFGS-B", options={"ftol": 1e-7})
    return found.x.reshape(X.shape[1], -1)


def discriminative_em(
    X: NDArray, candidates: NDArray, C: float = 10.0, rounds: int = 10
) -> Predictor:
    """Jin and Ghahramani's method: share each row among its candidates as the last model would."""
    X = np.column_stack([X, np.ones(len(X))])
    weights = _logistic(X, candidates / candidates.sum(axis=1, keepdims=True), C)
    for _ in range(rounds):
        shares = softmax(np.where(candidates, X @ weights, -np.inf), axis=1)
        weights = _logistic(X, shares, C, weights)
    return lambda new: (new @ weights[:-1] + weights[-1]).argmax(axis=1)


def naive_likelihood(X: NDArray, candidates: NDArray, C: float = 10.0) -> Predictor:
    """Share each row equally among its candidates."""
    return discriminative_em(X, candidates, C, rounds=0)


def laplace_learning(X: Any, y: NDArray, own_search: bool = False) -> NDArray:
    """graphlearning's classes for all rows. scikit-learn's exact search is its fastest here."""
    import graphlearning

    if own_search:
        neighbors, distances = graphlearning.weightmatrix.knnsearch(X, 11, method="kdtree")
    else:
        distances, neighbors = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X)
    graph = graphlearning.weightmatrix.knn(None, 10, knn_data=(neighbors, distances))
    return graphlearning.ssl.laplace(graph).fit_predict(np.flatnonzero(y >= 0), y[y >= 0])


def check_laplacian_svm() -> None:
    """With no graph term it is an SVM; with one, two labels are enough for two moons."""
    X, truth = make_moons(200, noise=0.05, random_state=0)
    y = np.where(np.arange(200) < 30, truth, -1)
    plain = SVC(C=1000, gamma=_gamma(X)).fit(X[:30], y[:30])
    assert (laplacian_svm(X, y, smoothness=0)(X) == plain.predict(X)).all()
    y = np.full(200, -1)
    y[[X[:, 1].argmax(), X[:, 1].argmin()]] = [0, 1]
    assert np.mean(laplacian_svm(X, y, smoothness=0)(X) == truth) < 0.9
    assert np.mean(laplacian_svm(X, y, C=1e8, smoothness=1e8)(X) == truth) > 0.98


def check_transductive_svm() -> None:
    """It moves the border from between two badly placed labels into the gap between clusters."""
    X, truth = make_blobs(200, centers=[[-2, 0], [2, 0]], cluster_std=0.6, random_state=0)
    X[:2], truth[:2] = [[-1, -1.3], [1, 1.3]], [0, 1]
    X[2:, 1] *= 2
    y = np.where(np.arange(200) < 2, truth, -1)
    assert np.mean(SVC(C=10, gamma=_gamma(X)).fit(X[:2], y[:2]).predict(X) == truth) < 0.93
    assert np.mean(transductive_svm(X, y)(X) == truth) > 0.97


def check_naive_likelihood() -> None:
    """It is logistic regression on one copy of each row for each of its candidates."""
    X, truth = make_blobs(90, centers=3, cluster_std=3, random_state=0)
    candidates = np.eye(3, dtype=bool)[truth]
    candidates[::2, 0] = True
    rows, classes = np.nonzero(candidates)
    padded = np.column_stack([X, np.ones(90)])
    copies = LogisticRegression(C=10, fit_intercept=False, tol=1e-8, max_iter=1000)
    copies.fit(padded[rows], classes, sample_weight=1 / candidates.sum(axis=1)[rows])
    assert (naive_likelihood(X, candidates)(X) == copies.predict(padded)).all()


def check_discriminative_em() -> None:
    """It sees through a decoy class that is a candidate for most rows."""
    X, truth = make_blobs(300, centers=[[-2, 0], [2, 0], [0, 3]], random_state=0)
    candidates = np.eye(3, dtype=bool)[truth]
    candidates[60:, 0] = True
    naive = np.mean(naive_likelihood(X, candidates)(X) == truth)
    assert np.mean(discriminative_em(X, candidates)(X) == truth) > max(0.85, naive + 0.1)


CHECKS = (
    check_laplacian_svm,
    check_transductive_svm,
    check_naive_likelihood,
    check_discriminative_em,
)

if __name__ == "__main__":
    for check in CHECKS:
        check()
        print(f"{check.__name__} passed")
