"""Knows rows again by their content, so that an answer never lands on the wrong one."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from scantly._features.block import Rows
from scantly._features.fingerprints import fingerprints
from scantly._support.runtime import Job
from scantly._workflow.labelling.journal import CHANGES, Entry, Journal, latest
from scantly._workflow.labelling.likeness import gist

_MOST_GROWTH = 1.05


def row_keys(rows: Rows, job: Job) -> list[str]:
    """A hash of the cells that a model reads, and a number that tells equal rows apart."""
    # Sorted, since more rows can turn a column of text into one of categories.
    cells = (sorted(row, key=str.split) for row in zip(*rows.strings, strict=True))
    columns = list(map(list, zip(*cells, strict=True)))
    prints = fingerprints(Rows.of(columns, rows.matrices), job)
    return _numbered(f"{content:016x}" for content in prints.tolist())


def cell_keys(table: Mapping[str, Sequence[Any]], names: Sequence[str]) -> list[str]:
    """The same of a file's own cells, which outlives a spreadsheet's ways of writing them."""
    rows = zip(*(map(gist, table[name]) for name in names), strict=True)
    return _numbered(digest(*row)[:16] for row in rows)


def content_of(key: str) -> str:
    return key.partition("-")[0]


def _numbered(hashes: Iterable[str]) -> list[str]:
    keys, seen = [], Counter[str]()
    for content in hashes:
        seen[content] += 1
        keys.append(f"{content}-{seen[content]}")
    return keys


def digest(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode(errors="replace")).hexdigest()


class RowFinder:
    """Ties the lines of a journal to rows that have no file behind them."""

    def __init__(self, keys: list[str]) -> None:
        self.keys = keys

    def facts(self) -> Entry:
        """What the journal records of the data as a whole."""
        return {"rows": len(self.keys), "data": digest(*self.keys)}

    def is_unchanged(self, entries: list[Entry]) -> bool:
        return bool(latest(entries, "data") == self.facts()["data"])

    def where(self, row: int) -> Entry:
        return {"row": row, "key": self.keys[row]}

    def rows_of(self, events: list[Entry]) -> list[int | None]:
        rows = {key: row for row, key in enumerate(self.keys)}
        return [rows.get(event.get("key", "")) for event in events]

    def is_outdated(self, row: int, answer: Entry) -> bool:
        """Whether someone has given the row another label since this answer."""
        return False

    def standing(self, entries: list[Entry]) -> list[tuple[int | None, Entry]]:
        """A journal's changes and estimates that were not undone, with their rows if found."""
        events = list(self._still_random(entries))[1:]
        kept: dict[int, tuple[int | None, Entry]] = {}
        # An undo names a batch, or a change to the labels, by its id, and one step by its row.
        by_id: defaultdict[int, list[int]] = defaultdict(list)
        by_row: defaultdict[object, list[int]] = defaultdict(list)
        estimates: list[int] = []

        def drop(place: int) -> None:
            # An estimate rests on every answer before it.
            while kept[place][1]["event"] != "skip" and estimates and estimates[-1] > place:
                del kept[estimates.pop()]
            del kept[place]

        for place, (row, event) in enumerate(zip(self.rows_of(events), events, strict=True)):
            kind, which = event["event"], event.get("key") if row is None else row
            if kind == "undo" and "of" in event:
                for undone in by_id.pop(event["of"], ()):
                    drop(undone)
            elif kind == "undo" and by_row[which]:
                drop(by_row[which].pop())
            elif kind == "estimate":
                estimates.append(place)
                kept[place] = row, event
            elif kind in CHANGES:
                is_one = kind in ("answer", "skip") and "action" not in event
                (by_row[which] if is_one else by_id[event.get("id", 0)]).append(place)
                kept[place] = row, event
        return list(kept.values())

    def _still_random(self, entries: list[Entry]) -> Iterator[Entry]:
        """A row that was drawn before the sheet grew does not stand for the sheet any more."""
        has_grown = False
        for entry in entries:
            if entry.get("event", "data") == "data" and isinstance(entry.get("rows"), int):
                has_grown = len(self.keys) > _MOST_GROWTH * entry["rows"]
            yield entry | {"random": False} if has_grown else entry


class TiedJournal(NamedTuple):
    """A journal, with a way to find its rows that knows more than their features."""

    journal: Journal
    finder: RowFinder
