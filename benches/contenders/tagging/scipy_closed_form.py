"""RMCV's closed form, written with SciPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from contenders.tagging import Contender
from contenders.tagging.ranking import Ranking, best_of


def fit(X: Any, Y: Any, threads: int, dense_gram: bool = False) -> Callable[[Any], Ranking]:
    """What `RMCV()` computes: blankout 0.5, γ = 10, p = 0.1 and a free intercept."""
    from scipy import linalg

    X = sp.hstack([X, np.ones((X.shape[0], 1))], format="csr")
    if dense_gram:
        system = linalg.blas.dsyrk(1.0, X.toarray().T, lower=True)
    else:
        system = (X.T.tocsr() @ X).toarray().T
    features = np.arange(len(system) - 1)
    system[features, features] *= 2
    cross, together = (Y.T.tocsr() @ X).toarray().T, (Y.T @ Y).toarray()
    factor = linalg.cho_factor(system, lower=True, overwrite_a=True, check_finite=False)
    plain = linalg.cho_solve(factor, cross, check_finite=False)
    corrupted = np.where(np.eye(len(together)), 0.9, 0.81) * together
    enrichment = linalg.solve(
        together - cross.T @ plain + 10 * corrupted, 9 * together, assume_a="pos"
    )
    weights = np.ascontiguousarray(plain @ enrichment)

    def predict(X: Any) -> Ranking:
        scores = X @ weights[:-1]
        scores += weights[-1]
        return best_of(scores)

    return predict


CONTENDER = Contender(fit)
