"""Chooses how rows are compared, one choice at a time, by the labelled head's held-out scores."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._classifier.combining import fit_mixture
from scantly._classifier.examples import Examples
from scantly._classifier.features import Features, Setting, kernel_of
from scantly._classifier.labelled import SHARPNESS, fit_labelled
from scantly._support.runtime import Job

_MOST_ROWS = 1500
_ROUNDS = 5
_PARTS = 5
# A change must lower the loss by this many standard errors.
_CLEAR = 1.0


class Trial(NamedTuple):
    losses: NDArray
    hits: NDArray


class Search(NamedTuple):
    setting: Setting
    optimism: float
    """How much of the held-out accuracy comes from having chosen on the same rows."""


def search(
    features: Features,
    changes: Sequence[list[dict[str, Any]]],
    examples: Examples,
    judges: NDArray,
    named: NDArray,
    units: NDArray,
    job: Job,
) -> Search:
    """`judges` marks the labelled examples whose held-out scores count."""
    # The examples' order is random.
    rows = np.arange(min(examples.n_labelled, _MOST_ROWS))
    judges = judges[rows]
    if judges.sum() < 2 * _PARTS:
        return Search(features.first(), 0.0)
    candidates, weights = examples.labels[rows][judges], examples.weights[rows][judges]
    tried: dict[Setting, Trial] = {}

    @cache
    def trial(setting: Setting) -> Trial:
        step = job.part(*[len(tried) / (1 + sum(map(len, changes)))] * 2)
        kernel = kernel_of(features.parts(setting), setting.sharpness)
        names = named if setting.use_names else named[:0]
        fit = fit_labelled(kernel, examples, rows, names, units, setting.alpha, step, _ROUNDS)
        scores = fit.held_out[None, judges] * (SHARPNESS / 3)
        mixture = fit_mixture(scores, candidates, weights, np.array([3.0]))
        hits = candidates[np.arange(len(candidates)), scores[0].argmax(axis=1)]
        tried[setting] = Trial(mixture.losses(scores, candidates), hits)
        return tried[setting]

    chosen = _choose(features.first(), changes, trial, weights)
    # The same choice is made again without each part of the rows, among the settings tried.
    parts, fair = np.arange(len(weights)) % _PARTS, trial(chosen).hits.copy()
    for part in range(_PARTS):
        others = weights * (parts != part)
        without = _best(features.first(), list(tried), trial, others)
        fair[parts == part] = trial(without).hits[parts == part]
    optimism = np.average(trial(chosen).hits.astype(float) - fair, weights=weights)
    return Search(chosen, max(0.0, float(optimism)))


def _choose(
    setting: Setting,
    changes: Sequence[list[dict[str, Any]]],
    trial: Callable[[Setting], Trial],
    weights: NDArray,
) -> Setting:
    for options in changes:
        setting = _best(setting, [replace(setting, **option) for option in options], trial, weights)
    return setting


def _best(
    standing: Setting, rivals: list[Setting], trial: Callable[[Setting], Trial], weights: NDArray
) -> Setting:
    shares = weights / weights.sum()
    best = min(rivals, key=lambda rival: shares @ trial(rival).losses)
    gains = trial(standing).losses - trial(best).losses
    error = np.sqrt(shares**2 @ (gains - shares @ gains) ** 2)
    return best if shares @ gains > _CLEAR * error + 1e-6 else standing
