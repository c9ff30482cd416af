"""Error rates of classifiers over several trials."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from data.trials import Trial

Errors = dict[str, NDArray]
"""For each method, the percentage of errors in each trial."""


def errors_of(methods: Mapping[str, Callable[[Trial], NDArray]], trials: Iterable[Trial]) -> Errors:
    rows = [
        [100 * np.mean(predict(trial) != trial.truth) for predict in methods.values()]
        for trial in trials
    ]
    return dict(zip(methods, np.transpose(rows), strict=True))


def standard_error(errors: NDArray) -> float:
    return float(errors.std(ddof=1) / np.sqrt(len(errors)))
