"""The Gaussian kernel that the peers share."""

from functools import lru_cache
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.metrics.pairwise import rbf_kernel

from data.trials import Trial


def unit_gamma(X: Any) -> float:
    """One over the total variance."""
    return 1 / float((X.toarray() if sp.issparse(X) else X).var(axis=0).sum())


@lru_cache(1)
def kernel_features(trial: Trial) -> tuple[NDArray, NDArray]:
    """Training and test features of the kind that GAME uses, so that only the methods differ."""
    X, gamma = trial.X, unit_gamma(trial.X)
    landmarks = X[np.random.default_rng(trial.seed).permutation(X.shape[0])[:500]]
    values, vectors = np.linalg.eigh(rbf_kernel(landmarks, gamma=gamma))
    whitening = vectors / np.sqrt(values + 1e-4)
    features = rbf_kernel(X, landmarks, gamma=gamma) @ whitening
    if trial.X_test is None:
        test = features[trial.y < 0]
    else:
        test = rbf_kernel(trial.X_test, landmarks, gamma=gamma) @ whitening
    mean, scale = features.mean(axis=0), np.sqrt(features.var(axis=0).sum())
    return (features - mean) / scale, (test - mean) / scale
