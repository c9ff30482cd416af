"""The transductive SVM, for two classes."""

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from contenders.classes import Peer, Predictor
from contenders.classes.kernels import unit_gamma


def transductive_svm(X: NDArray, y: NDArray, C: float = 10.0, narrowing: float = 1.0) -> Predictor:
    """Joachims's method: guess the missing labels in the labelled rows' proportions, then swap
    pairs of them while that lowers the loss, giving the guesses ever more weight."""
    gamma, known, hidden = narrowing * unit_gamma(X), y >= 0, np.flatnonzero(y < 0)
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


def check_transductive_svm() -> None:
    """It moves the border from between two badly placed labels into the gap between clusters."""
    X, truth = make_blobs(200, centers=[[-2, 0], [2, 0]], cluster_std=0.6, random_state=0)
    X[:2], truth[:2] = [[-1, -1.3], [1, 1.3]], [0, 1]
    X[2:, 1] *= 2
    y = np.where(np.arange(200) < 2, truth, -1)
    assert np.mean(SVC(C=10, gamma=unit_gamma(X)).fit(X[:2], y[:2]).predict(X) == truth) < 0.93
    assert np.mean(transductive_svm(X, y)(X) == truth) > 0.97


PEERS = [
    Peer(
        "transductive SVM",
        "unhelpful",
        lambda trial, **settings: transductive_svm(trial.X, trial.y, **settings)(trial.X_test),
        {"narrowing": (1, 0.25, 4), "C": (10, 1, 100)},
        check_transductive_svm,
    )
]
