"""One logistic regression for each tag, with its two classes weighted equally."""

from collections.abc import Callable
from typing import Any

from contenders.tagging import Contender, Tuning
from contenders.tagging.one_against_rest import linear
from contenders.tagging.ranking import Ranking


def fit(X: Any, Y: Any, threads: int, **arguments: Any) -> Callable[[Any], Ranking]:
    from sklearn.linear_model import LogisticRegression

    estimator = LogisticRegression(solver="liblinear", class_weight="balanced", **arguments)
    return linear(X, Y, threads, estimator)


CONTENDER = Contender(fit, tuning=Tuning("balanced logistic", "C", 1.0))
