"""The public data sets that the GAME benchmarks use."""

from functools import cache
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.io import loadmat
from sklearn.datasets import load_digits

from common import DATA

OFFICIAL = {"COIL2": 3, "COIL": 6, "BCI": 4, "g241c": 5, "Text": 9}
PARTIAL = {"Lost": "lost", "MSRCv2": "MSRCv2"}


@cache
def load(name: str) -> tuple[Any, NDArray]:
    """Features and true classes, numbered from 0."""
    if name == "digits":
        return load_digits(return_X_y=True)
    if name == "faces":
        with np.load(DATA / "faces" / "lfw-top10-pca50.npz") as file:
            X, y = file["X"].astype(np.float64), file["y"]
        X = X / X.std(axis=0)
    else:
        file = loadmat(DATA / "ssl-benchmark" / f"data{OFFICIAL[name]}.mat")
        X, y = file["X"], file["y"].ravel()
        X = sp.csr_matrix(X) if sp.issparse(X) else np.ascontiguousarray(X, dtype=np.float64)
    return X, np.unique(y, return_inverse=True)[1]


def official_labels(name: str, split: int, n_labels: int = 100) -> NDArray:
    """The classes that an official split reveals, with -1 for the other rows."""
    file = DATA / "ssl-benchmark" / f"splits{OFFICIAL[name]}-labeled{n_labels}.mat"
    rows = loadmat(file)["idxLabs"][split].astype(np.int64) - 1
    truth = load(name)[1]
    y = np.full(len(truth), -1)
    y[rows] = truth[rows]
    return y


@cache
def load_partial(name: str) -> tuple[NDArray, NDArray, NDArray]:
    """Unscaled features, a boolean matrix of real candidate sets, and the true classes."""
    file = loadmat(DATA / "partial-labels" / f"{PARTIAL[name]}.mat")
    candidates, truth = (
        sp.csr_matrix(file[key]).toarray().T for key in ("partial_target", "target")
    )
    return file["data"].astype(np.float64), candidates > 0, truth.argmax(axis=1)
