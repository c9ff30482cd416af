"""The features that the solver sees: X itself, or its Nyström features."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._core import game
from scantly._support.runtime import Job
from scantly._support.validation import Matrix


class KernelMap(NamedTuple):
    """Features are (kernel values at the landmarks − mean) @ whitening."""

    landmarks: Matrix
    mean: NDArray
    whitening: NDArray
    bandwidth: float

    def fold(self, coefficients: NDArray, intercept: NDArray) -> tuple[NDArray, NDArray]:
        """The same model on the raw kernel values, so that predicting needs no whitening."""
        # Not BLAS, whose rounding depends on its thread count.
        folded = np.einsum("ij,kj->ik", self.whitening, coefficients, order="C")
        return folded, intercept - np.einsum("i,ik->k", self.mean, folded)


def kernel_features(
    X: Matrix,
    row_weights: NDArray,
    n_components: int,
    bandwidth: float | None,
    random: np.random.Generator,
    job: Job,
) -> tuple[NDArray, KernelMap]:
    rows = np.sort(random.choice(X.shape[0], min(n_components, X.shape[0]), replace=False))
    # NumPy asks for huge pages, which make the solver's random visits to the rows cheaper.
    features = np.empty((X.shape[0], len(rows)), dtype=np.float32)
    found = game.nystrom(X, row_weights, rows.tolist(), bandwidth, features, job)
    return features, KernelMap(X[rows].astype(np.float64, copy=False), **vars(found))
