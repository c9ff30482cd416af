"""Whether a file's labels are tags or classes, and the file as that task needs it."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from scantly._core.labels import tag_separator
from scantly._tasks import TASKS
from scantly._workflow.columns import Contents
from scantly._workflow.notation import notation_of
from scantly.io import Dataset
from scantly.io._read import read_sheet
from scantly.io._source import Reading
from scantly.io._tags import is_plural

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
        return tag_separator(
            cells,
            listed=list(self._listed),
            exclusive=TASKS[self._task].exclusive if self._task else None,
            is_plural=is_plural(source.layout["tag_columns"][0]),
            has_decimal_commas=source.layout.get("separator") == ";",
        )
