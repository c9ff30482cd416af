"""RMCV's enrichment B of the tags, for a γ so large that their co-occurrence alone decides it."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import kernel, rmcv
from scantly._heads.kernel import product
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

# Most pairs of tags say next to nothing of each other, and without them B is quick to apply.
_NEGLIGIBLE = 0.003


def enrichment(Y: Matrix, weights: NDArray, dropout: float, job: Job) -> Matrix:
    """Sparse, tags × tags.

    With S = YᵀY and its diagonal D, B = S ((1 − p) S + p D)⁻¹ = (I − p D (…)⁻¹) / (1 − p). Scaled
    to a unit diagonal, the matrix has no eigenvalue under p, so float32 is enough.
    """
    together = np.triu(rmcv.gram(Y, weights, job).astype(np.float32))
    lengths = np.sqrt(np.where(together.diagonal() > 0, together.diagonal(), 1))
    root = together * ((1 - dropout) / lengths)[:, None] / lengths
    np.fill_diagonal(root, 1)
    kernel.inverse_root(root, job)
    inverse = product(root, root.T, job, "upper", "lower")
    inverse *= (-dropout / (1 - dropout) * lengths)[:, None] / lengths
    inverse[np.diag_indices_from(inverse)] += 1 / (1 - dropout)
    kept = np.flatnonzero(np.abs(inverse) >= _NEGLIGIBLE)
    starts = np.searchsorted(kept, np.arange(0, inverse.size + 1, len(inverse)))
    return sp.csr_matrix((inverse.ravel()[kept], kept % len(inverse), starts), inverse.shape)
