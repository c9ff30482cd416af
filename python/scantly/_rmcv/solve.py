"""Finds the plain model W₀, from rows or from moments, and enriches it."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from scantly._core import rmcv
from scantly._rmcv.costs import Shape, choose_solver, expected_epochs
from scantly._rmcv.moments import Moments, smallest_value
from scantly._rmcv.noise import Noise
from scantly._support.memory import require_memory
from scantly._support.ridge import Sums, Targets
from scantly._support.runtime import Job
from scantly._support.validation import Matrix


@dataclass(frozen=True)
class Settings:
    noise: Noise
    fit_intercept: bool
    solver: str
    tol: float
    max_iter: int
    seed: int


@dataclass(frozen=True)
class Solution:
    weights: NDArray
    """(features, tags)."""
    intercept: NDArray
    solver: str
    tag_moments: Callable[[], tuple[NDArray, NDArray]]
    """Computes S and M, which only enrichment needs."""
    n_iter: int = 1
    sums: Sums | None = None
    """Those of all the features, if the solver needed them."""

    def enriched(self, enrichment: NDArray, job: Job) -> "Solution":
        weights = rmcv.apply_enrichment(self.weights, enrichment, job)
        intercept = rmcv.apply_enrichment(self.intercept[None], enrichment, job)[0]
        return replace(self, weights=weights, intercept=intercept)


def require_room_to_enrich(n_features: int, n_tags: int) -> None:
    require_memory(
        8 * n_tags * (10 * n_tags + 2 * n_features),
        f"Enriching {n_tags:,} tags over {n_features:,} features",
        "Use Tagger, which builds a tag tree, or MCF, which needs no tags × tags matrix.",
    )


def solve_moments(moments: Moments, settings: Settings, job: Job) -> Solution:
    if settings.solver not in ("auto", "primal"):
        raise ValueError(
            f"solver={settings.solver!r} needs the rows themselves. Use 'auto' or 'primal' with "
            "partial_fit and fit_moments."
        )
    settings.noise.check_sign(moments._smallest)
    sums = moments._sums()
    size = moments.n_features_in_
    require_memory(
        8 * size * (size + 5 * len(moments.classes_)),
        f"Solving the moments of {size:,} features",
        "Use fewer features, or fit on the rows themselves with solver='coordinate'.",
    )
    squares = sums.gram.diagonal().copy()
    variance = settings.noise.variance(sums.feature_sums, squares, sums.total_weight)
    model = rmcv.primal_solve(sums, variance, settings.fit_intercept, settings.tol, job)
    return Solution(
        model.weights,
        model.intercept,
        "primal",
        lambda: (moments._cooccurrence, rmcv.explained_by_moments(sums, model, job)),
    )


def solve_rows(X: Matrix, Y: Matrix, weights: NDArray, settings: Settings, job: Job) -> Solution:
    if settings.noise.kind == "poisson":
        settings.noise.check_sign(smallest_value(X))
    n_features = X.shape[1]
    n_tags = Y.shape[1]
    require_memory(
        8 * n_features * (n_tags + 6),
        f"A model of {n_features:,} features and {n_tags:,} tags",
        "Use fewer features, or Tagger, whose tag tree keeps only the large weights.",
    )
    sums, squares = rmcv.column_sums(X, weights, job)
    variance = settings.noise.variance(sums, squares, float(weights.sum()))
    used = squares > 0
    # Dropping unused features copies X, so it waits until that shrinks the system much.
    kept = np.flatnonzero(used) if 0 < used.mean() < 0.8 else np.arange(n_features)
    solver = choose_solver(
        settings.solver,
        replace(Shape.of(X, n_tags), n_features=len(kept)),
        variance[used] > 0,
        expected_epochs(squares, variance, int(np.count_nonzero(weights)), settings.tol),
        settings.max_iter,
        job.threads,
    )
    quiet = Job(job.threads)
    targets = Targets(Y, weights, variance, settings.fit_intercept)
    n_iter, moments = 1, None
    drops = solver == "primal" and len(kept) < n_features
    if solver == "primal":
        if drops:
            X = X[:, kept] if sp.issparse(X) else X.take(kept, axis=1)
        moments = Sums.of(X, Y, weights, job)
        model = rmcv.primal_solve(moments, variance[kept], targets.fit_intercept, settings.tol, job)
    elif solver == "dual":
        model = rmcv.dual_solve(X, targets, settings.tol, leverage=False, job=job)
    else:
        model = rmcv.coordinate_solve(
            X, targets, job, tol=settings.tol, max_epochs=settings.max_iter, seed=settings.seed
        )
        n_iter = max(model.epochs, 1)
        if not (residual := model.residual) <= settings.tol:
            warnings.warn(
                f"Coordinate descent stopped after max_iter={settings.max_iter} epochs with a "
                f"relative residual of {residual:.2g}, above tol={settings.tol:g}. Raise max_iter "
                "or the noise, or use solver='primal' or 'dual'.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def tag_moments() -> tuple[NDArray, NDArray]:
        cooccurrence = rmcv.gram(Y, weights, quiet)
        if moments:
            return cooccurrence, rmcv.explained_by_moments(moments, model, quiet)
        return cooccurrence, rmcv.explained_by_rows(X, Y, weights, model, quiet)

    if not drops:
        return Solution(model.weights, model.intercept, solver, tag_moments, n_iter, moments)
    coefficients = np.zeros((n_features, n_tags))
    coefficients[kept] = model.weights
    return Solution(coefficients, model.intercept, solver, tag_moments)
