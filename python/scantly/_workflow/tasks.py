"""Whether a file's labels are tags or classes."""

import warnings
from collections import Counter
from collections.abc import Callable
from itertools import chain
from typing import Any

from scantly.io import Dataset

NOUNS = {"tag": "tag", "classify": "class"}
# Among classes, a|b marks a doubt. More such cells than this are lists of tags.
_MOST_DOUBTS = 0.2


def read_for(task: str | None, read: Callable[[dict[str, Any]], Dataset]) -> tuple[Dataset, str]:
    """The data as the task needs it, and the task. `read` takes options of `io.read`."""
    if task is None:
        with warnings.catch_warnings(action="ignore"):
            task = "tag" if _holds_tags(read({})) else "classify"
    return read({"tag_separator": "|"} if task == "classify" else {}), str(task)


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
