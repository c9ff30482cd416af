"""A row and its suggestions, as the page shows them."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

import numpy as np
import scipy.sparse as sp

from scantly._workflow.records import Record, preview
from scantly._workflow.rows import number, unit
from scantly.io import Dataset
from scantly.io._cells import as_seen, without_html
from scantly.io._ours import our_columns
from scantly.review._answers import Answers
from scantly.review._review import Question

N_KEYS = 9
_LONGEST_CELL, _LONGEST_FACT, _MOST_CELLS = 20_000, 200, 40
_SHORTLIST = {"classify": 5, "tag": 7}
_SAMPLE = 20
# A column in which each value comes so often is a fact about the row, and not its words.
_CATEGORY_SAMPLE, _REPEATS = 500, 10
_TICKED_FROM = 0.5


def row_numbered(data: Dataset, wanted: int) -> int:
    numbers = data.lines or range(1, len(data) + 1)
    if not numbers[0] <= wanted <= numbers[-1]:
        raise ValueError(f"The data is in {unit(data)}s {numbers[0]:,} to {numbers[-1]:,}.")
    return bisect_right(numbers, wanted) - 1


class Cells:
    """A row's own words come first, and its other columns go with them as facts."""

    def __init__(self, data: Dataset, asked: Collection[str]) -> None:
        """`asked` are the label columns, which the questions show."""
        self.data, table = data, data.cells
        texts = [name for name in data.layout.get("text_columns", ()) if name in table]
        self._texts = [name for name in texts if not _is_category(table[name])] or texts
        self._html = {name for name in self._texts if _is_html(table[name])}
        apart = {*asked, *our_columns(table), data.layout.get("id_column")}
        read = self._texts or (data.X if isinstance(data.X, dict) else data.feature_names)
        self._facts = [name for name in table if name not in apart.union(read)] if table else []

    def main(self, row: int) -> list[tuple[str, str]]:
        """Each column's name and text. A wide matrix shows only what is not zero."""
        data = self.data
        named: list[tuple[str, Any]]
        if self._texts:
            named = [(name, self._as_typed(name, row)) for name in self._texts]
        elif isinstance(data.X, list):
            named = [("text", data.X[row])]
        elif isinstance(data.X, dict):
            named = [(name, column[row]) for name, column in data.X.items()]
        else:
            values = np.ravel(data.X[[row]].toarray() if sp.issparse(data.X) else data.X[row])
            shown = np.flatnonzero(values) if len(values) > _MOST_CELLS else range(len(values))
            named = [(data.feature_names[at], values[at]) for at in shown]
        rest = [("…", f"and {len(named) - _MOST_CELLS:,} more")] * (len(named) > _MOST_CELLS)
        return [(name, _text(value)) for name, value in named[:_MOST_CELLS]] + rest

    def facts(self, row: int, most: int = _MOST_CELLS) -> list[tuple[str, str]]:
        found = ((name, as_seen(self.data.cells[name][row])) for name in self._facts)
        filled = ((name, preview(text, _LONGEST_FACT)) for name, text in found if text)
        return list(islice(filled, most))

    def summary(self, row: int, length: int = 110) -> str:
        named = self.main(row)
        parts = [text if len(named) == 1 else f"{name}: {text}" for name, text in named if text]
        return preview(" · ".join(parts), length)

    def where(self, row: int) -> Record:
        return {"row": row, "number": number(self.data, row)}

    def _as_typed(self, name: str, row: int) -> str:
        text = as_seen(self.data.cells[name][row])
        return without_html(text) if name in self._html else text


def _is_category(column: Sequence[Any]) -> bool:
    sample = list(filter(None, map(as_seen, column[:: 1 + len(column) // _CATEGORY_SAMPLE])))
    return _REPEATS * len(set(sample)) <= len(sample)


def _is_html(column: Sequence[Any]) -> bool:
    """Markup is noise in a column of web pages, but elsewhere it is part of what someone wrote."""
    sample = list(filter(None, map(as_seen, column[:: 1 + len(column) // _SAMPLE])))
    return 2 * sum(without_html(text) != text for text in sample) > len(sample)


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


def options(question: Question, answers: Answers) -> list[Record]:
    """While every label can have a key, each keeps its place. Otherwise the likeliest lead."""
    row, scores, exclusive = question.row, question.suggestions, answers.task.exclusive
    has, rejected = answers.of(row)
    # The model may be a little behind, and still know a label that was undone.
    labels = answers.known()
    offered = set(labels).difference(rejected)
    ranked = [label for label in scores if label in offered]
    parts = answers.again.get(row, ())
    if len(labels) > N_KEYS:
        usual = sorted(filter(offered.__contains__, labels), key=lambda name: -answers.uses[name])
        shortlist = dict.fromkeys([*ranked, *usual[: _SHORTLIST[answers.task.name]]])
        labels = [*dict.fromkeys([*has, *parts, *islice(shortlist, _SHORTLIST[answers.task.name])])]
    likely = [label for label, score in scores.items() if score >= _TICKED_FROM]
    ticked = () if exclusive else has or likely
    doubted = set(has).symmetric_difference(likely) if question.reason == "doubtful" else ()
    best = next(iter([*(label for label in ranked if label in has), *has, *ranked]), None)
    return [
        {
            "label": label,
            "description": answers.descriptions.get(label),
            "score": scores.get(label),
            "best": label == best,
            "has": label in has,
            "rejected": label in rejected,
            "ticked": label in ticked,
            "doubted": label in doubted and (label in has or not exclusive),
        }
        for label in labels
    ]
