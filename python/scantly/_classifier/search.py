"""Chooses how rows are compared, by the first head's held-out losses."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._classifier.features import Settings
from scantly._classifier.mixture import fit_alone
from scantly._ensemble.search import Marks, Search
from scantly._heads import class_constants as constants
from scantly._heads.kernel_head import LabelledLearner
from scantly._heads.problem import ClassProblem
from scantly._support.runtime import Job

_MOST_ROWS = 1500
_ROUNDS = 5
_PARTS = 5


def search(
    usual: Settings,
    changes: Sequence[list[dict[str, Any]]],
    problem_for: Callable[[Settings], ClassProblem],
    testable: NDArray,
    job: Job,
) -> tuple[Settings, float]:
    """The settings, and how much of their held-out accuracy is due to choosing on the same rows.

    `testable` marks the labelled examples whose held-out scores count.
    """
    # The examples' order is random.
    rows = np.arange(min(len(testable), _MOST_ROWS))
    tested = np.flatnonzero(testable[rows])
    if len(tested) < 2 * _PARTS:
        return usual, 0.0
    first = problem_for(usual)
    candidates, weights = first.candidates[tested], first.weights[tested]
    parts = np.arange(len(tested)) % _PARTS
    losses: dict[Settings, NDArray] = {}
    hits: dict[Settings, NDArray] = {}

    def loss_of(settings: Settings) -> NDArray:
        if settings not in losses:
            step = job.part(*[len(losses) / (1 + sum(map(len, changes)))] * 2)
            scores = LabelledLearner(problem_for(settings), step).solve(rows, step, _ROUNDS)[1]
            scores = scores[None, tested] * constants.LABEL_SCALE
            losses[settings] = fit_alone(scores, candidates, weights).losses(scores, candidates)
            hits[settings] = candidates[np.arange(len(tested)), scores[0].argmax(axis=1)]
        return losses[settings]

    walk = Search(usual, constants.SEARCH_MARGIN)
    walk.compare = lambda before, after: Marks(-loss_of(before), -loss_of(after), weights, parts)
    loss_of(usual)
    for options in changes:
        walk.attempt(min(options, key=lambda one: weights @ loss_of(replace(walk.settings, **one))))
    # The same choice is made again without each part of the rows, among the settings tried.
    fair = np.empty(len(tested))
    for part in range(_PARTS):
        best = min(losses, key=lambda tried: (weights * (parts != part)) @ losses[tried])
        chosen = best if walk.gains(walk.compare(usual, best), [part]) else usual
        fair[parts == part] = hits[chosen][parts == part]
    return walk.settings, max(0.0, float(np.average(hits[walk.settings] - fair, weights=weights)))
