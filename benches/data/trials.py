"""The ways in which the GAME experiments hide a set's classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from data.classes import load, partial_labels
from data.classes.official import labelled_rows
from scantly import labelers

TUNING_SEEDS = range(4)
REPORTED_SEEDS = range(4, 12)


@dataclass(frozen=True, eq=False)
class Trial:
    """y holds classes, with -1 for no label, or is a boolean matrix of candidates.

    With no X_test, the test rows are the unlabelled rows of X.
    """

    name: str
    seed: int
    X: Any
    y: NDArray
    X_test: NDArray | None
    truth: NDArray


def official(name: str, seed: int) -> Trial:
    """The seed is the number of the official split."""
    (X, truth), rows = load(name), labelled_rows(name, seed)
    y = np.full(len(truth), -1)
    y[rows] = truth[rows]
    return Trial(name, seed, X, y, None, truth[y < 0])


def unhelpful(name: str, seed: int, outliers: str, share: float) -> Trial:
    X, truth = load(name)
    size = min(600, 3 * len(X) // 4)
    X, X_test, y, truth = train_test_split(X, truth, train_size=size, random_state=seed)
    y = labelers.unhelpful(X, y, share, outliers=outliers, random_state=seed)
    return Trial(name, seed, X, y, X_test, truth)


def lazy(name: str, seed: int, share: float) -> Trial:
    """446 rows to train, as in the slides."""
    X, truth = load(name)
    X, X_test, y, truth = train_test_split(
        X, truth, train_size=446, stratify=truth, random_state=seed
    )
    candidates = np.zeros((len(X), y.max() + 1), dtype=bool)
    for row, label in enumerate(labelers.lazy(X, y, share)):
        candidates[row, list(label) if isinstance(label, set) else label] = True
    return Trial(name, seed, X, candidates, X_test, truth)


def partial(name: str, seed: int, *, raw: bool = False) -> Trial:
    """Real candidate sets, with four fifths of the rows to train."""
    X, X_test, _, truth, y, _ = train_test_split(
        *load(name), partial_labels.candidates(name), train_size=0.8, random_state=seed
    )
    scaler = StandardScaler(with_mean=not raw, with_std=not raw).fit(X)
    return Trial(name, seed, scaler.transform(X), y, scaler.transform(X_test), truth)
