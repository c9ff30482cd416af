"""Reads what people typed into an earlier copy, and tells it from what the model wrote there."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from scantly._workflow.doubts import placeholders
from scantly._workflow.labelling.likeness import Spellings, gist, same_labels, unguarded
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.notation import split_labels
from scantly.io import Dataset
from scantly.io._cells import as_seen, presence
from scantly.io._ours import CHOICE, Added, Flag, Origin, added_sets, our_columns

_PEOPLE = (Origin.ANSWERED, Origin.CORRECTED)
# If more suggestions than this were deleted, the column was cleared, and no row was judged.
_MOST_CLEARED = 0.5
_DENIAL = re.compile(
    r"(n|no|not|nope|wrong|incorrect|bad|false|0|nein|falsch|non|faux|não|nee|fout|нет|unsure|skip)\b"
    r"|[?✗✘❌错錯否]"
)
_SAMPLE, _MOSTLY = 100, 0.6


class _Row(NamedTuple):
    """A row's cells in our columns."""

    suggested: Any = None
    confidence: Any = None
    flag: Any = None
    source: Any = None
    choices: Any = None
    reviewed: Any = None
    spot_check: Any = None


def sets_for(data: Dataset) -> list[Added]:
    """The sets of our columns that are about this label column. The last is the newest."""
    own = data.layout.get("tag_columns") or []
    return [
        added
        for column, added in added_sets(data.cells)
        if (column in own if column else not _is_about_another(data, added))
    ]


def _is_about_another(data: Dataset, added: Added) -> bool:
    """A set does not name its label column, but repeats that column's labels."""
    suggested, sources = data.cells[added["suggested"]], data.cells.get(added.get("source", ""))
    rows = [row for row, cell in enumerate(suggested) if as_seen(cell)]
    given = [row for row in rows if gist(sources[row]) == Origin.GIVEN] if sources else rows

    def agreement(cells: Sequence[Any]) -> float | None:
        filled = list(islice((row for row in given if as_seen(cells[row])), _SAMPLE))
        n_same = sum(same_labels(cells[row], suggested[row]) for row in filled)
        return n_same / len(filled) if filled else None

    ours = agreement(data.tags)
    if ours is not None and ours >= _MOSTLY:
        return False
    others = data.cells.keys() - our_columns(data.cells) - set(data.layout.get("tag_columns") or ())
    return any((agreement(data.cells[name]) or 0) >= _MOSTLY for name in others)


def read_copy(
    data: Dataset, added: Added, found: Labelling, spellings: Spellings, unlabeled: Collection[str]
) -> None:
    """Add to `found` what people wrote, or what the copy carries from their earlier work."""
    nothing = [None] * len(data)
    columns = (data.cells[added[role]] if role in added else nothing for role in _Row._fields)
    rows = list(map(_Row._make, zip(*columns, strict=True)))
    reader = _Reader(data, found, spellings, unlabeled)
    if "choices" not in added:
        for number, row in enumerate(rows):
            reader.read_released(number, row)
        return
    n_cleared = sum(bool(as_seen(row.choices)) and not as_seen(row.suggested) for row in rows)
    reader.heeds_clearing = n_cleared <= _MOST_CLEARED * len(rows)
    for row in rows:
        reader.learn_new_names(row)
    for number, row in enumerate(rows):
        reader.read(number, row)


def holds_lists(data: Dataset) -> bool:
    """Whether a copy's own columns show that its rows have tags."""
    for added in sets_for(data):
        flags = map(as_seen, data.cells.get(added.get("flag", ""), ()))
        cells = [cell for cell in data.cells[added["suggested"]] if as_seen(cell)]
        n_lists = sum(isinstance(cell, list) or "|" in as_seen(cell) for cell in cells)
        if Flag.NO_TAG in flags or 20 * n_lists > len(cells):
            return True
    return False


def _entries(choices: Any) -> Iterator[tuple[str, str]]:
    text, start = as_seen(choices), 0
    while start < len(text) and (found := CHOICE.match(text, start)):
        yield found[1], found[2]
        start = found.end()


class _Reader:
    def __init__(
        self, data: Dataset, found: Labelling, spellings: Spellings, unlabeled: Collection[str]
    ) -> None:
        self._data, self._found, self._spellings = data, found, spellings
        self._unlabeled, self._has_column = unlabeled, any(found.given)
        self._read: dict[str, list[str]] = {}
        self.heeds_clearing = True

    def learn_new_names(self, row: _Row) -> None:
        """A label that was renamed is no misspelling of its old name, however alike they look."""
        if isinstance(row.choices, str) and "(renamed)" in row.choices:
            for cell, _ in islice(_entries(row.choices), 1):
                for name in self._names(cell):
                    self._spellings.prefer(unguarded(name))

    def read(self, number: int, row: _Row) -> None:
        found, entries, origin = self._found, list(_entries(row.choices)), gist(row.source)
        for cell, remark in entries[1:]:
            if remark == "rejected":
                self._reject(number, self._labels(cell))
        # Without its `choices`, a row's `source` is all that there is to go by.
        written = entries[0][0] if entries else row.suggested if origin else ""
        former = [cell for cell, remark in entries[1:] if remark == "renamed"]
        if former and same_labels(former[0], found.given[number]):
            found.follow_rename(number, self._labels(written))
        if not same_labels(row.suggested, written):
            self._typed(number, self._labels(row.suggested), self._labels(written), origin)
        elif origin in _PEOPLE and not (found.is_exclusive and not as_seen(written)):
            found.replace(number, self._labels(row.suggested), Origin(origin))
        elif origin == Origin.GIVEN and not self._has_column:
            found.replace(number, self._labels(row.suggested), Origin.GIVEN)
        elif origin in (Origin.MODEL, Origin.RULE):
            found.written[number] = row.suggested
        if origin not in (*_PEOPLE, Origin.GIVEN) and found.origins[number] == Origin.GIVEN:
            found.typed_in.update([number] if origin else [])
        if not (origin or entries):
            found.new.add(number)
        elif mark := gist(row.spot_check):
            found.spot.append(number)
            if mark != "todo" and not found.origins[number] and same_labels(row.suggested, written):
                self._checked(number, row, mark)

    def _checked(self, number: int, row: _Row, mark: str) -> None:
        """A person looked at the suggestion, and left a word in the place of todo."""
        found, suggested = self._found, self._labels(row.suggested)
        label = None if mark in ("ok", "done") else self._spellings.known(as_seen(row.spot_check))
        # Among labels such as yes and no, the word may as well be about the suggestion.
        if label and presence(label) is None:
            found.replace(number, [label], Origin.ANSWERED)
        elif _DENIAL.match(mark):
            self._reject(number, suggested if found.is_exclusive else [])
        elif suggested or not found.is_exclusive:
            found.replace(number, suggested, Origin.ANSWERED)

    def _typed(self, number: int, labels: list[str], written: list[str], origin: str) -> None:
        found = self._found
        if not (labels or self.heeds_clearing):
            if origin in _PEOPLE:
                found.replace(number, written, Origin(origin))
        elif labels or not found.is_exclusive:
            found.replace(number, labels, Origin.CORRECTED)
        elif not found.given[number]:
            self._reject(number, written)
            found.written[number] = written

    def read_released(self, number: int, row: _Row) -> None:
        """Such a copy has no record of what it said, so only some edits can be seen."""
        found, given = self._found, self._found.given[number]
        names = self._names(row.suggested)
        if gist(row.reviewed) == "yes":
            if names or not found.is_exclusive:
                found.replace(number, self._labels(row.suggested), Origin.ANSWERED)
            return
        was_kept = given and gist(row.flag) != Flag.WRONG and gist(row.confidence) == "1"
        was_empty = not as_seen(row.confidence) and not given
        if names and (was_empty or (was_kept and not same_labels(names, given))):
            found.replace(number, self._labels(row.suggested), Origin.CORRECTED)
        elif not found.origins[number] and names:
            found.written[number] = row.suggested

    def _reject(self, number: int, names: Sequence[str]) -> None:
        found = self._found
        fresh = [name for name in names if name not in found.labels[number]]
        found.rejected[number] = list(dict.fromkeys([*found.rejected[number], *fresh]))

    def _names(self, cell: Any) -> list[str]:
        text = as_seen(cell)
        if text not in self._read:
            is_one = not isinstance(cell, list) and self._spellings.known(text)
            bare = unguarded(cell) if isinstance(cell, str) else cell
            names = [text] if is_one else split_labels(self._data, [bare])[0] if text else []
            new = [name for name in names if not self._spellings.known(name)]
            blank = {*placeholders(Counter(["", *new])), *self._unlabeled}
            self._read[text] = [name for name in names if name not in blank]
        return self._read[text]

    def _labels(self, cell: Any) -> list[str]:
        parts = (label for name in self._names(cell) for label in self._spellings.split(name))
        return list(dict.fromkeys(parts))
