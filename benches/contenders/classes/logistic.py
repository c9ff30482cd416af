"""scikit-learn's logistic regression, on the labelled rows alone and with self-training."""

from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import SelfTrainingClassifier

from contenders.classes import Peer
from contenders.classes.kernels import kernel_features
from data.trials import Trial


def _supervised(trial: Trial) -> NDArray:
    (X, X_test), known = kernel_features(trial), trial.y >= 0
    return LogisticRegression(C=10, max_iter=1000).fit(X[known], trial.y[known]).predict(X_test)


def _self_trained(trial: Trial) -> NDArray:
    X, X_test = kernel_features(trial)
    model = SelfTrainingClassifier(LogisticRegression(C=10, max_iter=1000))
    return model.fit(X, trial.y).predict(X_test)


PEERS = [
    Peer("logistic regression", "random", _supervised),
    Peer("SelfTrainingClassifier", "random", _self_trained),
]
