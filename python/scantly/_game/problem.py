"""Turns the arguments of `fit` into a problem for the solver."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._game.features import KernelMap, kernel_features
from scantly._game.graph import nearby_order, neighbor_graph, no_graph, read_graph
from scantly._game.regularizer import (
    Regularizer,
    prior_over,
    read_expectations,
    read_prior,
    uniform_over,
)
from scantly._game.solving import Solver
from scantly._labels.classes import Labels, check_learnable, read_labels
from scantly._support.arguments import CommonArguments, with_arguments
from scantly._support.memory import require_memory
from scantly._support.runtime import Job
from scantly._support.validation import (
    LARGEST_VALUE,
    Matrix,
    check_choice,
    check_count,
    check_features,
    check_flag,
    check_number,
    check_weights,
    draw_seed,
)

# From here on, the solver's tables outgrow the cache.
_ROWS_TO_ORDER = 50_000


@with_arguments
class GAMEArguments(CommonArguments):
    C: float = 10.0
    n_neighbors: int = 10
    smoothing: float = 0.1
    class_prior: Any = None
    expectation_targets: Any = None
    expectation_weight: float = 100.0
    kernel: str = "rbf"
    bandwidth: float | str = "auto"
    n_components: int = 500
    fit_intercept: bool = True
    tol: float = 1e-3
    max_iter: int = 2000
    unlabeled: Any = -1


class Problem(NamedTuple):
    """Rows of weight zero are in `X` and `all_labels` alone."""

    X: Matrix
    all_labels: Labels
    kept: NDArray
    """The other rows, in the order that the solver has them."""
    labels: Labels
    features: Matrix
    kernel_map: KernelMap | None
    regularizer: Regularizer
    solver: Solver
    solver_bytes: int


def check_weight(name: str, value: Any) -> float:
    return check_number(name, value, at_least=0, at_most=LARGEST_VALUE)


def prepare(
    model: GAMEArguments,
    given: tuple[Any, Any, Any, Any, Any],
    graph_weight: float,
    job: Job,
    *,
    idle_graph: bool = True,
    prior: Any = None,
) -> Problem:
    """Check the model's settings and the `given` arguments of fit; build the graph and features.

    When every label is exact, the graph only shifts the objective. `idle_graph` keeps it even so.
    """
    original, y, sample_weight, graph, expectation_features = given
    random = np.random.default_rng(draw_seed(model.random_state))
    solver = Solver(
        C=check_number("C", model.C, above=0, at_most=LARGEST_VALUE),
        fit_intercept=check_flag("fit_intercept", model.fit_intercept),
        tol=check_number("tol", model.tol, at_least=0),
        max_iter=check_count("max_iter", model.max_iter),
        seed=int(random.integers(2**63)),
    )
    check_choice("kernel", model.kernel, ("rbf", "linear"))
    n_neighbors = check_count("n_neighbors", model.n_neighbors)
    n_components = check_count("n_components", model.n_components)
    smoothing = check_weight("smoothing", model.smoothing)
    expectation_weight = check_weight("expectation_weight", model.expectation_weight)
    bandwidth = _read_bandwidth(model.bandwidth)

    X = check_features(model, original, reset=True)
    n_rows = X.shape[0]
    all_labels = read_labels(y, n_rows, model.unlabeled)
    weights = check_weights(sample_weight, n_rows)
    kept = np.flatnonzero(weights)
    whole = len(kept) == n_rows
    rows, labels = (X, all_labels) if whole else (X[kept], all_labels.take(kept))
    expecting = model.class_prior is not None or model.expectation_targets is not None
    check_learnable(labels, model.unlabeled, has_expectations=expecting or prior is not None)
    prior = None if prior is None else read_prior(prior, n_rows, labels.classes)
    known, targets = read_expectations(
        model.class_prior, expectation_features, model.expectation_targets, labels.classes, n_rows
    )
    n_landmarks = min(n_components, len(kept)) if model.kernel == "rbf" else 0
    solver_bytes = _require_room(rows, len(labels.classes), n_landmarks)

    if graph is not None:
        graph = read_graph(graph, original, n_rows)
        graph = graph if whole else graph[kept][:, kept]
    if not graph_weight or (not idle_graph and labels.candidates.sum() == len(kept)):
        graph = no_graph(len(kept))
    elif graph is None:
        graph = neighbor_graph(rows, n_neighbors, job.part(0.0, 0.8))
    if len(kept) >= _ROWS_TO_ORDER and graph.count_nonzero():
        order = nearby_order(graph)
        kept, rows, labels = kept[order], rows[order], labels.take(order)
        graph = graph[order][:, order].sorted_indices()
    features, kernel_map = rows, None
    if n_landmarks:
        features, kernel_map = kernel_features(
            rows, weights[kept], n_landmarks, bandwidth, random, job.part(0.8, 1.0)
        )
    candidates = labels.candidates
    regularizer = Regularizer(
        prior=uniform_over(candidates) if prior is None else prior_over(candidates, prior[kept]),
        row_weights=weights[kept],
        graph=graph,
        graph_weight=graph_weight,
        expectation_features=known[kept],
        expectation_targets=targets,
        expectation_weight=expectation_weight,
        smoothing=smoothing,
    )
    return Problem(
        X, all_labels, kept, labels, features, kernel_map, regularizer, solver, solver_bytes
    )


def _read_bandwidth(bandwidth: Any) -> float | None:
    if not isinstance(bandwidth, str):
        return check_number("bandwidth", bandwidth, above=1e-280)
    if bandwidth != "auto":
        raise ValueError(f"bandwidth must be 'auto' or a positive number, not {bandwidth!r}.")
    return None


def _require_room(X: Matrix, n_classes: int, n_landmarks: int) -> int:
    """Refuse a fit that is too large, and return the bytes that one run of the solver takes."""
    n_rows, n_columns = X.shape
    # The solver pads the classes to whole vectors, and keeps about 20 tables of that width.
    padded = 2 ** (n_classes - 1).bit_length() if n_classes <= 16 else -(-n_classes // 16) * 16
    solving = 160 * n_rows * padded + 32 * n_classes * (n_landmarks or n_columns)
    mapping = 0
    if n_landmarks:
        landmarks = 32 * n_columns if sp.issparse(X) else 24 * n_landmarks * n_columns
        mapping = 4 * n_rows * n_landmarks + 12 * n_landmarks**2 + landmarks
    require_memory(
        solving + mapping,
        f"GAME on {n_rows:,} rows, {n_columns:,} columns and {n_classes:,} classes",
        "Use fewer unlabelled rows or columns" + (", or lower n_components." if mapping else "."),
    )
    return solving
