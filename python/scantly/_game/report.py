"""What `GAMEClassifierCV` says about itself."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._game.calibration import fit_temperature
from scantly._game.choice import choose
from scantly._game.fits import lone_rows
from scantly._game.problem import Problem
from scantly._game.randomness import BIASED, verdict
from scantly._labels.classes import informative
from scantly._support.intervals import caution, mean_interval

_PARTS = 5
NOTABLE = 0.05
"""The share of the labelled rows that is worth a caution."""
UNTESTED = (
    "No labelled row could be held out, so the model's accuracy is unknown and its "
    "probabilities are not calibrated."
)
_EXACT = "Every row has one label, so the supervised fit is all that is needed."


def report_on(
    problem: Problem, folds: list[NDArray], scores: dict[str, NDArray], clustering: float | None
) -> dict[str, Any]:
    """Choose a fit and its temperature from the held-out scores, and judge the result."""
    candidates = problem.labels.candidates
    rows = np.concatenate([np.empty(0, dtype=int), *folds])
    hits = {name: candidates[rows, own.argmax(axis=1)] for name, own in scores.items()}
    counts = count_rows(candidates, informative(candidates))

    def choose_by(hits: dict[str, NDArray]) -> tuple[str, str]:
        if counts["labeled"] == len(candidates):
            return "supervised", _EXACT
        return choose(hits, clustering, candidates.shape[1], counts["ambiguous"] > 0)

    chosen, reason = choose_by(hits)
    temperature = 1.0
    if scores:
        weights = problem.regularizer.row_weights[rows]
        temperature = fit_temperature(scores[chosen], candidates[rows], weights)
    lone = lone_rows(candidates) & (candidates.sum(axis=1) == 1)
    lone[rows] = False
    right = _unbiased_hits(hits, rows, choose_by)
    return {
        "chosen": chosen,
        "reason": reason,
        **_judge(right, int(lone.sum()), clustering, counts["ambiguous"] > 0),
        "held_out_rows": len(rows),
        "tried": {name: float(own.mean()) for name, own in hits.items()},
        "temperature": temperature,
        **verdict(clustering),
        "rows": counts,
    }


def _unbiased_hits(
    hits: dict[str, NDArray], rows: NDArray, choose_by: Callable[..., tuple[str, str]]
) -> NDArray:
    """Each distinct row's hit under the fit that is chosen without it and its part of the rows."""
    _, places = np.unique(rows, return_inverse=True)
    parts = places % _PARTS
    right = np.zeros(len(rows))
    for part in np.unique(parts):
        inside = parts == part
        others = {name: own[~inside] for name, own in hits.items()} if not inside.all() else {}
        right[inside] = hits[choose_by(others)[0]][inside]
    return np.bincount(places, right) / np.bincount(places)


def _judge(
    right: NDArray, n_lone: int, clustering: float | None, ambiguous: bool
) -> dict[str, Any]:
    """The accuracy, its interval and any caution. A class's only row counts as a miss."""
    if not len(right):
        return {"held_out_accuracy": None, "intervals": {}, "caution": UNTESTED}
    right = np.append(right, np.zeros(n_lone))
    interval = mean_interval(right)
    return {
        "held_out_accuracy": float(right.mean()),
        "intervals": {"held_out_accuracy": interval},
        "caution": cautions(len(right), interval, clustering, ambiguous, n_lone, len(right)),
    }


def cautions(
    n_held: int, interval: Any, clustering: float | None, ambiguous: bool, n_lone: int, n_rows: int
) -> str | None:
    """Why a held-out accuracy may mislead. `n_lone` of `n_rows` labelled rows counted as misses."""
    doubts = [caution(n_held, interval)]
    if clustering is not None and clustering > BIASED:
        doubts.append("The labelled rows cluster, so the other rows may well fare worse.")
    if ambiguous:
        doubts.append("Any candidate counts as right, so the true accuracy is lower.")
    if n_lone > NOTABLE * n_rows:
        doubts.append(
            f"The only labelled row of a class counts as a miss, and there are {n_lone:,} of those."
        )
    return " ".join(filter(None, doubts)) or None


def count_rows(candidates: NDArray, labelled: NDArray) -> dict[str, int]:
    sizes = candidates[labelled].sum(axis=1)
    exact = int((sizes == 1).sum())
    return {"labeled": exact, "ambiguous": len(sizes) - exact, "unlabeled": int((~labelled).sum())}
