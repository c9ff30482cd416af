"""Tunes a tagging peer on a validation fifth of the training rows, then trains it on all."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from contenders.tagging import Tuning
from contenders.tagging.logistic_chances import logistic_chances
from contenders.tagging.ranking import Ranking
from data.split import Split
from measure import isolated
from measure.quality import brier, hits
from scantly import metrics

_LADDER = [0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0]


@dataclass(frozen=True)
class Prediction:
    """The best five tags of each test row, and which of them the model would give."""

    ranking: Ranking
    threshold: float
    setting: str = ""


def best_threshold(ranking: Ranking, truth: Any) -> float:
    """The cut on the scores with the best micro-F1."""
    tags, scores = ranking
    order = np.argsort(-scores.ravel())
    right = hits(tags, truth).ravel()[order]
    f1 = 2 * np.cumsum(right) / (np.arange(1, len(right) + 1) + truth.nnz)
    return float(scores.ravel()[order[f1.argmax()]])


def tuned(name: str, tuning: Tuning, data: Split, threads: int) -> Prediction:
    _, argument, start = tuning

    def ranked(split: Split, value: float) -> Ranking:
        return isolated.run(name, {argument: value}, split, threads).ranking

    def judged(split: Split, value: float) -> tuple[float, float]:
        ranking = ranked(split, value)
        return metrics.ndcg_at_k(split.Y_test, ranking), best_threshold(ranking, split.Y_test)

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
        result = judged(data.validation().with_characters(), value)
        if result[0] > best[0]:
            best, features = result, Split.with_characters
    setting = f"{argument}={value:g}" + ", with 4-grams" * (features is Split.with_characters)
    return Prediction(ranked(features(data), value), best[1], setting)


def tuned_chances(data: Split, threads: int) -> np.ndarray:
    """Logistic regression's probabilities, with C chosen by the Brier score."""
    held = data.validation().tfidf()
    C = min(
        (10, 30, 100, 300), key=lambda C: brier(logistic_chances(held, threads, C), held.Y_test)
    )
    return logistic_chances(data.tfidf(), threads, C)
