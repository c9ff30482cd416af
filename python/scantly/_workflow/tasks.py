"""Whether a file's labels are tags or classes, and the file as that task needs it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

from scantly._workflow.columns import Contents
from scantly._workflow.notation import notation_of
from scantly.io import Dataset
from scantly.io._read import read_sheet
from scantly.io._source import Reading
from scantly.io._tags import SEPARATORS, cutter, is_plural

# Among classes, a|b marks a doubt. More such cells than this are lists of tags.
_MOST_DOUBTS = 0.2
_ENOUGH_CELLS = 15
_FRACTION = re.compile(r"-?\d+(?:,(\d+))?")


def read_for(
    task: str | None,
    source: Any,
    reading: dict[str, Any],
    by_content: bool,
    unlabeled: Collection[str] = (),
    vocabulary: Collection[str] = (),
) -> tuple[Dataset, str]:
    """The data as the task needs it, with its `cells`, and the task.

    `source` and `reading` are arguments of `io.read`. With `by_content`, what the columns hold
    outranks their names; `unlabeled` then counts as empty, and `vocabulary` shows the labels.
    """
    if by_content:
        reading = reading | {"chooser": _Sheet(task, unlabeled, vocabulary)}
    elif task == "classify":
        reading = {"tag_separator": "|"} | reading
    data = read_sheet(source, **reading)
    data.layout |= notation_of(data)
    return data, str(task or ("tag" if _holds_tags(data) else "classify"))


def _holds_tags(data: Dataset) -> bool:
    sizes = [len(tags) for tags in data.tags if tags]
    most = _MOST_DOUBTS * len(sizes) if data.layout.get("tag_separators") == ["|"] else 0
    return any(data.rejected) or sum(size > 1 for size in sizes) > most


class _Sheet(Contents):
    def __init__(
        self, task: str | None, unlabeled: Collection[str], listed: Collection[str]
    ) -> None:
        super().__init__(unlabeled, listed)
        self._task = task

    def tag_separator(self, source: Reading, cells: Counter[str]) -> str | None:
        """Where the label cells are split: "" for nowhere, and None where `io.read` would."""
        known = [cell for cell in cells if cell in self._listed]
        cells = Counter({cell: n for cell, n in cells.items() if cell and cell not in self._listed})
        whole = "" if any("|" in cell for cell in chain(cells, self._listed)) else "|"
        promised = self._task == "tag" or is_plural(source.layout["tag_columns"][0])
        marks = "|" if self._task == "classify" else SEPARATORS.replace("#", "")
        present = [mark for mark in marks if any(mark in cell for cell in cells)]
        is_vouched = not present and any(mark in name for name in known for mark in marks + " ")
        are_grades = _are_fractions(cells, source.layout.get("separator"))
        if is_vouched or (are_grades and self._task != "tag"):
            return whole
        cells.update(list(self._listed))
        listing = [mark for mark in present if _are_lists(cells, mark, promised)]
        if not listing:
            is_spaced = not present and self._task != "classify" and (promised or _are_words(cells))
            return None if is_spaced or (self._task == "tag" and present != ["|"]) else whole
        # In "Food|Cafe; Travel|Rail", the bars are within the tags.
        best = min(listing, key=lambda mark: len(_pieces(cells, mark)))
        is_outer = best != present[0] and not _are_lists(_pieces(cells, best), present[0], False)
        return best if is_outer or self._task == "classify" else None


def _split(cells: Iterable[str], mark: str) -> dict[str, tuple[str, ...]]:
    split = cutter({"tag_separators": [mark]}).split
    return {cell: tuple(filter(None, map(str.strip, split(cell)))) for cell in cells}


def _pieces(cells: Counter[str], mark: str) -> Counter[str]:
    rows = _split(cells, mark)
    return Counter(chain.from_iterable(set(rows[cell]) for cell in cells.elements()))


def _are_lists(cells: Counter[str], mark: str, promised: bool) -> bool:
    """Tags change places or stand alone. The pieces of a name or of a path keep their places."""
    rows = _split(cells, mark)
    lists = {cell: row for cell, row in rows.items() if len(row) > 1}
    alone = {row[0] for row in rows.values() if len(row) == 1}
    before, uses = defaultdict(set), _pieces(cells, mark)
    for row in rows.values():
        # A name may recur along its own path, as in "Clothing|Clothing|Tops".
        for piece, place in {row[at]: at for at in reversed(range(len(row)))}.items():
            before[piece].add((place, row[place - 1] if place else None))
    moving = {piece for piece, seen in before.items() if len(dict(seen)) > 1}

    def is_loose(cell: str) -> bool:
        row = lists[cell]
        # The start of a path may stand alone too, but then its end has only one start.
        may_be_path = mark == "|" and len(before[row[-1]]) == 1 and (cells[cell] > 1 or is_usual)
        return not moving.isdisjoint(row) or not (may_be_path or alone.isdisjoint(row))

    is_usual = sum(map(cells.__getitem__, lists)) > _MOST_DOUBTS * cells.total()
    if not lists or 2 * sum(map(is_loose, lists)) >= len(lists):
        return bool(lists)
    if mark != "|" and _are_single(cells, lists) and len(set(map(len, lists.values()))) > 1:
        return True
    n_held = sum(any(uses[piece] > 1 for piece in row) for row in lists.values())
    is_even = is_usual and len(set(map(len, rows.values()))) == 1
    is_name = mark in ",，、 " or (mark == "|" and is_even)
    return 2 * n_held < len(lists) and (promised or not is_name)


def _are_single(cells: Counter[str], some: Collection[str]) -> bool:
    """Whether hardly any of `some` cells recurs, as a class would."""
    n_single = sum(cells[cell] == 1 for cell in some)
    return n_single >= max(_ENOUGH_CELLS, 0.8 * sum(cells[cell] for cell in some))


def _are_words(cells: Counter[str]) -> bool:
    """Names have spaces too, so it takes more to suspect that they part tags."""
    phrases = [cell for cell in cells if " " in cell]
    n_made = sum(cells.keys() >= set(cell.split()) for cell in phrases)
    are_mixed = len(_pieces(cells, " ")) < len(cells) and _are_lists(cells, " ", False)
    return 2 * n_made > len(phrases) or are_mixed or _are_single(cells, phrases)


def _are_fractions(cells: Iterable[str], separator: str | None) -> bool:
    """Grades such as 1,5 have a decimal comma, and are no lists of numbered tags."""
    found = list(map(_FRACTION.fullmatch, cells))
    endings = {each[1] for each in found if each} - {None}
    return all(found) and bool(endings) and (separator == ";" or endings <= {"0", "5", "25", "75"})
