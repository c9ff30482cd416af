"""Tests whether the labelled rows look like a random sample of the graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import classes
from scantly._support.runtime import Job

BIASED = 3.0
"""The clustering score beyond which the labelled rows do not look randomly chosen."""


def clustering_score(graph: Any, labelled: NDArray, strata: NDArray, seed: int) -> float | None:
    """By how many standard deviations the links between labelled rows exceed chance.

    Chance is a random choice of as many rows in each stratum. With the classes as strata, equal
    numbers of labels for unequal classes do not count as a biased choice.
    """
    if labelled.all() or not labelled.any():
        return None
    return classes.clustering_score(graph, labelled, strata.astype(np.int64), seed, Job(1))


def verdict(score: float | None) -> dict[str, Any]:
    """The test's part of a report."""
    random = None if score is None else abs(score) <= BIASED
    return {"labels_look_random": random, "clustering_score": score}
