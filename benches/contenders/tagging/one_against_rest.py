"""Fits one of scikit-learn's linear classifiers to each tag."""

from collections.abc import Callable
from typing import Any

import numpy as np

from contenders.tagging.ranking import Ranking, best_of


def fit_each_tag(X: Any, Y: Any, threads: int, estimator: Any) -> tuple[np.ndarray, np.ndarray]:
    """Weights and intercepts. liblinear releases the interpreter, so threads serve."""
    from joblib import Parallel, delayed
    from sklearn import clone

    def fit(column: np.ndarray) -> np.ndarray:
        if column.min() == column.max():
            return np.append(np.zeros(X.shape[1]), 30 if column[0] else -30)
        fitted = clone(estimator).fit(X, column)
        return np.append(fitted.coef_, fitted.intercept_)

    columns = (column.toarray().ravel() for column in Y.T.tocsr())
    found = np.column_stack(Parallel(threads, prefer="threads")(map(delayed(fit), columns)))
    return found[:-1], found[-1]


def linear(X: Any, Y: Any, threads: int, estimator: Any) -> Callable[[Any], Ranking]:
    weights, intercept = fit_each_tag(X, Y, threads, estimator)
    return lambda X: best_of(X @ weights + intercept)
