"""Measures a model on labelled rows, overall and for each label."""

import warnings
from collections import Counter
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from scantly import metrics
from scantly._support.wording import counted, listing
from scantly._workflow.records import Record
from scantly._workflow.rows import fingerprint
from scantly._workflow.trained import Trained
from scantly.io import Dataset
from scantly.io._dataset import in_batches, join

_BATCH = 10_000


class Evaluation(NamedTuple):
    rows: Dataset
    """The rows that have a label. One with none may only be waiting for it."""
    truth: list[list[Any]]
    figures: dict[str, float]
    each: list[Record]
    """The figures of each label that is true or predicted anywhere, commonest first."""


def evaluate(model: Trained, data: Dataset) -> Evaluation:
    if fingerprint(data) == model.layout.get("fingerprint"):
        message = "These look like the training rows, so the figures are too high for new ones."
        warnings.warn(message, stacklevel=2)
    labelled = {row: labels for row, labels in enumerate(model.truth(data)) if labels}
    truth = [list(map(str, labels)) for labels in labelled.values()]
    _check_known(model, truth)
    rows = join([data], list(labelled))
    chosen = _names_chosen(model, rows)
    if model.classifies:
        # Accuracy counts any candidate as right. Each class's figures need exact labels.
        pairs = list(zip(truth, chosen, strict=True))
        figures = {"accuracy": float(np.mean([guess[0] in labels for labels, guess in pairs]))}
        each = _each("class", [pair for pair in pairs if len(pair[0]) == 1])
    else:
        figures = _tagging_figures(model, truth, chosen, _names_chosen(model, rows, top_k=5))
        each = _each("tag", list(zip(truth, chosen, strict=True)))
    if each:
        figures["macro_f1"] = float(np.mean([record["f1"] for record in each]))
    return Evaluation(rows, list(labelled.values()), figures, each)


def _names_chosen(model: Trained, rows: Dataset, top_k: int | None = None) -> list[list[str]]:
    batches = map(model.features, in_batches([rows], _BATCH))
    return [list(chosen) for X in batches for chosen in model.chosen(X, top_k)]


def _check_known(model: Trained, truth: list[list[str]]) -> None:
    unseen = Counter(name for name in chain(*truth) if name not in model.labels)
    if unseen.total() == sum(map(len, truth)):
        raise ValueError(
            f"None of the file's labels ({listing(sorted(unseen), 3)}) is among the model's "
            f"({listing(model.names, 3)}). See `tag_columns=` and `tag_separator=`."
        )
    if names := [name for name, _ in unseen.most_common()]:
        warnings.warn(
            f"Not seen in training, and counted as missed: {counted(len(names), model.noun)} "
            f"({listing(names, 3)}), used {counted(unseen.total(), 'time')}.",
            stacklevel=3,
        )


def _tagging_figures(
    model: Trained, truth: list[list[str]], chosen: list[list[str]], best: list[list[str]]
) -> dict[str, float]:
    ranking = np.array(best, dtype=object), None
    with warnings.catch_warnings(action="ignore", category=metrics.UnseenTagWarning):
        return {
            "precision_at_1": metrics.precision_at_k(truth, ranking, 1, model.names),
            "precision_at_5": metrics.precision_at_k(truth, ranking, 5, model.names),
            "recall_at_5": metrics.recall_at_k(truth, ranking, 5, model.names),
            "ndcg_at_5": metrics.ndcg_at_k(truth, ranking, 5, model.names),
            "micro_f1": metrics.micro_f1(truth, chosen, model.names),
        }


def _each(noun: str, pairs: list[tuple[list[str], list[str]]]) -> list[Record]:
    true = Counter(name for labels, _ in pairs for name in labels)
    predicted = Counter(name for _, chosen in pairs for name in chosen)
    right = Counter(name for labels, chosen in pairs for name in chosen if name in labels)
    return [
        {
            noun: name,
            "rows": true[name],
            "predicted": predicted[name],
            "precision": round(right[name] / max(1, predicted[name]), 4),
            "recall": round(right[name] / max(1, true[name]), 4),
            "f1": round(2 * right[name] / (true[name] + predicted[name]), 4),
        }
        for name in sorted(true | predicted, key=lambda name: (-true[name], name))
    ]
