"""Simulated labellers, which hide or blur true labels so that a pipeline can be tested.

All three take the features, the true classes and how many rows to label exactly, and return a
`y` that `GAMEClassifier` takes. Syed and Taskar name the unhelpful and the lazy labeller without
defining them, so the rules here are this library's own.
"""

from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.metrics import euclidean_distances

from scantly._game.neighbors import nearest_neighbors
from scantly._labels.classes import read_true_classes
from scantly._support import validation
from scantly._support.runtime import Job, thread_count

__all__ = ["lazy", "random", "unhelpful"]


def random(
    X: Any, y: Any, labeled: int | float, *, unlabeled: Any = -1, random_state: Any = None
) -> NDArray:
    """Label rows at random, as most semi-supervised methods assume.

    Parameters
    ----------
    X : array-like of shape (n_rows, ...)
        Only its length is used.
    y : array-like of shape (n_rows,)
        The true classes.
    labeled : int or float
        The number of rows to label, or their share. Every class gets at least one.
    unlabeled : int, str or None, default=-1
        The value for the other rows.
    random_state : int, Generator, RandomState or None, default=None

    Returns
    -------
    y : ndarray of shape (n_rows,)

    Examples
    --------
    >>> from scantly import labelers
    >>> y = labelers.random([[0], [1], [2], [3]], [0, 0, 1, 1], 2)
    >>> sorted(y.tolist())
    [-1, -1, 0, 1]
    """
    classes, codes = read_true_classes(y, X.shape[0] if hasattr(X, "shape") else len(X), "y")
    order = _shuffled(len(codes), random_state)
    return _reveal(classes, codes, order, labeled, unlabeled)


def unhelpful(
    X: Any,
    y: Any,
    labeled: int | float,
    *,
    outliers: str = "far",
    n_neighbors: int = 10,
    unlabeled: Any = -1,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> NDArray:
    """Label the outliers first.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_features)
    y : array-like of shape (n_rows,)
        The true classes.
    labeled : int or float
        The number of rows to label, or their share. Every class gets at least one.
    outliers : {"far", "disagree"}, default="far"
        "far" ranks rows by the mean distance to their neighbours. "disagree" ranks them by the
        share of their neighbours in another class.
    n_neighbors : int, default=10
    unlabeled : int, str or None, default=-1
        The value for the other rows.
    n_jobs : int, optional
        The number of threads. None means every usable core.
    random_state : int, Generator, RandomState or None, default=0
        Breaks ties, of which "disagree" has many.

    Returns
    -------
    y : ndarray of shape (n_rows,)
    """
    validation.check_choice("outliers", outliers, ("far", "disagree"))
    n_neighbors = validation.check_count("n_neighbors", n_neighbors)
    X = validation.as_matrix(X)
    classes, codes = read_true_classes(y, X.shape[0], "y")
    if len(codes) < 2:
        raise ValueError("X has only one row, so it has no outliers.")
    neighbors, distances = nearest_neighbors(X, n_neighbors, Job(thread_count(n_jobs)))
    strangeness = np.sqrt(distances) if outliers == "far" else codes[neighbors] != codes[:, None]
    ties = _shuffled(len(codes), random_state)
    return _reveal(
        classes, codes, np.lexsort([ties, -strangeness.mean(axis=1)]), labeled, unlabeled
    )


def lazy(X: Any, y: Any, labeled: int | float = 0.5) -> NDArray:
    """Label the easy rows, and give each row near a border two candidates.

    A row's margin is its distance to the nearest centroid of another class, less that to its own
    class's. The rows with the smallest margins get that other class as a second candidate.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_features)
    y : array-like of shape (n_rows,)
        The true classes.
    labeled : int or float, default=0.5
        The number of rows to label exactly, or their share.

    Returns
    -------
    y : ndarray of shape (n_rows,) and dtype object
        A class, or a set of two classes, for each row.

    Examples
    --------
    >>> from scantly import labelers
    >>> labelers.lazy([[0], [4], [6], [10]], [0, 0, 1, 1]).tolist()
    [0, {0, 1}, {0, 1}, 1]
    """
    X = validation.as_matrix(X, dtype=np.float64)
    classes, codes = read_true_classes(y, X.shape[0], "y")
    if len(classes) < 2:
        raise ValueError("y has only one class, so no row lies near a border.")
    rows = np.arange(len(codes))
    shares = sp.csr_matrix((1 / np.bincount(codes)[codes], (codes, rows)))
    distances = euclidean_distances(X, shares @ X)
    own = distances[rows, codes]
    distances[rows, codes] = np.inf
    rivals = distances.argmin(axis=1)
    order = np.argsort(own - distances[rows, rivals], kind="stable")
    names = classes.astype(object)
    labels = names[codes]
    for row in order[_count(labeled, len(rows)) :]:
        labels[row] = {names[codes[row]], names[rivals[row]]}
    return labels


def _shuffled(n_rows: int, random_state: Any) -> NDArray:
    return np.random.default_rng(validation.draw_seed(random_state)).permutation(n_rows)


def _count(labeled: int | float, n_rows: int) -> int:
    if not isinstance(labeled, Integral):
        return round(n_rows * validation.check_number("labeled", labeled, at_least=0, at_most=1))
    if validation.check_count("labeled", labeled, at_least=0) > n_rows:
        raise ValueError(f"labeled is {labeled}, but there are only {n_rows} rows.")
    return int(labeled)


def _reveal(
    classes: NDArray, codes: NDArray, order: NDArray, labeled: int | float, unlabeled: Any
) -> NDArray:
    """Keep each class's first row in `order`, then the earliest of the others."""
    count = _count(labeled, len(codes))
    if count < len(classes):
        raise ValueError(
            f"labeled={labeled!r} is {count} rows, too few for one in each of {len(classes)} "
            "classes. An integer is a number of rows, and a float a share."
        )
    if unlabeled is not None and {unlabeled, str(unlabeled)} & set(classes.tolist()):
        raise ValueError(f"{unlabeled!r} is one of the classes, so pass unlabeled=None.")
    later = np.ones(len(order), dtype=bool)
    later[np.unique(codes[order], return_index=True)[1]] = False
    numeric = classes.dtype.kind in "iuf" and isinstance(unlabeled, Integral)
    labels = classes.astype((float if classes.dtype.kind == "f" else int) if numeric else object)
    labels = labels[codes]
    labels[order[later][count - len(classes) :]] = unlabeled
    return labels
