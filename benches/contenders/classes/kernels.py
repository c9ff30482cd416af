"""The kernels and features that the peers share."""

from functools import lru_cache
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from data.trials import Trial

FEATURES = (1.0, 4.0, 0.25, "as given", "standardised")
"""A number stands for a Gaussian kernel, as a multiple of `unit_gamma`. GAME's has 1."""


def unit_gamma(X: Any) -> float:
    """One over the total variance."""
    return 1 / float(StandardScaler(with_mean=False).fit(X).var_.sum())


@lru_cache(40)
def features_of(trial: Trial, kind: float | str) -> tuple[Any, Any]:
    """Training and test features, with a total variance of 1."""
    rows = trial.X, trial.X[trial.y < 0] if trial.X_test is None else trial.X_test
    if isinstance(kind, str):
        scaler = StandardScaler(with_mean=not sp.issparse(trial.X), with_std=kind == "standardised")
        X, X_test = map(scaler.fit(trial.X).transform, rows)
    else:
        gamma = kind * unit_gamma(trial.X)
        landmarks = trial.X[np.random.default_rng(trial.seed).permutation(trial.X.shape[0])[:500]]
        values, vectors = np.linalg.eigh(rbf_kernel(landmarks, gamma=gamma))
        whitening = vectors / np.sqrt(values + 1e-4)
        X, X_test = (rbf_kernel(own, landmarks, gamma=gamma) @ whitening for own in rows)
        X, X_test = X - X.mean(axis=0), X_test - X.mean(axis=0)
    scale = np.sqrt(unit_gamma(X))
    return X * scale, X_test * scale


@lru_cache(8)
def neighbors_of(trial: Trial) -> tuple[NDArray, NDArray]:
    """The distances and numbers of each row's nearest 201 rows, itself first."""
    return NearestNeighbors(n_neighbors=201).fit(trial.X).kneighbors(trial.X)
