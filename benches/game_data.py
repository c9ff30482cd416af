"""The public data sets that the GAME benchmarks use, and their shared command line."""

import argparse
from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.io import loadmat
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from common import DATA
from scantly import labelers

OFFICIAL = {"COIL2": 3, "COIL": 6, "BCI": 4, "g241c": 5, "Text": 9}
PARTIAL = {"Lost": "lost", "MSRCv2": "MSRCv2"}
REPORTED_SEEDS = range(4, 12)
"""Splits and seeds 0 to 3 are kept for making choices."""


class Trial(NamedTuple):
    X: NDArray
    y: NDArray
    X_test: NDArray
    truth: NDArray


@cache
def load(name: str) -> tuple[Any, NDArray]:
    """Features and true classes, numbered from 0."""
    if name == "digits":
        X, y = load_digits(return_X_y=True)
    elif name == "faces":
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


def unhelpful_trial(name: str, outliers: str, share: float, seed: int) -> Trial:
    X, truth = load(name)
    size = min(600, 3 * len(X) // 4)
    X, X_test, y, truth = train_test_split(X, truth, train_size=size, random_state=seed)
    return Trial(
        X, labelers.unhelpful(X, y, share, outliers=outliers, random_state=seed), X_test, truth
    )


def lazy_trial(name: str, share: float, seed: int) -> Trial:
    """446 rows to train, as in the slides, with y as a matrix of candidates."""
    X, truth = load(name)
    X, X_test, y, truth = train_test_split(
        X, truth, train_size=446, stratify=truth, random_state=seed
    )
    candidates = np.zeros((len(X), y.max() + 1), dtype=bool)
    for row, label in enumerate(labelers.lazy(X, y, share)):
        candidates[row, list(label) if isinstance(label, set) else label] = True
    return Trial(X, candidates, X_test, truth)


def partial_trial(name: str, seed: int) -> Trial:
    X, X_test, y, _, _, truth = train_test_split(
        *load_partial(name), train_size=0.8, random_state=seed
    )
    scaler = StandardScaler().fit(X)
    return Trial(scaler.transform(X), y, scaler.transform(X_test), truth)


def parse_parts(parser: argparse.ArgumentParser, parts: Collection[str]) -> argparse.Namespace:
    parser.add_argument("parts", nargs="*", default=list(parts), help="all of them by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown parts {sorted(unknown)}; choose among {list(parts)}")
    return arguments
