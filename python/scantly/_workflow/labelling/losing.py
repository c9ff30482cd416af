"""Whether replacing a file would lose what people wrote in it."""

import warnings
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from scantly._support.wording import counted
from scantly._workflow import tasks
from scantly._workflow.doubts import placeholders
from scantly._workflow.labelling.copies import sets_for
from scantly._workflow.labelling.finding import cell_keys, content_of
from scantly._workflow.labelling.gathering import Gatherer
from scantly._workflow.labelling.journal import header_of
from scantly._workflow.labelling.likeness import gist, same_labels
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.labelling.reviews import identifying_columns
from scantly._workflow.rows import without_marks
from scantly.io import Dataset, read_batches
from scantly.io._cells import as_text
from scantly.io._ours import CHOICE, Origin, added_sets, our_columns
from scantly.io._read import read_sheet

_OF_RECORDS = frozenset({"file", "row", "tag", "class"})
_OF_SCORES = frozenset({"score", "scores", "f1"})


def work_only_in(
    path: Path, data: Dataset, found: Labelling, task: str, reading: dict[str, Any]
) -> str | None:
    """What `path` holds that the record `found` of `data` does not, as a phrase."""
    path = path.expanduser()
    if not path.is_file() or not path.stat().st_size:
        return None
    with warnings.catch_warnings(action="ignore"):
        old = _read(path, data, task, reading)
        if old is None:
            return "is not a copy of this sheet, and may hold other work"
        marks = placeholders(Counter(name for row in old.tags for name in row or [""]))
        old = without_marks(old, set(marks).difference(found.names()))
        theirs = Gatherer(old, task, vocabulary=found.names()).found
    if any("choices" not in added for _, added in added_sets(old.cells)):
        return "is a copy from an earlier release, in which corrections cannot be told from guesses"
    equals = _equal_rows(old, data)
    n_labels = sum(
        not any(_is_kept(theirs, row, found, other, old) for other in equals[row])
        for row in range(len(old))
        if theirs.origins[row] or theirs.rejected[row]
    )
    if n_labels:
        return f"has people's labels on {counted(n_labels, 'row')} that the input lacks"
    if n_cells := _other_cells(old, data, equals):
        return f"has {counted(n_cells, 'filled cell')} that the input lacks"
    return None


def holds_labels(path: Path) -> bool:
    """Whether the file is a journal or a labelled sheet, and not some command's records."""
    path = path.expanduser()
    if not path.is_file():
        return False
    if "scantly_journal" in header_of(path):
        return True
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):
        start = next(read_batches(path, 1000))
        names = start.layout.get("columns", [])
        is_records = not _OF_RECORDS.isdisjoint(names[:2]) and not _OF_SCORES.isdisjoint(names)
        return bool(our_columns(names)) or (any(start.tags) and not is_records)
    return False


def _read(path: Path, data: Dataset, task: str, reading: dict[str, Any]) -> Dataset | None:
    limits = {"limits": reading.get("limits")}
    bars = {"tag_separator": "|"} if task == "classify" else {}
    for read in (
        lambda: read_sheet(path, **bars | reading | {"like": data.layout}),
        lambda: tasks.read_for(task, path, limits, by_content=True)[0],
    ):
        with suppress(ValueError):
            return read()
    return None


def _equal_rows(old: Dataset, data: Dataset) -> list[list[int]]:
    """For each old row, the rows of `data` with the same content."""
    names = identifying_columns(data)
    if names and set(names) <= old.cells.keys():
        before, now = (map(content_of, cell_keys(each.cells, names)) for each in (old, data))
    elif isinstance(old.X, list) and isinstance(data.X, list):
        before, now = (map(gist, each.X) for each in (old, data))
    else:
        return [[] for _ in range(len(old))]
    rows = defaultdict(list)
    for row, content in enumerate(now):
        rows[content].append(row)
    return [rows[content] for content in before]


def _is_kept(theirs: Labelling, row: int, found: Labelling, other: int, old: Dataset) -> bool:
    if not theirs.origins[row]:
        return bool(found.origins[other]) or set(theirs.rejected[row]) <= set(found.rejected[other])
    if not found.origins[other]:
        return False
    labels, is_answered = theirs.labels[row], found.origins[other] == Origin.ANSWERED
    is_same = same_labels(labels, found.labels[other])
    if theirs.origins[row] == Origin.ANSWERED and is_answered:
        return True
    # A label that only came along from an earlier input gives way to the present one.
    return is_same or (theirs.origins[row] == Origin.GIVEN and _came_along(old, row, labels))


def _came_along(old: Dataset, row: int, labels: list[str]) -> bool:
    for added in sets_for(old)[-1:]:
        written = CHOICE.match(as_text(old.cells[added["choices"]][row]))
        was_given = "source" in added and gist(old.cells[added["source"]][row]) == Origin.GIVEN
        return bool(was_given and written and same_labels(labels, written[1]))
    return False


def _other_cells(old: Dataset, data: Dataset, equals: list[list[int]]) -> int:
    """Remarks, or another column's labels, that someone added to rows of the copy."""
    apart = our_columns(old.cells).union(old.layout.get("tag_columns") or ())
    n_cells = 0
    for name in old.cells.keys() - apart if data.cells else ():
        ours = data.cells.get(name) or [None] * len(data)
        if list(ours) != list(old.cells[name]):
            pairs = zip(old.cells[name], equals, strict=True)
            filled = (rows for cell, rows in pairs if rows and as_text(cell))
            n_cells += sum(not any(as_text(ours[row]) for row in rows) for rows in filled)
    return n_cells
