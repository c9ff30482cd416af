"""Tests whether the labelled rows look like a random sample of the graph."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

N_PERMUTATIONS = 200


def clustering_score(
    graph: Any, labelled: NDArray, strata: NDArray, random: np.random.Generator
) -> float:
    """By how many standard deviations the links between labelled rows exceed chance.

    Chance is a random choice of as many rows in each stratum. With the classes as strata, equal
    numbers of labels for unequal classes do not count as a biased choice.
    """
    links = sp.triu(graph, k=1, format="coo")
    # One bit for each permutation, so that a byte tests eight of them against a link at once.
    marks = np.empty((N_PERMUTATIONS // 8, len(labelled)), dtype=np.uint8)
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        for byte in marks:
            shuffled = random.permuted(np.tile(labelled[rows], (8, 1)), axis=1)
            byte[rows] = np.packbits(shuffled, axis=0)[0]
    both = (byte[links.row] & byte[links.col] for byte in marks)
    counts = [np.count_nonzero(bits & (1 << bit)) for bits in both for bit in range(8)]
    observed = np.count_nonzero(labelled[links.row] & labelled[links.col])
    return float((observed - np.mean(counts)) / max(1.0, float(np.std(counts))))
