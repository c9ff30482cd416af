"""Trains a model on a data set, with advice about rows and labels that may not be as meant."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from scantly._classifier import Classifier
from scantly._support.wording import counted, excerpt, listing
from scantly._tagger import Tagger
from scantly._workflow import evidence
from scantly._workflow.doubts import doubts_about_classes, placeholders, usual_spellings
from scantly._workflow.paths import as_paths, separator_of
from scantly._workflow.rows import blank_rows, fingerprint, has_text, refuse_gaps, relabelled
from scantly.io import Dataset
from scantly.io._tags import notes_on_twins

# Up to about this many labelled rows, an encoder adds several points.
_FEW_LABELS = 3000


class Plan(NamedTuple):
    """A fit that has not begun, so that its `notes` can be read before the wait."""

    estimator: Any
    labels: list[Any]
    notes: list[str]
    remembered: dict[str, Any]
    """What the model keeps about its training file, beside the reader's layout."""
    arguments: dict[str, Any]
    """Those of `fit`, after X and y."""


def plan_tagger(data: Dataset, skip_untagged: bool = False, **settings: Any) -> Plan:
    """A row with no tags teaches that none applies, unless such rows are skipped."""
    seen = [bool(tags or wrong) for tags, wrong in zip(data.tags, data.rejected, strict=True)]
    n_seen, notes = sum(seen), []
    arguments: dict[str, Any] = {}
    if n_rejected := sum(map(len, data.rejected)):
        arguments["rejected"] = data.rejected
        notes.append(f"Learning from {counted(n_rejected, 'rejected tag')} too.")
    if skip_untagged and n_seen:
        arguments["sample_weight"] = list(map(float, seen))
    elif 0 < 2 * n_seen < len(data) and data.Y.nnz < 1.5 * n_seen:
        notes.append(
            "Most rows have no tag, and few have two. If they are classes, use `task=` classify."
        )
    elif 0 < n_seen < 0.8 * len(data):
        notes.append(
            f"The {len(data) - n_seen:,} rows with no tag teach that none applies. If they are "
            "only waiting for their tags, pass `skip_untagged=True`."
        )
    return Plan(Tagger(**with_structure(data, False, settings)), data.tags, notes, {}, arguments)


def plan_classifier(data: Dataset, unlabeled: Sequence[str] = (), **settings: Any) -> Plan:
    names = [name for name in data.tag_names if name not in unlabeled]
    for doubt in doubts_about_classes(names):
        warnings.warn(doubt, stacklevel=2)
    candidates = [set(tags).difference(unlabeled) or None for tags in data.tags]
    sizes = Counter(min(len(classes or ()), 2) for classes in candidates)
    note = f"Labels: {sizes[1]:,} exact, {sizes[2]:,} with candidates, {sizes[0]:,} unlabelled."
    arguments = {"rejected": data.rejected} if any(data.rejected) else {}
    remembered = {"unlabeled": list(unlabeled)}
    estimator = Classifier(unlabeled=None, **with_structure(data, True, settings))
    return Plan(estimator, candidates, [note], remembered, arguments)


def with_structure(data: Dataset, exclusive: bool, settings: dict[str, Any]) -> dict[str, Any]:
    settings = evidence.as_read(settings, data)
    labels = [
        *data.tag_names,
        *(settings.get("vocabulary") or ()),
        *evidence.ruled_labels(settings),
    ]
    if not data.tag_names:
        labels += chain(*(data.aside.get(name, ()) for name in settings.get("hint_columns") or ()))
    return {"path_separator": separator_of(labels, exclusive)} | settings


def plan_training(
    data: Dataset,
    task: str,
    unlabeled: Sequence[str] = (),
    skip_untagged: bool = False,
    advise: bool = False,
    **settings: Any,
) -> Plan:
    """For a model that is kept. With `advise`, it says where an encoder would add much."""
    if task == "classify":
        plan = plan_classifier(data, unlabeled, **settings)
    else:
        plan = plan_tagger(data, skip_untagged, **settings)
    return plan._replace(notes=plan.notes + _encoder_advice(data, plan) * advise)


def plan_filling(data: Dataset, task: str, remembered: dict[str, Any], **settings: Any) -> Plan:
    """Rows with no label are waiting for one."""
    if task == "classify":
        plan = plan_classifier(data, (), **settings)
    else:
        plan = plan_tagger(data, skip_untagged=True, **settings)
    return plan._replace(remembered=remembered)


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


def _encoder_advice(data: Dataset, plan: Plan) -> list[str]:
    n_labelled = sum(map(bool, plan.labels))
    if not has_text(data) or n_labelled > _FEW_LABELS:
        return []
    return [
        f"With {counted(n_labelled, 'labelled row')}, `encoder=auto` is likely to do much better "
        "on text: it knows what the words and the labels' names mean. It downloads its models once."
    ]


def check_features(data: Dataset, name: str) -> list[str]:
    """Refuse rows that no model can learn from, and return notes on doubtful ones."""
    if sp.issparse(data.X):
        refuse_gaps(data)
    n_empty = len(blank_rows(data))
    if n_empty == len(data):
        raise ValueError(f"{name} has no text in any row. See `text_columns=`.")
    return [f"No text in {counted(n_empty, 'row')}."] if n_empty else []


def train(data: Dataset, plan: Plan, fit: Callable[..., Any] | None = None) -> Any:
    """The fitted estimator, which remembers how `data` was read. `fit` replaces its own method."""
    X = data.X
    if isinstance(X, np.ndarray):
        # Named columns may have missing values.
        X = dict(zip(data.feature_names, X.T, strict=True))
    X = evidence.with_cells(X, data, plan.estimator.rules or ())
    estimator = (fit or type(plan.estimator).fit)(plan.estimator, X, plan.labels, **plan.arguments)
    remember(estimator, data, **plan.remembered)
    return estimator


def remember(estimator: Any, data: Dataset, **more: Any) -> None:
    """Make a fitted model read later files as `data` was read."""
    estimator.layout_ = data.layout | {"fingerprint": fingerprint(data)} | more
