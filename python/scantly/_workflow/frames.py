"""`scantly.fill`: the command's job, on a frame in memory."""

import json
import warnings
from collections.abc import Sequence
from io import BytesIO
from itertools import chain
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw

from scantly._evidence.rules import Rules
from scantly._evidence.told import hint_names
from scantly._support.arguments import Separate
from scantly._support.frames import is_missing
from scantly._support.validation import check_choice
from scantly._support.wording import listing
from scantly._tasks import TASKS
from scantly._workflow import evidence, training
from scantly._workflow.copying import columns_of, named, our_names
from scantly._workflow.finishing import check_precision, fill_sheet
from scantly._workflow.questions import Opener
from scantly._workflow.rows import require_labels
from scantly._workflow.writeback.cells import joined, names_for, typed_labels
from scantly.io import Dataset, ReadError
from scantly.io._cells import as_text


class Filled(NamedTuple):
    table: Any
    """A new frame of the same library, with the columns of a finished sheet."""
    report: dict[str, Any]
    """What ``scantly fill --json`` prints. Rows are counted from 1."""
    models: dict[str, Any]
    """The fitted `Classifier` or `Tagger` of each label column."""


def fill(
    table: Any,
    labels: str | Sequence[str],
    *,
    task: str | None = None,
    vocabulary: Any = None,
    rules: Any = None,
    hint_columns: str | Sequence[str] | None = None,
    precision: float | None = None,
    encoder: Any = "auto",
    unlabeled: Sequence[str] = (),
    random_state: int = 0,
    n_jobs: int | None = None,
) -> Filled:
    """Finish a half-labelled table, as ``scantly fill`` finishes a file.

    The result may be corrected and given again: its columns are then brought up to date, and what
    was typed over a suggestion counts as a label.

    Parameters
    ----------
    table : frame of pandas, polars or Arrow
        It is not changed. Every column is a feature unless it is an id or gives the labels away.
    labels : str or list of str
        The label column, or several. A cell may be missing, a label or a list of labels.
    task : {"classify", "tag"}, optional
        By default each column's labels decide.
    vocabulary : list, or mapping from label to description, optional
    rules : path, frame or list of dict, optional
    hint_columns : str or list of str, optional
        As for `Classifier`. With either, no row need have a label.
    precision : float, optional
        Leave unflagged as many rows as can be accepted unread with this share right.
    encoder : "auto", None, hub name, folder, Encoder or object with ``encode``, default="auto"
    unlabeled : list of str
        Further values that mean no label.
    random_state : int, default=0
    n_jobs : int, optional

    Returns
    -------
    Filled
        (table, report, models).
    """
    frame = nw.from_native(table, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(f"table must be a frame of pandas or polars, not a {type(table).__name__}.")
    wanted: list[Any] = list(labels) if isinstance(labels, list | tuple) else [labels]
    if not wanted or any(name not in frame.columns for name in wanted):
        present = listing(list(map(str, frame.columns)))
        raise ValueError(f"labels must be among the table's columns, {present}, not {labels!r}.")
    check_choice("task", task, (None, *TASKS))
    check_precision(precision)
    if vocabulary is not None:
        described = vocabulary if hasattr(vocabulary, "items") else dict.fromkeys(vocabulary)
        vocabulary = {as_text(label): description for label, description in described.items()}
    reading = {"format": "json", "encoding": "utf-8", "tag_columns": Separate(map(str, wanted))}
    settings = {"encoder": encoder, "vocabulary": vocabulary, "n_jobs": n_jobs}
    settings["rules"] = [own | {"label": as_text(own["label"])} for own in Rules.of(rules).rules]
    settings["hint_columns"] = hint_names(hint_columns)
    reading = evidence.reading_for(reading, settings)
    opener = Opener(_as_records(frame), reading, task, unlabeled, vocabulary or ())
    try:
        questions = opener.questions()
    except ReadError as error:
        message = str(error).replace("<stream>", "The table").replace(", line ", ", row ")
        raise ValueError(message) from None
    for question in questions if evidence.needs_labels(settings) else ():
        require_labels(question.rows, "The table", TASKS[question.task].noun)
    training.check_features(questions[0].data, "The table")
    for note in chain(*(question.notes for question in questions)):
        warnings.warn(note, stacklevel=2)
    finished = fill_sheet(questions, settings | {"random_state": random_state}, precision)

    columns = columns_of(finished)
    for question, name in zip(questions, wanted, strict=True):
        suggested = named(question.column, "suggested")
        columns[suggested] = _like(frame[name], columns[suggested], question.data.layout)
    names = names_for(list(columns), list(map(str, frame.columns)), our_names(questions))
    new = zip(names, _numbered(questions[0].data, len(frame), columns), strict=True)
    backend = nw.get_native_namespace(frame)
    frame = frame.with_columns(nw.new_series(name, cells, backend=backend) for name, cells in new)
    fitted = (column.model.estimator for column in finished.columns if column.model)
    return Filled(frame.to_native(), finished.report(), dict(zip(wanted, fitted, strict=True)))


def _as_records(frame: Any) -> BytesIO:
    """As JSON Lines, so that the frame is read by the very rules that read a file."""
    names = list(map(str, frame.columns))
    columns = [
        [None if is_missing(c) else c for c in frame[name].to_list()] for name in frame.columns
    ]
    records = (dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True))
    return BytesIO("\n".join(json.dumps(record, default=_plain) for record in records).encode())


def _plain(cell: Any) -> Any:
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)
    return cell.tolist() if hasattr(cell, "tolist") else as_text(cell)


def _like(given: Any, suggested: Sequence[Any], layout: dict[str, Any]) -> Sequence[Any]:
    """Lists stay lists, and otherwise tags are joined as the column joins them."""
    cells = [cell for cell in given.to_list() if not is_missing(cell)]
    if any(isinstance(cell, str) for cell in cells):
        return [joined(cell, layout) or None for cell in suggested]
    return typed_labels(suggested, layout, numbers=False)


def _numbered(data: Dataset, n_rows: int, columns: dict[str, Any]) -> list[list[Any]]:
    """A cell for every row of the frame, though the reader may have passed over some."""
    places = {line - 1: row for row, line in enumerate(data.lines or ())}
    return [
        [cells[places[at]] if at in places else None for at in range(n_rows)]
        for cells in columns.values()
    ]
