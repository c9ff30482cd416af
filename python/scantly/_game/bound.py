"""Syed and Taskar's bound on the expected loss of any classifier."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp
from sklearn.exceptions import ConvergenceWarning

from scantly._core import game
from scantly._game.graph import neighbor_graph, no_graph, read_graph
from scantly._game.problem import check_weight
from scantly._game.regularizer import Regularizer, read_expectations, uniform_over
from scantly._labels.classes import read_labels, read_true_classes
from scantly._labels.tags import positions
from scantly._support.runtime import Job, thread_count
from scantly._support.validation import as_matrix, check_count, check_number


class Bound(NamedTuple):
    """The result of `game_bound`, which describes the fields."""

    worst_case_loss: float
    sampling_term: float
    least_penalty: float
    true_penalty: float | None
    upper_bound: float | None
    lower_bound_gap: float | None
    label_distributions: NDArray


def game_bound(
    scores: Any,
    y: Any,
    *,
    y_true: Any = None,
    X: Any = None,
    graph: Any = None,
    graph_weight: float = 1000.0,
    n_neighbors: int = 10,
    smoothing: float = 0.1,
    class_prior: Any = None,
    expectation_features: Any = None,
    expectation_targets: Any = None,
    expectation_weight: float = 100.0,
    delta: float = 0.05,
    tol: float = 1e-4,
    max_iter: int = 2000,
    unlabeled: Any = -1,
    n_jobs: int | None = None,
) -> Bound:
    """Bound a classifier's log loss by its worst case over the labels that are still possible.

    With a label regulariser R, true labels y and n training rows, with probability 1 − δ::

        expected loss ≤ max over q of [loss(q) − R(q)]  +  R(y)  +  O(√(log(1/δ) / n))

    The first and last terms need only what the labeller revealed. **The second needs the true
    labels**, and so do the sum and the lower bound's gap; without `y_true` they are None. The
    first term alone is not a bound, and it is negative when every labelling is costly.

    Parameters
    ----------
    scores : array-like of shape (n_rows, n_classes), or (n_rows,) for two classes
        Any classifier's logits or log-probabilities, in the order of the sorted classes; or the
        log-odds of the second class.
    y : array-like of shape (n_rows,) or (n_rows, n_classes)
        The revealed labels, in any form that `GAMEClassifier.fit` takes.
    y_true : array-like of shape (n_rows,), optional
        The true classes, as known in a simulation.
    X : array-like or sparse matrix of shape (n_rows, n_features), optional
        Features from which to build the graph, as `GAMEClassifier` does.
    graph : sparse matrix of shape (n_rows, n_rows) or callable, optional
        A supplied graph, or a function from X to one. With neither this nor X, R has no graph.
    graph_weight, n_neighbors, smoothing, class_prior, expectation_features, \
expectation_targets, expectation_weight, unlabeled, n_jobs
        As in `GAMEClassifier`, with the same defaults. A graph_weight near 1 gives a far tighter
        bound than the default, which suits training.
    delta : float, default=0.05
        δ, the probability that the bound may fail.
    tol : float, default=1e-4
        The largest error in each optimised term. Errors fall on the side that keeps the bound.
    max_iter : int, default=2000
        The most passes over the rows for each optimised term.

    Returns
    -------
    bound : named tuple
        worst_case_loss : float
            The first term. It is large when R is ambiguous.
        sampling_term : float
            √(log(1/δ) / n). This is the third term's rate only: its constant depends on the family
            of models and is taken as 1.
        least_penalty : float
            The minimum of R over distributions, which is at most that over hard labellings.
        true_penalty : float or None
            R(y), the second term. It is large when R misleads, and infinite if a true class is
            not among its row's candidates.
        upper_bound : float or None
            The sum of the three terms. The first two alone bound the true loss on these rows.
        lower_bound_gap : float or None
            R(y) − min R, by which the matching lower bound falls short.
        label_distributions : ndarray of shape (n_rows, n_classes)
            The worst-case q.

    Examples
    --------
    >>> from scantly import game_bound
    >>> bound = game_bound([-2.0, 2.0, 2.0], ["a", "b", None], smoothing=0)
    >>> round(bound.worst_case_loss, 2), bound.upper_bound
    (0.79, None)
    """
    scores = _read_scores(scores)
    n_rows = len(scores)
    job = Job(thread_count(n_jobs))
    labels = read_labels(y, n_rows, unlabeled)
    if scores.shape[1] != len(labels.classes) or len(labels.classes) < 2:
        raise ValueError(
            f"scores are for {scores.shape[1]} classes, but y has {len(labels.classes)}, and at "
            "least two are needed. To include classes that y never names, pass it as a matrix."
        )
    delta = check_number("delta", delta, above=0, below=1)
    tol = check_number("tol", tol, at_least=0)
    max_iter = check_count("max_iter", max_iter)
    features, targets = read_expectations(
        class_prior, expectation_features, expectation_targets, labels.classes, n_rows
    )
    regularizer = Regularizer(
        prior=uniform_over(labels.candidates),
        row_weights=np.ones(n_rows),
        graph=_graph_for(X, graph, check_count("n_neighbors", n_neighbors), n_rows, job),
        graph_weight=check_weight("graph_weight", graph_weight),
        expectation_features=features,
        expectation_targets=targets,
        expectation_weight=check_weight("expectation_weight", expectation_weight),
        smoothing=check_weight("smoothing", smoothing),
    )
    truth = None if y_true is None else _positions(y_true, labels.classes, n_rows)

    log_probabilities = scores - logsumexp(scores, axis=1, keepdims=True)
    loss, gain = (
        game.worst_case(values, regularizer, job, gap=tol, max_epochs=max_iter)
        for values in (log_probabilities, np.zeros_like(scores))
    )
    if max(loss.gap, gain.gap) > tol:
        warnings.warn(
            f"After max_iter={max_iter} passes the bound holds, but may be loose by "
            f"{max(loss.gap, gain.gap):.3g}. Raise max_iter, tol or smoothing.",
            ConvergenceWarning,
            stacklevel=2,
        )
    worst = loss.value + loss.gap
    least = max(0.0, -gain.value - gain.gap)
    sampling = math.sqrt(-math.log(delta) / n_rows)
    if truth is None:
        return Bound(worst, sampling, least, None, None, None, loss.labels)
    penalty = _penalty(regularizer, truth)
    upper = worst + penalty + sampling
    return Bound(worst, sampling, least, penalty, upper, penalty - least, loss.labels)


def _read_scores(scores: Any) -> NDArray:
    scores = np.asarray(scores)
    if scores.ndim == 1:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    return as_matrix(scores, "scores", np.float64)


def _graph_for(X: Any, graph: Any, n_neighbors: int, n_rows: int, job: Job) -> Any:
    if graph is not None:
        return read_graph(graph, X, n_rows)
    if X is None:
        return no_graph(n_rows)
    X = as_matrix(X)
    if X.shape[0] != n_rows:
        raise ValueError(f"X has {X.shape[0]} rows, but scores has {n_rows}.")
    return neighbor_graph(X, n_neighbors, job)


def _positions(y_true: Any, classes: NDArray, n_rows: int) -> NDArray:
    true_classes, codes = read_true_classes(y_true, n_rows, "y_true")
    if (places := positions(true_classes, classes)).min() < 0:
        name = true_classes.tolist()[places.argmin()]
        raise ValueError(f"y_true holds {name!r}, which is not among {classes.tolist()}.")
    return places[codes]


def _penalty(regularizer: Regularizer, truth: NDArray) -> float:
    """R for one class a row."""
    n_rows, n_classes = regularizer.prior.shape
    chances = regularizer.prior[np.arange(n_rows), truth]
    if not chances.all():
        return math.inf
    links = regularizer.graph.tocoo()
    cut = links.data[truth[links.row] != truth[links.col]].sum()
    means = np.zeros((n_classes, regularizer.expectation_features.shape[1]))
    np.add.at(means, truth, regularizer.expectation_features / n_rows)
    return float(
        regularizer.graph_weight * cut / n_rows
        + regularizer.expectation_weight * np.nansum((means - regularizer.expectation_targets) ** 2)
        - regularizer.smoothing * np.log(chances).mean()
    )
