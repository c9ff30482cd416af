"""Tests whether the labelled rows look like a random sample of the graph."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import classes
from scantly._support.runtime import Job, caller_level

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


def warn_if_biased(report: dict[str, Any], consequence: str = "") -> None:
    if report["labels_look_random"] is False:
        warnings.warn(
            "The labelled rows do not look randomly chosen (clustering score "
            f"{report['clustering_score']:.1f}), so held-out accuracy may not hold for the other "
            f"rows. {consequence}Labelling some rows at random would help most.",
            stacklevel=caller_level(),
        )
