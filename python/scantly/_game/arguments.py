"""The arguments of the two GAME estimators, whose docstrings describe them."""

from typing import Any

from scantly._support.arguments import with_arguments


@with_arguments
class SharedArguments:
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
    n_jobs: int | None = None
    verbose: bool = False
    random_state: Any = 0


@with_arguments
class GAMEArguments(SharedArguments):
    graph_weight: float = 1000.0
    n_refits: int = 0
    warm_start: bool = False


@with_arguments
class GAMECVArguments(SharedArguments):
    cv: Any = 3
