"""What every format's writer is given, and what it must offer."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from scantly._workflow.records import as_json

Value = str | float | list[str] | list[int] | None
Columns = Mapping[str, Sequence[Value]]
"""New columns by name, each with a value for every row of the data set."""


class Writer(Protocol):
    endings: tuple[str, ...]
    """What a copy may be called. The first is the usual one."""
    taken: list[str]
    """The names of the columns that the file has."""
    numbers_labels: bool
    """Whether the file stores labels such as 7 as numbers, and not as text."""

    def notices(self, words: Sequence[str]) -> list[str]:
        """What a copy cannot keep, if its new cells are made of `words`."""

    def with_columns(self, columns: Columns) -> bytes: ...


def is_whole_number(name: str) -> bool:
    """A spreadsheet keeps 15 digits."""
    return bool(re.fullmatch("0|-?[1-9][0-9]{0,14}", name))


def as_numbers(values: Sequence[Value]) -> Sequence[Value]:
    """A column whose labels are all whole numbers, with those as numbers."""
    cells: list[Any] = [value if isinstance(value, list) else [value] for value in values]
    names = [name for cell in cells for name in cell if name is not None]
    if not all(isinstance(name, str) and is_whole_number(name) for name in names):
        return values
    return [
        [*map(int, v)] if isinstance(v, list) else None if v is None else int(v) for v in values
    ]


def joined(value: Value, layout: dict[str, Any]) -> str | float | None:
    """A list as one cell, in the way that the file lists its own tags."""
    if not isinstance(value, list):
        return value
    value = list(map(str, value))
    used = (layout.get("tag_separators") or [])[:1]
    for mark in filter(None, [*used, "|"]):
        if not any(mark in item for item in value):
            is_spaced = mark in (",", ";") and mark != layout.get("separator")
            return (mark + " " * is_spaced).join(value)
    return as_json(value)
