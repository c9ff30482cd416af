"""Opens a command's model and data, and says what was read."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scantly import io
from scantly._ensemble.several import ColumnModels
from scantly._modelfile.files import load
from scantly._support.wording import listing
from scantly._workflow.rows import require_labels, summarise
from scantly._workflow.trained import Trained
from scantly.cli._reading import Reading
from scantly.cli._terminal import say, show_notes
from scantly.io._cells import as_seen
from scantly.io._names import match_columns


def open_models(path: Path, jobs: int | None, encoder: str | None) -> dict[str, Trained]:
    """By label column. The only model of a file has no name."""
    loaded = load(path, encoder_of(encoder))
    estimators = dict(loaded) if isinstance(loaded, ColumnModels) else {"": loaded}
    reports = [getattr(estimator, "report_", {}) for estimator in estimators.values()]
    if encoder_of(encoder) and not any(report.get("encoder") for report in reports):
        say(f"{path} uses no encoder, so --encoder has no effect.", label="Warning")
    return {
        column: Trained(estimator.set_params(n_jobs=jobs, verbose=False), str(path))
        for column, estimator in estimators.items()
    }


def open_model(path: Path, jobs: int | None, encoder: str | None, reading: Reading) -> Trained:
    """Of several, the one for the label column that `reading` names."""
    models = open_models(path, jobs, encoder)
    named = match_columns(reading.get("tag_columns") or (), list(models))[0]
    if "" not in models and len(named) != 1:
        raise ValueError(
            f"{path} has a model for each of {listing(list(models))}. Choose one with "
            "`label_columns=`."
        )
    return models["" if "" in models else named[0]]


def encoder_of(name: str | None) -> str | None:
    """The library's `encoder=` for the value of --encoder."""
    word = (name or "none").casefold()
    return None if word == "none" else word if word == "auto" else name


def source_of(path: Path | None) -> Any:
    """What to hand the reader: the path, or standard input for "-" or no path."""
    if path is not None and str(path) != "-":
        if " " in str(path) and not path.suffix[1:].isalnum() and not os.path.exists(path):
            raise ValueError(f"There is no file {str(path)!r}. To give text itself, use --text.")
        return path
    if sys.stdin is None:
        raise ValueError("There is nothing to read: standard input is closed. Name a file.")
    if path is None and sys.stdin.isatty():
        raise ValueError("There is nothing to read. Name a file, pass --text, or pipe lines in.")
    return sys.stdin.buffer


def read(path: Path, reading: Reading, noun: str, labelled: bool = True) -> io.Dataset:
    data = io.read(source_of(path), **reading)
    if labelled:
        require_labels(data, str(path), noun)
    announce(data, path, noun)
    return data


def announce(data: io.Dataset, path: Path, noun: str) -> None:
    say(f"Read {path}: {summarise(data, noun)}.")
    show_notes([re.sub("^Tags:", "Classes:", n) if noun == "class" else n for n in data.notes])


def new_rows(
    model: Trained, path: Path | None, texts: list[str] | None, reading: Reading, size: int
) -> Iterator[io.Dataset]:
    """Rows to predict. Any tags that they have are not looked at, so cannot be in the way."""
    if texts:
        if path is not None:
            raise ValueError("Pass either a file or --text, not both.")
        X = [as_seen(text.encode(errors="replace").decode()) for text in texts]
        rows = model.rows_of_texts(X)
        empty: dict[str, Any] = {"tags": [[] for _ in X], "notes": [], "layout": {}}
        yield io.Dataset(rows, feature_names=["text"], aside=model.cells_of_texts(X), **empty)
        return
    n_notes = 0
    for batch in io.read_batches(source_of(path), size, **reading | model.reading_new_rows()):
        if not n_notes:
            say(f"Reading {path or 'standard input'}.")
        show_notes(batch.notes[n_notes:])
        n_notes = len(batch.notes)
        yield batch
