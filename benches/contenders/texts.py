"""Peers for short texts with one class each, on tf-idf or on the default encoder's vectors."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import kneighbors_graph
from sklearn.semi_supervised import LabelSpreading

from data.queries import Queries
from scantly import Encoder

Predict = Callable[[Queries], NDArray]
PENALTIES = (1, 10, 100, 1000)


def logistic_on_words(data: Queries, C: float, longest: int) -> NDArray:
    words = TfidfVectorizer(ngram_range=(1, longest), sublinear_tf=True).fit(data.training[0])
    # A word that no labelled row has would get a weight of zero.
    X = words.transform(data.labelled)
    seen = np.unique(X.indices)
    model = LogisticRegression(C=C, max_iter=1000).fit(X[:, seen], data.labels)
    return model.predict(words.transform(data.test)[:, seen])


def logistic_on_vectors(data: Queries, C: float) -> NDArray:
    X, X_test = map(Encoder().transform, (data.labelled, data.test))
    return LogisticRegression(C=C, max_iter=1000).fit(X, data.labels).predict(X_test)


def label_spreading(data: Queries, neighbors: int, alpha: float) -> NDArray:
    """The test rows join the graph, which suits it better than its own `predict`."""
    X = Encoder().transform(data.training[0] + data.test)
    classes, known = np.unique(data.labels, return_inverse=True)
    y = np.append(known, np.full(len(X) - len(known), -1))
    graph = kneighbors_graph(X, neighbors)
    model = LabelSpreading(lambda *_: graph + graph.T, alpha=alpha, max_iter=100).fit(X, y)
    return classes[model.transduction_[-len(data.test) :]]


def _grid(predict: Callable[..., NDArray], **axes: Sequence[Any]) -> list[Predict]:
    return [partial(predict, **dict(zip(axes, at, strict=True))) for at in product(*axes.values())]


PEERS = {
    "logistic regression on tf-idf": _grid(logistic_on_words, C=PENALTIES, longest=(1, 2)),
    "logistic regression on vectors": _grid(logistic_on_vectors, C=PENALTIES),
    "LabelSpreading on vectors": _grid(label_spreading, neighbors=(10, 25), alpha=(0.6, 0.9)),
}


def cleanlab_ranking(texts: list[str], labels: list[str], C: float, method: str) -> NDArray:
    """The rows, most doubtful first, from logistic regression's cross-validated probabilities."""
    from cleanlab.rank import get_label_quality_scores

    y, model = np.unique(labels, return_inverse=True)[1], LogisticRegression(C=C, max_iter=1000)
    chances = cross_val_predict(model, Encoder().transform(texts), y, method="predict_proba")
    return np.argsort(get_label_quality_scores(y, chances, method=method))


CLEANLAB = _grid(cleanlab_ranking, C=PENALTIES, method=("self_confidence", "normalized_margin"))
