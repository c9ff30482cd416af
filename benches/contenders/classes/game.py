"""scantly's own classifiers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numpy.typing import NDArray

from contenders.classes import Labelling
from data.trials import Trial
from scantly import GAMEClassifier, GAMEClassifierCV

_VARIANTS = {
    "unhelpful": {"GAME, pessimistic": {"graph_weight": 10}},
    "candidates": {"GAME, refined": {"n_refits": 5}},
}


def predict(estimator: type, trial: Trial, **arguments: Any) -> NDArray:
    model = estimator(random_state=trial.seed, **arguments).fit(trial.X, trial.y)
    return model.transduction_[trial.y < 0] if trial.X_test is None else model.predict(trial.X_test)


def fits(labelling: Labelling) -> dict[str, Callable[[Trial], NDArray]]:
    variants = {"GAME": {}} | _VARIANTS.get(labelling, {})
    return {"GAMEClassifierCV": partial(predict, GAMEClassifierCV)} | {
        label: partial(predict, GAMEClassifier, **settings) for label, settings in variants.items()
    }
