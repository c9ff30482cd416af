"""One linear support vector machine for each tag."""

from collections.abc import Callable
from typing import Any

from contenders.tagging import Contender, Tuning
from contenders.tagging.one_against_rest import linear
from contenders.tagging.ranking import Ranking


def fit(X: Any, Y: Any, threads: int, **arguments: Any) -> Callable[[Any], Ranking]:
    from sklearn.svm import LinearSVC

    return linear(X, Y, threads, LinearSVC(random_state=0, **arguments))


CONTENDER = Contender(fit, tuning=Tuning("LinearSVC", "C", 0.3))
