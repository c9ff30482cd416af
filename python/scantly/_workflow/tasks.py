"""Whether a file's labels are tags or classes."""

import warnings
from collections import Counter
from collections.abc import Collection
from itertools import chain
from typing import Any

from scantly._workflow.notation import notation_of
from scantly.io import Dataset
from scantly.io._read import read_sheet

NOUNS = {"tag": "tag", "classify": "class"}
# Among classes, a|b marks a doubt. More such cells than this are lists of tags.
_MOST_DOUBTS = 0.2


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
    if task is None:
        with warnings.catch_warnings(action="ignore"):
            task = "tag" if _holds_tags(read_sheet(source, **reading)) else "classify"
    bars = {"tag_separator": "|"} if task == "classify" else {}
    data = read_sheet(source, **bars | reading)
    data.layout |= notation_of(data)
    return data, str(task)


def _holds_tags(data: Dataset) -> bool:
    rows = [frozenset(tags) for tags in data.tags if tags]
    several, marks = [row for row in rows if len(row) > 1], data.layout.get("tag_separators")
    if any(data.rejected) or not marks:
        return any(data.rejected) or bool(several)
    if marks == ["|"]:
        return len(several) > _MOST_DOUBTS * len(rows)
    # The parts of a class such as "History, Modern" are always seen together, and only so.
    n_settings = Counter(chain.from_iterable(set(rows)))
    return any(n_settings[tag] > 1 for row in several for tag in row) or 2 * len(several) > len(
        rows
    )
