"""A row and its suggestions, as the page shows them."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from scantly._workflow.records import Record, preview
from scantly._workflow.rows import number, unit
from scantly.io import Dataset
from scantly.io._cells import as_seen, without_html
from scantly.review._answers import Answers
from scantly.review._review import Question

_LONGEST_CELL, _MOST_CELLS = 20_000, 40
_FEWEST_OPTIONS = 5
_SAMPLE = 20
_TICKED_FROM = 0.5


def row_numbered(data: Dataset, wanted: int) -> int:
    numbers = data.lines or range(1, len(data) + 1)
    if not numbers[0] <= wanted <= numbers[-1]:
        raise ValueError(f"The data is in {unit(data)}s {numbers[0]:,} to {numbers[-1]:,}.")
    return bisect_right(numbers, wanted) - 1


def cells(data: Dataset, row: int) -> list[tuple[str, str]]:
    """Each column's name and text. A wide matrix shows only what is not zero."""
    texts = [name for name in data.layout.get("text_columns", ()) if name in data.cells]
    typed: dict[str, Any] = {name: _as_typed(data.cells[name], row) for name in texts}
    if isinstance(data.X, list):
        named = list(typed.items()) or [("text", data.X[row])]
    elif isinstance(data.X, dict):
        named = [(name, typed.get(name, column[row])) for name, column in data.X.items()]
    else:
        values = np.ravel(data.X[[row]].toarray() if sp.issparse(data.X) else data.X[row])
        shown = np.flatnonzero(values) if len(values) > _MOST_CELLS else range(len(values))
        named = [(data.feature_names[at], values[at]) for at in shown]
    rest = [("…", f"and {len(named) - _MOST_CELLS:,} more")] * (len(named) > _MOST_CELLS)
    return [(name, _text(value)) for name, value in named[:_MOST_CELLS]] + rest


def _as_typed(column: Sequence[Any], row: int) -> str:
    """Markup is noise in a column of web pages, but elsewhere it is part of what someone wrote."""
    sample = list(filter(None, map(as_seen, column[:: 1 + len(column) // _SAMPLE])))
    is_html = 2 * sum(without_html(text) != text for text in sample) > len(sample)
    return without_html(as_seen(column[row])) if is_html else as_seen(column[row])


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value[:_LONGEST_CELL] + "…" * (len(value) > _LONGEST_CELL)
    if np.ndim(value):
        return f"{len(value):,} numbers"
    if value != value:
        return ""
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    return f"{value:.12g}"


def summary(data: Dataset, row: int) -> str:
    named = cells(data, row)
    parts = [text if len(named) == 1 else f"{name}: {text}" for name, text in named if text]
    return preview(" · ".join(parts), 110)


def card(data: Dataset, question: Question, answers: Answers, descriptions: Mapping) -> Record:
    row, scores = question.row, question.suggestions
    has, rejected = answers.of(row)
    # The model may be a little behind, and still know a label that was undone.
    known = answers.known()
    offered = set(known).difference(rejected)
    labels = dict.fromkeys([*has, *(label for label in scores if label in offered)])
    if len(labels) < _FEWEST_OPTIONS:
        usual = sorted(known, key=lambda label: -answers.uses[label])
        spare = [label for label in usual if label not in labels and label not in rejected]
        labels |= dict.fromkeys(spare[: _FEWEST_OPTIONS - len(labels)])
    likely = [label for label, score in scores.items() if score >= _TICKED_FROM]
    ticked = () if answers.task.exclusive else has or likely
    doubted = set(has).symmetric_difference(likely) if question.reason == "doubtful" else ()
    options = [
        {
            "label": label,
            "description": descriptions.get(label),
            "score": scores.get(label),
            "has": label in has,
            "ticked": label in ticked,
            "doubted": label in doubted and (label in has or not answers.task.exclusive),
        }
        for label in labels
    ]
    identity = {"row": row, "id": data.ids[row] if data.ids else None, "reason": question.reason}
    return identity | {"number": number(data, row), "cells": cells(data, row), "options": options}
