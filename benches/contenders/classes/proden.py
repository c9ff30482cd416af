"""PRODEN (Lv and others, 2020) with a linear model."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.datasets import make_blobs

from contenders.classes import Peer, Predictor
from contenders.classes.kernels import FEATURES, features_of
from data.trials import Trial

_BATCH, _MOMENTUM = 256, 0.9


def proden(X: NDArray, candidates: NDArray, rate: float, decay: float, epochs: int) -> Predictor:
    """After each step of SGD, a batch's rows are shared among their candidates anew."""
    X, random = np.column_stack([X, np.ones(len(X))]), np.random.default_rng(0)
    shares = candidates / candidates.sum(axis=1, keepdims=True)
    weights, velocity = np.zeros((2, X.shape[1], candidates.shape[1]))
    for _ in range(epochs):
        for rows in np.array_split(random.permutation(len(X)), -(-len(X) // _BATCH)):
            logits = X[rows] @ weights
            gradient = X[rows].T @ (softmax(logits, axis=1) - shares[rows]) / len(rows)
            velocity = _MOMENTUM * velocity + gradient + decay * weights
            weights -= rate * velocity
            shares[rows] = softmax(np.where(candidates[rows], logits, -np.inf), axis=1)
    return lambda new: (new @ weights[:-1] + weights[-1]).argmax(axis=1)


def _check() -> None:
    """It sees through a decoy class that is a candidate for most rows."""
    X, truth = make_blobs(300, centers=[[-2, 0], [2, 0], [0, 3]], random_state=0)
    candidates = np.eye(3, dtype=bool)[truth]
    candidates[60:, 0] = True
    assert np.mean(proden(X, candidates, 0.1, 1e-4, 200)(X) == truth) > 0.85


def _predict(trial: Trial, features: float | str, rate: float, decay: float) -> NDArray:
    X, X_test = features_of(trial, features)
    return proden(X, trial.y, rate, decay, epochs=200)(X_test)


_GRID = {"features": FEATURES, "rate": (1, 0.3, 3, 10), "decay": (1e-4, 1e-5, 1e-3)}
PEERS = [Peer("PRODEN", "candidates", _predict, _GRID, _check)]
