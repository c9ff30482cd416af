"""The rows as a table: searched, filtered, and answered many at a time."""

from collections.abc import Iterable
from functools import partial
from itertools import count
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from scantly._features.block import Rows
from scantly._support.validation import check_count
from scantly._support.wording import excerpt
from scantly._workflow.records import Record
from scantly.io._ours import Origin
from scantly.review._changes import Move, Rule, Step
from scantly.review._page.column import Column
from scantly.review._page.desk import Desk, OutOfDate, require_strings
from scantly.review._page.outlook import Outlook

_PAGE, _MOST_SHOWN, _MOST_BY_MEANING = 50, 1000, 200
_LONGEST_TEXT, _MOST_FACTS = 300, 3
_RESULTS_KEPT = 8
_PEOPLE = (Origin.GIVEN, Origin.ANSWERED, Origin.CORRECTED)


class Table:
    def __init__(self, desk: Desk) -> None:
        self._desk, rows = desk, desk.columns[0].review._rows
        # As rules compare them.
        columns = [[_plain(cell) for cell in column] for column in rows.strings]
        self._texts = Rows.of(columns).joined() if columns else [""] * len(rows)
        # An answer goes to the rows that were counted on the page, whatever was learned since.
        self._results: dict[int, tuple[int, NDArray, Outlook]] = {}
        self._numbers, self._lock = count(1), Lock()

    def rows(
        self,
        column: int = 0,
        text: str = "",
        by_meaning: bool = False,
        label: str | None = None,
        flag: str | None = None,
        source: str | None = None,
        confidence: tuple[float, float] | None = None,
        limit: int = _PAGE,
    ) -> Record:
        """The label "" finds the rows that have none, and the flag "any" those that have one."""
        require_strings(text, label or "", flag or "", source or "")
        desk, own = self._desk, self._desk.column(column)
        lookout, meaning = own.lookout, own.review._space.meaning
        lookout.refresh()
        with desk.lock:
            is_behind, outlook = lookout.is_behind, lookout.now(desk.revision)
            again = list(own.answers.again)
        wanted = np.ones(len(self._texts), bool) if label is None else outlook.has(label)
        if flag == "split":
            wanted &= np.isin(np.arange(len(wanted)), again)
        elif flag:
            wanted &= outlook.flags != "" if flag == "any" else outlook.flags == flag
        if source:
            wanted &= outlook.sources == source
        if confidence:
            low, high = map(float, confidence)
            wanted &= (low <= outlook.confidence) & (outlook.confidence < high)
        found, text = np.flatnonzero(wanted), text.strip()
        if text and by_meaning and meaning:
            found = _best(found, meaning.likeness(text)[found])
        elif words := _plain(text):
            found = np.array([row for row in found.tolist() if words in self._texts[row]], int)
        with self._lock:
            self._results[result := next(self._numbers)] = column, found, outlook
            self._results.pop(result - _RESULTS_KEPT, None)
        shown = found[: min(check_count("limit", limit), _MOST_SHOWN)].tolist()
        sets = list(outlook.sets)
        return {
            "result": result,
            "rows": [self._row(row, outlook, sets) for row in shown],
            "n_found": len(found),
            "n_said": sum(int((outlook.sources[found] == own).sum()) for own in _PEOPLE),
            "has_more": len(shown) < min(len(found), _MOST_SHOWN),
            "has_meaning": meaning is not None,
            "is_behind": is_behind,
        }

    def _row(self, row: int, outlook: Outlook, sets: list[tuple[str, ...]]) -> Record:
        cells, confidence = self._desk.cells, float(outlook.confidence[row])
        return cells.where(row) | {
            "text": cells.summary(row, _LONGEST_TEXT),
            "facts": cells.facts(row, _MOST_FACTS),
            "labels": sets[outlook.codes[row]],
            "confidence": None if np.isnan(confidence) else confidence,
            "flag": outlook.flags[row],
            "source": outlook.sources[row],
        }

    def bulk(
        self, revision: int, result: int, label: str | None, rows: list[int] | None = None
    ) -> Record:
        """Give `rows`, or all that a search found, a label. With None, each keeps what it shows."""
        if not (kept := self._results.get(result)):
            raise OutOfDate("The table had moved on in another tab, so nothing was saved.")
        place, found, outlook = kept
        check_row = self._desk.column(place).review._check_row
        chosen = found.tolist() if rows is None else map(check_row, rows)
        return self._desk.change(partial(_bulk, outlook, label, chosen), revision, place)

    def rule(self, column: Column, label: str, contains: str) -> Move:
        """Rows that contain the words get the label, unless people's labels speak against it."""
        require_strings(label, contains)
        column.review._checked(0, [label], [])
        rule, words = Rule(label, contains.strip()), _plain(contains)
        if not words or not any(words in text for text in self._texts):
            raise ValueError(f"No row contains {excerpt(contains)}.")
        if rule in column.answers.rules:
            raise ValueError("There is such a rule already.")
        return Move((rule,))


def _bulk(outlook: Outlook, label: str | None, rows: Iterable[int], column: Column) -> Move:
    if label is None:
        known, task, sets = set(column.answers.known()), column.answers.task, list(outlook.sets)
        sound = [task.is_settled(own) and known.issuperset(own) for own in sets]
        pairs = ((row, outlook.codes[row]) for row in rows)
        steps = [Step(row, sets[code]) for row, code in pairs if sound[code]]
    else:
        require_strings(label)
        accept = column.review._checked(0, [label], []).accept
        steps = [Step(row, accept) for row in rows]
    if not steps:
        raise ValueError("None of those rows has a label to save.")
    return Move(tuple(steps), action="bulk")


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _best(rows: NDArray, likeness: NDArray) -> NDArray:
    if len(rows) > _MOST_BY_MEANING:
        best = np.argpartition(-likeness, _MOST_BY_MEANING)[:_MOST_BY_MEANING]
        rows, likeness = rows[best], likeness[best]
    return rows[np.lexsort([rows, -likeness])]
