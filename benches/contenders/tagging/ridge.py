"""scikit-learn's ridge regression."""

from collections.abc import Callable
from typing import Any

from contenders.tagging import Contender
from contenders.tagging.ranking import Ranking, best_of


def fit(X: Any, Y: Any, threads: int, dense: bool = True) -> Callable[[Any], Ranking]:
    from sklearn.linear_model import Ridge

    model = Ridge().fit(X.toarray() if dense else X, Y.toarray())
    return lambda X: best_of(model.predict(X))


CONTENDER = Contender(fit)
