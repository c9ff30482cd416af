"""What every format's writer is given, and what it must offer."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from scantly._workflow.records import as_json

Value = str | float | list[str] | None
Columns = Mapping[str, Sequence[Value]]
"""New columns by name, each with a value for every row of the data set."""


class Writer(Protocol):
    endings: tuple[str, ...]
    """What a copy may be called. The first is the usual one."""
    taken: list[str]
    """The names of the columns that the file has."""

    def notices(self, words: Sequence[str]) -> list[str]:
        """What a copy cannot keep, if its new cells are made of `words`."""

    def with_columns(self, columns: Columns) -> bytes: ...


def joined(value: Value, layout: dict[str, Any]) -> str | float | None:
    """A list as one cell, in the way that the file lists its own tags."""
    if not isinstance(value, list):
        return value
    used = (layout.get("tag_separators") or [])[:1]
    for mark in filter(None, [*used, "|"]):
        if not any(mark in item for item in value):
            is_spaced = mark in (",", ";") and mark != layout.get("separator")
            return (mark + " " * is_spaced).join(value)
    return as_json(value)
