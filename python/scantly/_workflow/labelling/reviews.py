"""Finds the journals that belong to a sheet's label column, and their answers' rows."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from scantly._features.columns import read_rows
from scantly._support.runtime import Job
from scantly._support.wording import excerpt
from scantly._workflow.labelling.finding import RowFinder, cell_keys, content_of, digest, row_keys
from scantly._workflow.labelling.journal import CHANGES, Entry, Journal, latest
from scantly._workflow.labelling.likeness import gist
from scantly._workflow.labelling.record import Labelling
from scantly.io import Dataset, read
from scantly.io._names import TEXT_NAMES, plain
from scantly.io._ours import Origin, our_columns

# A journal that names no column is another column's if so many answers share no label with this.
_TELLING_ANSWERS = 5


def features_to_review(data: Dataset) -> object:
    """Named columns may have gaps, and an explanation can name them."""
    if isinstance(data.X, np.ndarray):
        return dict(zip(data.feature_names, data.X.T, strict=True))
    return data.X


def column_of(data: Dataset) -> list[str]:
    return list(data.layout.get("tag_columns") or ())


def identifying_columns(data: Dataset) -> list[str]:
    roles = ("text_columns", "number_columns")
    names = [data.layout.get("id_column"), *chain(*(data.layout.get(r) or () for r in roles))]
    return [name for name in names if name in data.cells]


class Sheet:
    """A file's rows, and the keys by which its journals may know them."""

    def __init__(
        self, data: Dataset, found: Labelling, path: Path | None, reading: dict[str, Any]
    ) -> None:
        """`found` is what the file itself says. `path` and `reading` say how `data` was read."""
        self.data, self.found, self._path, self._reading = data, found, path, reading
        self._cell_keys: dict[tuple[str, ...], list[str]] = {}

    @cached_property
    def keys(self) -> list[str]:
        return _keys_of(self.data)

    @cached_property
    def released_keys(self) -> list[list[str]]:
        """A row that the release read and we do not, such as a second header, has no key here."""
        found = []
        for data in self._read_by_names():
            by_line = dict(zip(data.lines or count(), _keys_of(data), strict=False))
            lines = self.data.lines or range(len(self.data))
            found.append([by_line.get(line, f"line-{line}") for line in lines])
        return found

    def _read_by_names(self) -> Iterator[Dataset]:
        """The rows as the first release, which went by names, may have read them."""
        bars = {"tag_separator": "|"} if self.found.is_exclusive else {}
        named = {"tag_columns": column_of(self.data)}
        texts = [n for n in self.data.layout.get("text_columns", ()) if plain(n) in TEXT_NAMES]
        # It did not know the HTML columns of shops' exports for text.
        known = {"text_columns": [name for name in texts if "html" not in plain(name)]}
        for more in ({}, named, named | known) if self._path else ():
            data = None
            with suppress(ValueError), warnings.catch_warnings(action="ignore"):
                data = read(self._path or "", **bars | self._reading | more)
            if data is not None:
                yield data

    def cell_keys(self, names: list[str]) -> list[str]:
        if not (names and set(names) <= self.data.cells.keys()):
            return []
        if (key := tuple(names)) not in self._cell_keys:
            self._cell_keys[key] = cell_keys(self.data.cells, names)
        return self._cell_keys[key]


def _keys_of(data: Dataset) -> list[str]:
    rows = read_rows(BaseEstimator(), features_to_review(data), reset=True, gaps=True)
    return row_keys(rows, Job(1))


class SheetFinder(RowFinder):
    """Ties a journal to a file's rows, by the columns that the journal was begun with."""

    def __init__(self, sheet: Sheet, entries: list[Entry]) -> None:
        self._sheet, self._found = sheet, sheet.found
        names = latest(entries, "known_by")
        is_usable = isinstance(names, list) and sheet.cell_keys(list(map(str, names)))
        self._known_by = names if is_usable else identifying_columns(sheet.data)
        self._cells, keys = sheet.cell_keys(self._known_by), sheet.keys
        if older := {entry["key"] for entry in entries if "key" in entry and "cells" not in entry}:
            ways = [keys] if older.issubset(keys) else [keys, *sheet.released_keys]
            keys = max(ways, key=lambda way: len(older.intersection(way)))
        super().__init__(keys)
        n_rows = latest(entries, "rows")
        start = self._cells[:n_rows] if isinstance(n_rows, int) else []
        self._is_in_order = latest(entries, "cells") in (None, digest(*start))

    def facts(self) -> Entry:
        facts = super().facts() | {"column": column_of(self._sheet.data)}
        if self._cells:
            facts |= {"known_by": self._known_by, "cells": digest(*self._cells)}
        return facts

    def is_unchanged(self, entries: list[Entry]) -> bool:
        by_cells = self._cells and latest(entries, "cells") == digest(*self._cells)
        return bool(by_cells) or super().is_unchanged(entries)

    def where(self, row: int) -> Entry:
        where = super().where(row) | ({"cells": self._cells[row]} if self._cells else {})
        return where | ({"had": self._found.labels[row]} if self._found.origins[row] else {})

    def rows_of(self, events: list[Entry]) -> list[int | None]:
        by_cells = {key: row for row, key in enumerate(self._cells)}
        pairs = zip(events, super().rows_of(events), strict=True)
        rows = [by_cells.get(event.get("cells", ""), row) for event, row in pairs]
        moves = self._among_equals(rows, events)
        return [row if row is None else moves.get(row, row) for row in rows]

    def _among_equals(self, rows: list[int | None], events: list[Entry]) -> dict[int, int]:
        """Sorting reorders rows that differ only in their labels, so those must tell them apart."""
        pairs = zip(rows, events, strict=True)
        answers = {r: e for r, e in pairs if r is not None and e["event"] == "answer"}
        moved = {r: e for r, e in answers.items() if e.get("row") != r or not self._is_in_order}
        keys, found = self._cells or self.keys, self._found
        free = defaultdict(list)
        for row, key in enumerate(keys if moved else ()):
            if row in moved or row not in answers:
                free[content_of(key)].append(row)

        def likeness(row: int, answer: Entry) -> int:
            if found.origins[row] == Origin.ANSWERED:
                return 3 if set(found.labels[row]).issuperset(answer["accept"]) else 0
            if found.origins[row] == Origin.CORRECTED:
                return 2
            return int(found.labels[row] == answer.get("had", []))

        moves = {}
        for row, answer in moved.items():
            equals = free[content_of(keys[row])]
            moves[row] = max(equals, key=lambda other: (likeness(other, answer), other == row))
            equals.remove(moves[row])
        return moves

    def is_outdated(self, row: int, answer: Entry) -> bool:
        found = self._found
        is_typed = found.origins[row] == Origin.CORRECTED
        return is_typed and ("had" not in answer or set(answer["had"]) != set(found.labels[row]))


class Answered(NamedTuple):
    """What was done in one review."""

    path: Path
    changes: list[tuple[int | None, Entry]]
    """In order. Those that are about the labels as a whole have no row."""
    n_lost: int
    finder: SheetFinder

    @property
    def rows(self) -> set[int | None]:
        """Those that were answered."""
        return {row for row, event in self.changes if event["event"] == "answer"}


def journals_beside(path: Path | None) -> tuple[list[Path], list[Path]]:
    """The file's own, and the others. A copy, or next month's sheet, has their files' rows too."""
    if not path:
        return [], []
    found = sorted(each for each in path.parent.glob("*.journal") if each.is_file())
    own = [journal for journal in found if journal.name.startswith(f"{path.name}.")]
    return own, [journal for journal in found if journal not in own]


def read_answers(journal: Path, sheet: Sheet) -> Answered:
    entries = Journal(journal).read()
    finder = SheetFinder(sheet, entries)
    standing = [pair for pair in finder.standing(entries) if pair[1]["event"] in CHANGES]
    changes = [(row, event) for row, event in standing if row is not None or "key" not in event]
    lost = {event["key"] for row, event in standing if row is None and event["event"] == "answer"}
    return Answered(journal, changes, len(lost), finder)


def other_column(journal: Path, sheet: Sheet) -> str | None:
    """Why the journal is about some other column, if it is."""
    with warnings.catch_warnings(action="ignore"):
        entries = Journal(journal).read()
    data, found = sheet.data, sheet.found
    column, ours = latest(entries, "column"), column_of(data)
    if isinstance(column, list) and column and ours:
        is_same = set(map(gist, column)) == set(map(gist, ours))
        was_renamed = data.cells.keys().isdisjoint(map(str, column))
        if is_same or (was_renamed and _shares_labels(entries, found)):
            return None
        return f"is about the column {excerpt(column[0])}"
    if name := _better_column(entries, data, found):
        return f"has the labels of the column {excerpt(name)}"
    return "has other labels" if has_other_labels(entries, found) else None


def has_other_labels(entries: list[Entry], found: Labelling) -> bool:
    is_telling = any(found.labels) and len(_accepted(entries)) >= _TELLING_ANSWERS
    return is_telling and not _shares_labels(entries, found)


def _accepted(entries: list[Entry]) -> list[str]:
    answers = (entry for entry in entries if entry.get("event") == "answer")
    renamed = [gist(entry["old"]) for entry in entries if entry.get("event") == "rename"]
    return [gist(label) for answer in answers for label in answer["accept"]] + renamed


def _shares_labels(entries: list[Entry], found: Labelling) -> bool:
    return not set(map(gist, found.names())).isdisjoint(_accepted(entries))


def _better_column(entries: list[Entry], data: Dataset, found: Labelling) -> str | None:
    """A partly filled column that has more of the journal's labels than the label column."""
    accepted = set(_accepted(entries))
    most, best = len(accepted.intersection(map(gist, found.names()))), None
    for name in data.cells.keys() - our_columns(data.cells) - set(column_of(data)):
        values = set(map(gist, data.cells[name])) if most < len(accepted) else set()
        if "" in values and len(accepted & values) > most:
            most, best = len(accepted & values), name
    return best
