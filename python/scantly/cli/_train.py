"""scantly train."""

import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

import scantly
from scantly import io
from scantly._support.wording import counted
from scantly.cli._figures import print_figures
from scantly.cli._reading import Reading, fingerprint, report, require_tags, source_of
from scantly.cli._records import as_json, check_destination
from scantly.cli._terminal import say
from scantly.cli._trained import refuse_gaps

_FEW_ROWS = 200
_LIKE_NO_LABEL = {"-1", "?", "-", "na", "n/a", "nan", "null", "unknown", "unlabeled", "unlabelled"}


def tag(path: Path, output: Path, reading: Reading, settings: dict[str, Any], json: bool) -> None:
    data = _read(path, output, reading, "tag")
    n_tagged = sum(map(bool, data.tags))
    if 2 * n_tagged < len(data) and data.Y.nnz < 1.5 * n_tagged:
        say("Most rows have no tag, and few have two. If they are classes, use --task classify.")
    model = scantly.Tagger(**settings)
    X = data.X
    if isinstance(X, np.ndarray):
        # Named columns may have missing values.
        X = dict(zip(data.feature_names, X.T, strict=True))
    _fit_and_save(model, X, data.tags, data.layout, output)
    if held_out(model) and n_tagged < _FEW_ROWS:
        say(f"With only {counted(n_tagged, 'tagged row')}, the figures are rough.")
    _print_quality(model, json)


def classify(
    path: Path,
    output: Path,
    reading: Reading,
    settings: dict[str, Any],
    unlabeled: list[str],
    json: bool,
) -> None:
    from scantly._classifier.table import TableClassifier

    data = _read(path, output, {"tag_separator": "|"} | reading, "class")
    candidates = [set(tags).difference(unlabeled) for tags in data.tags]
    sizes = Counter(min(len(classes), 2) for classes in candidates)
    say(f"Labels: {sizes[1]:,} exact, {sizes[2]:,} with candidates, {sizes[0]:,} unlabelled.")
    for name in data.tag_names:
        if name.lower() in _LIKE_NO_LABEL and name not in unlabeled and len(data.tag_names) > 2:
            say(f"{name!r} is taken as a class. If it means no label, pass --unlabeled.", "Warning")
    if listed := [name for name in data.tag_names if "," in name or ";" in name]:
        say(f"{listed[0]!r} is taken as one class. Write candidates as a|b.", "Warning")
    data.layout["unlabeled"] = unlabeled
    if isinstance(data.X, list):
        # Words separate classes linearly, and an intercept fitted to few labels swamps them.
        settings = settings | {"kernel": "linear", "fit_intercept": False}
    model = TableClassifier(unlabeled=None, **settings)
    _fit_and_save(model, data.X, [classes or None for classes in candidates], data.layout, output)
    say(model.report_["reason"])
    if n_rows := model.report_["held_out_rows"]:
        say(
            f"The accuracy rests on {counted(n_rows, 'labelled row')}, hidden in turn. They also "
            "chose the fit, so it may be a little high."
        )
    _print_quality(model, json)


def _read(path: Path, output: Path, reading: Reading, noun: str) -> io.Dataset:
    check_destination(output, path)
    data = io.read(source_of(path), **reading)
    require_tags(path, data, "tags" if noun == "tag" else "labels")
    report(path, data, noun)
    data.layout["fingerprint"] = fingerprint(data)
    if sp.issparse(data.X):
        refuse_gaps(data)
    if isinstance(data.X, list) and (n_empty := data.X.count("")):
        if n_empty == len(data):
            raise ValueError(f"{path} has no text in any row. See --text-columns.")
        say(f"  No text in {counted(n_empty, 'row')}.", style="dim")
    return data


def _fit_and_save(model: Any, X: Any, labels: Any, layout: dict[str, Any], output: Path) -> None:
    say("Training...")
    start = time.perf_counter()
    model.fit(X, labels)
    model._layout_ = layout
    model.save(output)
    say(f"Trained in {time.perf_counter() - start:.1f} s, and saved {output}.")


def _print_quality(model: Any, json: bool) -> None:
    figures = held_out(model)
    if json:
        print(as_json({"held_out": figures}))
    elif figures:
        print_figures("Held-out quality", figures)
    else:
        print("Held-out quality is unknown: there are too few labelled rows.")


def held_out(model: Any) -> dict[str, float]:
    report = getattr(model, "report_", {})
    figures = report.get("held_out") or {"accuracy": report.get("held_out_accuracy")}
    return {name: value for name, value in figures.items() if value is not None and value == value}
