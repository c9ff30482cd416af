"""scantly evaluate."""

import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from scantly import io, metrics
from scantly._support.wording import counted, listing
from scantly.cli._figures import print_figures
from scantly.cli._predict import Sink
from scantly.cli._reading import Reading, fingerprint, report, require_tags, source_of
from scantly.cli._records import Record, as_json
from scantly.cli._terminal import print_table, say
from scantly.cli._trained import Trained
from scantly.io._dataset import in_batches

_BATCH = 10_000
_SHOWN = 15


def evaluate(
    model: Trained,
    path: Path,
    reading: Reading,
    output: Path | None,
    plots: Path | None,
    json: bool,
) -> None:
    sink = Sink(None, output, model.path, path)
    if plots:
        from scantly.cli import _plots

        _plots.prepare(plots)
    data = io.read(source_of(path), **model.reading(reading))
    require_tags(path, data, "labels" if model.classifies else "tags")
    report(path, data, model.noun)
    if fingerprint(data) == model.layout.get("fingerprint"):
        say(
            "These look like the training rows, so the figures are too high for new ones.",
            "Warning",
        )
    truth = [list(map(str, row)) for row in model.truth(data)]
    _report_unseen(model, truth)
    rankings, chosen = [], []
    for batch in in_batches([data], _BATCH):
        X = model.features(batch)
        rankings.append(model.ranked(X, 5))
        chosen += [[tag for tag, _ in pairs] for pairs in model.chosen(X)]
    ranking = tuple(map(np.concatenate, zip(*rankings, strict=True)))
    if model.classifies:
        figures, each = _classification(model, truth, chosen)
    else:
        figures, each = _tagging(model, truth, chosen, ranking)

    n_scored = sum(map(bool, truth))
    if json:
        print(as_json({"rows": n_scored, **figures, f"by_{model.noun}": each}))
    else:
        print_figures(f"Quality on {counted(n_scored, 'labelled row')}", figures)
        _print_each(model.noun, each, complete=output is not None)
    if output:
        sink.write(each, [model.noun], model.noun)
    if plots:
        with warnings.catch_warnings(action="ignore", category=metrics.UnseenTagWarning):
            _plots.draw(plots, model, data, each)


def _report_unseen(model: Trained, truth: Sequence[Sequence[str]]) -> None:
    known = set(model.names)
    unseen = Counter(tag for tag in chain(*truth) if tag not in known)
    if unseen.total() == sum(map(len, truth)):
        raise ValueError(
            f"None of the file's labels ({listing(sorted(unseen), 3)}) is among the model's "
            f"({listing(model.names.tolist(), 3)}). See --tag-columns and --tag-separator."
        )
    if unseen:
        names = [name for name, _ in unseen.most_common()]
        say(
            f"Not seen in training, and counted as missed: {counted(len(names), model.noun)} "
            f"({listing(names, 3)}), used {counted(unseen.total(), 'time')}.",
            "Warning",
        )


def _tagging(
    model: Trained, truth: list[list[str]], chosen: list[list[str]], ranking: tuple[Any, ...]
) -> tuple[dict[str, float], list[Record]]:
    """Over the rows that have a tag: one with none may only be waiting for its tags."""
    rows = [row for row, tags in enumerate(truth) if tags]
    truth, chosen = [truth[row] for row in rows], [chosen[row] for row in rows]
    ranking = tuple(part[rows] for part in ranking)
    with warnings.catch_warnings(action="ignore", category=metrics.UnseenTagWarning):
        figures = {
            "precision_at_1": metrics.precision_at_k(truth, ranking, 1, model.names),
            "precision_at_5": metrics.precision_at_k(truth, ranking, 5, model.names),
            "recall_at_5": metrics.recall_at_k(truth, ranking, 5, model.names),
            "ndcg_at_5": metrics.ndcg_at_k(truth, ranking, 5, model.names),
            "micro_f1": metrics.micro_f1(truth, chosen, model.names),
        }
    each = _each("tag", truth, chosen)
    return figures | {"macro_f1": float(np.mean([record["f1"] for record in each]))}, each


def _classification(
    model: Trained, truth: list[list[str]], chosen: list[list[str]]
) -> tuple[dict[str, float], list[Record]]:
    """Accuracy counts any candidate as right. Each class's figures need exact labels."""
    pairs = [(labels, guess) for labels, guess in zip(truth, chosen, strict=True) if labels]
    figures = {"accuracy": float(np.mean([guess[0] in labels for labels, guess in pairs]))}
    exact = [pair for pair in pairs if len(pair[0]) == 1]
    each = _each("class", [labels for labels, _ in exact], [guess for _, guess in exact])
    if each:
        figures["macro_f1"] = float(np.mean([record["f1"] for record in each]))
    return figures, each


def _each(noun: str, truth: list[list[str]], chosen: list[list[str]]) -> list[Record]:
    """The figures of each tag that is true or predicted anywhere, commonest first."""
    true, predicted = Counter(chain(*truth)), Counter(chain(*chosen))
    right = Counter(chain(*map(set.intersection, map(set, truth), chosen)))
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


def _print_each(noun: str, each: list[Record], complete: bool) -> None:
    if not each:
        return
    title = f"Each {noun}"
    if len(each) > _SHOWN:
        title = f"The commonest {_SHOWN} of {counted(len(each), noun)}"
        title += "" if complete else " (-o FILE writes them all)"
    print_table(title, list(each[0]), (list(record.values()) for record in each[:_SHOWN]))
