"""Finds a classifier's best settings, on trials that are not reported."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from contenders.classes import Peer
from data.trials import Trial


def best_settings(peer: Peer, trials: Sequence[Trial]) -> dict[str, Any]:
    """By the true error: over the whole grid, or one setting at a time until none helps."""

    @cache
    def error(values: tuple[Any, ...]) -> float:
        settings = dict(zip(peer.grid, values, strict=True))
        return np.mean([np.mean(peer.predict(own, **settings) != own.truth) for own in trials])

    axes = list(peer.grid.values())
    best = min(product(*axes), key=error) if peer.exhaustive else tuple(axis[0] for axis in axes)
    last = None
    while best != last:
        last = best
        for at, axis in enumerate(axes):
            best = min([best, *((*best[:at], value, *best[at + 1 :]) for value in axis)], key=error)
    return dict(zip(peer.grid, best, strict=True))
