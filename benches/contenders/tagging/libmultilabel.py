"""LibMultiLabel's linear models."""

from collections.abc import Callable
from typing import Any

import numpy as np

from contenders.tagging import Contender
from contenders.tagging.ranking import Ranking, best_of


def fit(X: Any, Y: Any, threads: int, tree: bool = True) -> Callable[[Any], Ranking]:
    from libmultilabel import linear

    train = linear.train_tree if tree else linear.train_1vsrest
    model = train(Y, X, options=f"-s 1 -m {threads} -q", verbose=False)
    return lambda X: best_of(np.asarray(model.predict_values(X)))


CONTENDER = Contender(fit, library="libmultilabel")
