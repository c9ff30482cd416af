"""k-means on vectors that were first averaged over their neighbours.

The averaging pulls each text towards the dense region that it belongs to, as the first steps of
spectral clustering would, and keeps a space in which further texts can join the nearest group.
"""

import warnings

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from scantly._heads.kernel import Kernel
from scantly._support.runtime import Job

_NEIGHBOURS, _STEPS = 15, 3
_DIMENSIONS, _STARTS = 64, 8
MOST_GROUPED = 6000
"""Further texts join the groups that so many have formed."""
_MOST_COMPARED = 1000


def group(vectors: NDArray, n_groups: int, job: Job, seed: int = 0) -> NDArray:
    """Each row's group. Equal vectors can leave some groups empty."""
    if n_groups >= len(vectors):
        return np.arange(len(vectors))
    # A neighbourhood must be smaller than a group, or it would blur the groups together.
    k = int(np.clip(len(vectors) // (2 * n_groups), 1, _NEIGHBOURS))
    nearest, _ = Kernel.of([vectors], [1]).nearest(None, k, job)
    starts = np.arange(0, nearest.size + 1, k)
    links = sp.csr_matrix(
        (np.ones(nearest.size, np.float32), nearest.ravel(), starts), (len(vectors),) * 2
    )
    walk = normalize(links + links.T + sp.identity(len(vectors), np.float32), "l1")
    for _ in range(_STEPS):
        vectors = walk @ vectors
    left, sizes, _ = randomized_svd(
        vectors - vectors.mean(axis=0), _DIMENSIONS, n_iter=2, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        means = KMeans(n_groups, n_init=_STARTS, random_state=seed)
        return means.fit_predict(normalize(left * sizes))


def examples(vectors: NDArray, n: int) -> list[int]:
    """The most typical row, and then each time the one that stands best for those not yet covered.

    Near copies of the first would tell a reader, and a model, nothing more.
    """
    likeness = vectors[:_MOST_COMPARED] @ vectors[:_MOST_COMPARED].T
    covered, chosen = np.zeros(len(likeness), np.float32), list[int]()
    for _ in range(min(n, len(likeness))):
        gains = np.maximum(likeness, covered).sum(axis=1)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, likeness[chosen[-1]])
    return chosen
