"""Any of scantly's taggers, by name."""

from collections.abc import Callable
from typing import Any

from contenders.tagging import Contender
from contenders.tagging.ranking import Ranking


def fit(X: Any, Y: Any, threads: int, model: str, **arguments: Any) -> Callable[[Any], Ranking]:
    import scantly

    return getattr(scantly, model)(n_jobs=threads, **arguments).fit(X, Y).predict_top_k


CONTENDER = Contender(fit)
