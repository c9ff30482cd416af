"""The four fits among which `GAMEClassifierCV` chooses, and their cross-validation."""

from collections.abc import Collection, Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import check_cv

from scantly._game.problem import Problem
from scantly._game.regularizer import Regularizer, uniform_over
from scantly._game.solving import REFIT_SMOOTHING, Solution
from scantly._labels.classes import informative
from scantly._support.memory import fits
from scantly._support.runtime import Job, side_by_side
from scantly._support.validation import check_count

GRAPH_WEIGHTS = {"graph": 1000.0, "pessimistic": 10.0}
N_REFITS = 5
FITS = ("graph", "supervised", "refined", "pessimistic")
"""In order of preference, where held-out accuracy ties."""


class Fit(NamedTuple):
    name: str
    regularizer: Regularizer
    solution: Solution
    rows: NDArray
    """The rows that the solution covers."""


def run_fits(
    problem: Problem, candidates: NDArray, names: Collection[str], job: Job
) -> Iterator[Fit]:
    """The fits with these names, as if the labeller had revealed `candidates`."""
    features = problem.features
    solver = problem.solver
    rows = np.arange(len(candidates))
    regularizer = problem.regularizer._replace(prior=uniform_over(candidates))
    parts = (job.part(at / len(names), (at + 1) / len(names)) for at in range(len(names)))
    if "graph" in names or "refined" in names:
        part = next(parts)
        trusting = regularizer._replace(graph_weight=GRAPH_WEIGHTS["graph"])
        solution = solver.solve(features, trusting, part)
        if "graph" in names:
            yield Fit("graph", trusting, solution, rows)
        if "refined" in names:
            solution = solver.refit(features, trusting, solution, N_REFITS, next(parts, part))
            yield Fit("refined", trusting, solution, rows)
    if "pessimistic" in names:
        wary = regularizer._replace(graph_weight=GRAPH_WEIGHTS["pessimistic"])
        yield Fit("pessimistic", wary, solver.solve(features, wary, next(parts, job)), rows)
    if "supervised" in names:
        rows = np.flatnonzero(informative(candidates))
        part = next(parts, job)
        # With no graph and this much smoothing, the refits are close to discriminative EM.
        alone = regularizer.alone(rows)._replace(smoothing=REFIT_SMOOTHING)
        features = features if len(rows) == len(candidates) else features[rows]
        n_refits = N_REFITS if candidates[rows].sum() > len(rows) else 0
        solution = solver.solve(features, alone, part)
        solution = solver.refit(features, alone, solution, n_refits, part)
        yield Fit("supervised", alone, solution, rows)


def lone_rows(candidates: NDArray) -> NDArray:
    """Whether each row has a candidate that no other labelled row has."""
    labelled = informative(candidates)
    return labelled & candidates[:, candidates[labelled].sum(axis=0) == 1].any(axis=1)


def held_out_folds(cv: Any, problem: Problem, random: np.random.Generator) -> list[NDArray]:
    """For each fold, the labelled rows whose labels it hides."""
    candidates = problem.labels.candidates
    labelled = informative(candidates)
    if isinstance(cv, Integral | float):
        n_folds = check_count("cv", cv, at_least=2)
        # A class's only row is never hidden, as no fit could then get it right.
        rows = random.permutation(np.flatnonzero(labelled & ~lone_rows(candidates)))
        kinds = (candidates[rows].argmax(axis=1), candidates[rows].sum(axis=1))
        rows = rows[np.lexsort(kinds)]
        folds = [rows[start::n_folds] for start in range(min(n_folds, len(rows)))]
    else:
        everything = np.arange(problem.X.shape[0])
        strata = np.full(len(everything), -1)
        strata[problem.kept[labelled]] = candidates[labelled].argmax(axis=1)
        tests = (everything[test] for _, test in check_cv(cv).split(problem.X, strata))
        folds = [np.flatnonzero(np.isin(problem.kept, test) & labelled) for test in tests]
    return [fold for fold in folds if 0 < len(fold) < labelled.sum()]


def held_out_scores(
    problem: Problem, folds: list[NDArray], names: Collection[str], job: Job
) -> dict[str, NDArray]:
    """Each fit's scores for the hidden rows, fold after fold. Folds run in threads."""

    def scores_in(hidden: NDArray, job: Job) -> dict[str, NDArray]:
        revealed = problem.labels.candidates.copy()
        scores = {}
        revealed[hidden] = True
        for fit in run_fits(problem, revealed, names, job):
            if len(fit.rows) == len(revealed):
                scores[fit.name] = fit.solution.scores[hidden]
            else:
                weights = fit.solution.weights
                scores[fit.name] = problem.features[hidden] @ weights[:, :-1].T + weights[:, -1]
        return scores

    at_once = len(folds) if fits(problem.solver_bytes * len(folds)) else 1
    found = side_by_side(scores_in, folds, job, at_once)
    return {name: np.concatenate([own[name] for own in found]) for name in names if found}
