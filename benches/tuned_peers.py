"""Tunes each peer on a validation fifth of the training rows, then trains it on all of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

import contenders
from scantly import metrics
from tagging_data import Split

# Each peer's contender, the argument that sets its regularisation, and where the walk starts.
PEERS = {
    "balanced logistic": ("balanced_logistic", "C", 1.0),
    "LinearSVC": ("linear_svc", "C", 0.3),
    "napkinXC": ("napkinxc", "liblinear_c", 10.0),
    "Omikuji": ("omikuji", "c", 0.3),
    "PECOS": ("pecos", "C", 0.3),
}
_LADDER = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0]


@dataclass(frozen=True)
class Prediction:
    """The best five tags of each test row, and which of them the model would give."""

    tags: np.ndarray
    scores: np.ndarray
    threshold: float
    setting: str


def with_characters(data: Split) -> Split:
    """Words and character 4-grams, so that the peers may have the features that Tagger has."""
    words = data.tfidf()
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 4), min_df=2, sublinear_tf=True)
    parts = [(words.X, grams.fit_transform(data.X)), (words.X_test, grams.transform(data.X_test))]
    X, X_test = (normalize(sp.hstack(pair, format="csr")).sorted_indices() for pair in parts)
    return replace(data, X=X, X_test=X_test)


def best_threshold(found: contenders.Result, truth: Any) -> float:
    """The cut on the scores with the best micro-F1."""
    order = np.argsort(-found.scores.ravel())
    hits = np.take_along_axis(truth.toarray(), found.tags, axis=1).ravel()[order]
    f1 = 2 * np.cumsum(hits) / (np.arange(1, len(hits) + 1) + truth.nnz)
    return float(found.scores.ravel()[order[f1.argmax()]])


def tuned(peer: str, data: Split, threads: int) -> Prediction:
    name, argument, start = PEERS[peer]

    def run(split: Split, value: float) -> contenders.Result:
        return contenders.run(name, {argument: value}, split.X, split.Y, split.X_test, threads)

    def judged(split: Split, value: float) -> tuple[float, float]:
        found = run(split, value)
        quality = metrics.ndcg_at_k(split.Y_test, (found.tags, found.scores))
        return quality, best_threshold(found, split.Y_test)

    validation, features = data.validation().tfidf(), Split.tfidf
    value, best = start, judged(validation, start)
    place = _LADDER.index(start)
    for steps in (_LADDER[:place][::-1], _LADDER[place + 1 :]):
        for step in steps:
            if (result := judged(validation, step))[0] <= best[0]:
                break
            value, best = step, result
        if value != start:
            break
    if isinstance(data.X, list):
        result = judged(with_characters(data.validation()), value)
        if result[0] > best[0]:
            best, features = result, with_characters
    found = run(features(data), value)
    setting = f"{argument}={value:g}" + ", with 4-grams" * (features is with_characters)
    return Prediction(found.tags, found.scores, best[1], setting)
