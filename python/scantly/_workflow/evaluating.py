"""Measures a model on labelled rows, overall and for each label."""

import warnings
from collections import Counter
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from scantly._support.intervals import caution, mean_interval
from scantly._support.wording import counted, listing
from scantly._workflow.records import Record
from scantly._workflow.rows import fingerprint
from scantly._workflow.trained import Scored, Trained
from scantly.io import Dataset
from scantly.io._dataset import join


class Quality(NamedTuple):
    figures: dict[str, float]
    intervals: dict[str, list[float]]
    """For some of the figures, the range that holds the true value with 95% confidence."""
    caution: str | None
    """A sentence, if the figures say too little to act on."""


class Evaluation(NamedTuple):
    rows: Dataset
    """The rows that have a label. One with none may only be waiting for it."""
    truth: list[list[Any]]
    quality: Quality
    each: list[Record]
    """The figures of each label that is true or predicted anywhere, commonest first."""


def held_out(estimator: Any) -> Quality:
    """What the estimator measured in training, if anything."""
    report = getattr(estimator, "report_", {})
    found = report.get("held_out") or {"accuracy": report.get("held_out_accuracy")}
    figures = {name: value for name, value in found.items() if value is not None and value == value}
    doubt, intervals = report.get("caution"), report.get("intervals") or {}
    return Quality(figures, {k.removeprefix("held_out_"): v for k, v in intervals.items()}, doubt)


def evaluate(model: Trained, data: Dataset) -> Evaluation:
    if fingerprint(data) == model.layout.get("fingerprint"):
        message = "These look like the training rows, so the figures are too high for new ones."
        warnings.warn(message, stacklevel=2)
    labelled = {row: labels for row, labels in enumerate(model.truth(data)) if labels}
    truth = [list(map(str, labels)) for labels in labelled.values()]
    _check_known(model, truth)
    task, rows = model.task, join([data], list(labelled))
    chosen = model.chosen_for(data, list(labelled))
    best = model.chosen_for(data, list(labelled), top_k=5)
    by_row = task.marks(truth, chosen, list(map(list, best)))
    # Each class's figures need exact labels.
    pairs = [pair for pair in zip(truth, chosen, strict=True) if task.is_settled(pair[0])]
    figures = {name: float(np.average(v, weights=w)) for name, (v, w) in by_row.items()}
    intervals = {name: mean_interval(*parts) for name, parts in by_row.items()}
    if each := _each(model.noun, pairs):
        figures["macro_f1"] = float(np.mean([record["f1"] for record in each]))
    doubt = caution(len(rows), intervals[task.measure])
    return Evaluation(rows, list(labelled.values()), Quality(figures, intervals, doubt), each)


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


def _each(noun: str, pairs: list[tuple[list[str], Scored]]) -> list[Record]:
    """From the true and the chosen names of each row."""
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
