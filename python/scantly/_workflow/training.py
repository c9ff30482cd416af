"""Trains a model on a data set, with advice about rows and labels that may not be as meant."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple

import scipy.sparse as sp

from scantly._evidence.aside import with_aside
from scantly._support.wording import counted, excerpt, listing
from scantly._tasks import TASKS, task_of
from scantly._workflow import evidence
from scantly._workflow.doubts import doubts_about_classes, placeholders, usual_spellings
from scantly._workflow.labelling.reviews import features_to_review
from scantly._workflow.paths import as_paths, separator_of
from scantly._workflow.rows import blank_rows, fingerprint, has_text, refuse_gaps, relabelled
from scantly.io import Dataset
from scantly.io._tags import notes_on_twins

# Up to about this many labelled rows, an encoder adds several points.
_FEW_LABELS = 3000


class Plan(NamedTuple):
    """A fit that has not begun, so that its `notes` can be read before the wait."""

    data: Dataset
    estimator: Any
    arguments: dict[str, Any]
    """Those of `fit`, after X."""
    notes: list[str]
    remembered: dict[str, Any]
    """What the model keeps about its training file, beside the reader's layout."""
    column: str = ""
    """The label column's name, if the sheet has several."""


def plan_training(
    data: Dataset,
    task: str,
    unlabeled: Sequence[str] = (),
    skip_untagged: bool = False,
    advise: bool = False,
    **settings: Any,
) -> Plan:
    """A row with no tags teaches that none applies, unless such rows are skipped.

    With `advise`, the notes say where an encoder would add much.
    """
    own, labels, remembered = TASKS[task], data.tags, {}
    seen = [bool(tags or wrong) for tags, wrong in zip(labels, data.rejected, strict=True)]
    if own.exclusive:
        labels = [[name for name in row if name not in unlabeled] for row in labels]
        remembered["unlabeled"] = list(unlabeled)
        warn_of_classes([name for name in data.tag_names if name not in unlabeled])
        sizes = Counter(min(len(row), 2) for row in labels)
        notes = [
            f"Labels: {sizes[1]:,} exact, {sizes[2]:,} with candidates, {sizes[0]:,} unlabelled."
        ]
    else:
        notes = _notes_on_tags(data, len(data) if skip_untagged else sum(seen))
    if advise and (n_labelled := sum(map(bool, labels))) <= _FEW_LABELS and has_text(data):
        notes.append(
            f"With {counted(n_labelled, 'labelled row')}, `encoder=auto` is likely to do much "
            "better on text: it knows what the words and the labels' names mean. It downloads its "
            "models once."
        )
    estimator = own.estimator(**with_structure(data, own.exclusive, settings))
    arguments = own.fit_arguments(labels, data.rejected, seen if skip_untagged else ())
    return Plan(data, estimator, arguments, notes, remembered)


def _notes_on_tags(data: Dataset, n_seen: int) -> list[str]:
    notes = []
    if n_rejected := sum(map(len, data.rejected)):
        notes.append(f"Learning from {counted(n_rejected, 'rejected tag')} too.")
    if 0 < 2 * n_seen < len(data) and data.Y.nnz < 1.5 * n_seen:
        notes.append(
            "Most rows have no tag, and few have two. If they are classes, use `task=` classify."
        )
    elif 0 < n_seen < 0.8 * len(data):
        notes.append(
            f"The {len(data) - n_seen:,} rows with no tag teach that none applies. If they are "
            "only waiting for their tags, pass `skip_untagged=True`."
        )
    return notes


def warn_of_classes(names: Sequence[str]) -> None:
    for doubt in doubts_about_classes(names):
        warnings.warn(doubt, stacklevel=3)


def with_structure(data: Dataset, exclusive: bool, settings: dict[str, Any]) -> dict[str, Any]:
    """With the hint columns as they were read, and the separator of labels that are paths."""
    hints = evidence.hints_read(settings, data)
    labels = [*data.tag_names, *(settings.get("vocabulary") or ())]
    labels += evidence.ruled_labels(settings)
    if not data.tag_names:
        labels += chain(*(data.aside.get(name, ()) for name in hints))
    separator = separator_of(labels, exclusive)
    return {"path_separator": separator} | settings | {"hint_columns": hints or None}


def tidy_labels(
    data: Dataset, unlabeled: Sequence[str], listed: Collection[str], alone: bool = True
) -> tuple[Dataset, dict[str, Any], list[str]]:
    """Labels as they were meant, what a model must `remember` of that, and notes on it.

    Unless the column is `alone`, it may be one level of a tree, and its bare names stay so.
    """
    found = placeholders(Counter(name for row in data.tags for name in row or [""]))
    marks, notes = [name for name in found if name not in listed and name not in unlabeled], []
    if marks:
        notes.append(f"Taken as no label: {listing(marks)}.")
    marks += unlabeled
    counts = Counter(name for row in data.tags for name in row if name not in marks)
    if spellings := usual_spellings(counts, listed):
        odd, usual = next(iter(spellings.items()))
        notes.append(
            "Labels that differ only in case or spacing are joined: "
            f"{counted(len(spellings), 'name')}, such as {excerpt(odd)} for {excerpt(usual)}."
        )
    paths = as_paths({spellings.get(name, name) for name in counts}, listed if alone else ())
    spellings = paths | {odd: paths.get(usual, usual) for odd, usual in spellings.items()}
    if notes:
        notes[-1] += " A label that is in vocabulary= stays as it is."
    tidy = relabelled(data, spellings | dict.fromkeys(marks))
    notes += notes_on_twins(tidy.tag_names)
    return tidy, {"unlabeled": marks, "spellings": spellings}, notes


def check_features(data: Dataset, name: str) -> list[str]:
    """Refuse rows that no model can learn from, and return notes on doubtful ones."""
    if sp.issparse(data.X):
        refuse_gaps(data)
    n_empty = len(blank_rows(data))
    if n_empty == len(data):
        raise ValueError(f"{name} has no text in any row. See `text_columns=`.")
    return [f"No text in {counted(n_empty, 'row')}."] if n_empty else []


def train(plan: Plan, fit: Callable[..., Any] | None = None) -> Any:
    """The fitted estimator, which remembers how the rows were read. `fit` replaces its own."""
    data, estimator = plan.data, plan.estimator
    renames, exclusive = plan.remembered.get("renames", {}), task_of(estimator).exclusive
    cells = evidence.cells_for(data, estimator.rules or (), renames, data.tag_names, exclusive)
    X = with_aside(features_to_review(data), cells)
    estimator = (fit or type(estimator).fit)(estimator, X, **plan.arguments)
    remember(estimator, data, plan.remembered)
    return estimator


def remember(estimator: Any, data: Dataset, more: dict[str, Any]) -> None:
    """Make a fitted model read later files as `data` was read."""
    estimator.layout_ = data.layout | {"fingerprint": fingerprint(data)} | more
