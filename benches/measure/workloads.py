"""The work that two versions of scantly are compared on. It uses only names that both have."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

import scantly
from contenders.classes import game
from contenders.tagging.tagger import FittedTagger
from data.queries import Queries
from data.split import Split
from data.trials import Trial
from measure.errors import errors_of
from measure.quality import row_ndcg
from measure.timing import repeated, timed
from scantly._game.graph import neighbor_graph
from scantly._heads.kernel import Kernel
from scantly._support.runtime import Job

# A single short time is mostly noise, so quick work is repeated for this long.
_FIT_SECONDS, _PREDICT_SECONDS = 1.0, 0.3


class Lap(NamedTuple):
    quality: float | None
    """In points, and higher is better."""
    seconds: float
    predict_seconds: float | None = None


def tag(data: Split, threads: int, model: str) -> Lap:
    """The quality is nDCG@5."""
    estimator, tags = getattr(scantly, model)(n_jobs=threads), data.named(data.Y)
    _, fit = repeated(partial(estimator.fit, data.X, tags), _FIT_SECONDS)
    _, predict = repeated(partial(estimator.predict_top_k, data.X_test), _PREDICT_SECONDS)
    best, _ = FittedTagger(estimator, data.names).ranked(data.X_test)
    return Lap(float(row_ndcg(best, data.Y_test).mean()), fit, predict)


def classify(trials: list[Trial], threads: int, model: str) -> Lap:
    """The quality is the accuracy on the unlabelled rows."""
    methods = {model: partial(game.predict, getattr(scantly, model), n_jobs=threads)}
    errors, seconds = repeated(partial(errors_of, methods, trials), _FIT_SECONDS)
    return Lap(100 - float(np.mean(errors[model])), seconds)


def sort(draws: list[Queries], threads: int, **arguments: Any) -> Lap:
    """`Classifier` on texts. The quality is its mean accuracy, with another seed for each draw."""
    laps = []
    for seed, data in enumerate(draws):
        model = scantly.Classifier(n_jobs=threads, random_state=seed, **arguments)
        _, fit = timed(model.fit, *data.training)
        (best, _), predict = timed(model.predict_top_k, data.test)
        laps.append([100 * np.mean(best[:, 0] == data.truth), fit, predict])
    quality, fit, predict = np.transpose(laps)
    return Lap(float(quality.mean()), float(np.median(fit)), float(np.median(predict)))


def read(path: Path, threads: int) -> Lap:
    reader = scantly.io.read
    return Lap(None, repeated(lambda: reader(path).Y, _FIT_SECONDS)[1])


def graph(X: np.ndarray, threads: int) -> Lap:
    """The quality is the share of 5,000 rows' ten nearest neighbours that they are linked to."""
    found, seconds = repeated(partial(neighbor_graph, X, 10, Job(threads)), _FIT_SECONDS)
    nearest = NearestNeighbors(n_neighbors=11, algorithm="brute").fit(X).kneighbors(X[:5000])[1]
    linked = found[np.repeat(np.arange(5000), 10), nearest[:, 1:].ravel()] > 0
    return Lap(100 * float(np.mean(linked)), seconds)


def class_graph(blocks: list[Any], threads: int) -> Lap:
    """The neighbour search of a `Classifier`."""
    kernel = Kernel.of(blocks, [1.0] * len(blocks))
    return Lap(None, repeated(partial(kernel.nearest, None, 10, Job(threads)), _FIT_SECONDS)[1])
