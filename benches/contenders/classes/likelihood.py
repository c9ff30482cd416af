"""Two ways to fit logistic regression to candidate sets."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression

from contenders.classes import Peer, Predictor
from contenders.classes.kernels import FEATURES, features_of
from data.trials import Trial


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


def _em(trial: Trial, features: float | str, C: float, rounds: int = 0) -> NDArray:
    X, X_test = features_of(trial, features)
    return discriminative_em(X, trial.y, C, rounds)(X_test)


_GRID = {"features": FEATURES, "C": (10, 1, 100)}
PEERS = [
    Peer(
        "discriminative EM",
        "candidates",
        _em,
        _GRID | {"rounds": (10, 3, 30)},
        check_discriminative_em,
    ),
    Peer("naive likelihood", "candidates", _em, _GRID, check_naive_likelihood, exhaustive=True),
]
