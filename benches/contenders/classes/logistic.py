"""scikit-learn's logistic regression, on the labelled rows alone and with self-training."""

from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import SelfTrainingClassifier

from contenders.classes import Peer
from contenders.classes.kernels import FEATURES, features_of
from data.trials import Trial

_GRID = {"features": FEATURES, "C": (10, 0.1, 1, 100, 1000, 10_000)}


def _supervised(trial: Trial, features: float | str, C: float) -> NDArray:
    (X, X_test), known = features_of(trial, features), trial.y >= 0
    return LogisticRegression(C=C, max_iter=1000).fit(X[known], trial.y[known]).predict(X_test)


def _self_trained(trial: Trial, features: float | str, C: float, threshold: float) -> NDArray:
    X, X_test = features_of(trial, features)
    model = SelfTrainingClassifier(LogisticRegression(C=C, max_iter=1000), threshold=threshold)
    return model.fit(X, trial.y).predict(X_test)


PEERS = [
    Peer("logistic regression", "random", _supervised, _GRID, exhaustive=True),
    Peer(
        "SelfTrainingClassifier",
        "random",
        _self_trained,
        _GRID | {"threshold": (0.9, 0.6, 0.75, 0.99)},
    ),
]
