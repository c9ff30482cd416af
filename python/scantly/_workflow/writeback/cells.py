"""What every format's writer is given, and what it must offer."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

from scantly._workflow.notation import joined_labels, stored_label

_SECONDARY = ("source", "choices", "reviewed", "spot_check")
# A spreadsheet keeps 15 digits.
_WHOLE = re.compile("0|-?[1-9][0-9]{0,14}")

Value = str | float | list[Any] | None
Columns = Mapping[str, Sequence[Value]]
"""Columns by name, each with a value for every row of the data set.

One whose name the file has takes that column's place, and the others go to the right.
"""


class Look(NamedTuple):
    """What a format that has more than cells may do for the reader."""

    flags: Sequence[str] = ()
    """A row stands out where one of these columns is filled."""
    chances: Sequence[str] = ()
    offers: Mapping[str, Sequence[str]] = {}
    """The columns that people are meant to type in, and what to offer them there."""
    summary: Sequence[Sequence[Value]] = ()
    """Rows for a sheet of their own. A fraction there is a share."""


class Writer(ABC):
    endings: tuple[str, ...]
    """What a copy may be called. The first is the usual one."""
    taken: list[str]
    """The names of the columns that the file has."""
    numbers_labels = False
    """Whether the file stores labels such as 7 as numbers, and not as text."""

    def notices(self, words: Sequence[str]) -> list[str]:
        """What a copy cannot keep, if its new cells are made of `words`."""
        return []

    @abstractmethod
    def with_columns(self, columns: Columns, look: Look) -> bytes: ...


def names_for(
    wanted: Sequence[str], present: Sequence[str], earlier: Mapping[str, str]
) -> list[str]:
    """What columns are called: as in an earlier copy, or else so that they clash with none."""
    taken = {name.strip().casefold() for name in present}
    ours = {name: earlier[name] for name in wanted if name in earlier}

    def free(names: Sequence[str], endings: Iterable[str]) -> str:
        numbers = chain(endings, (f"_{number}" for number in count(2)))
        return next(n for n in numbers if taken.isdisjoint((x + n).casefold() for x in names))

    # A program that reads `suggested` need not mind that the file has its own `source`.
    first = [name for name in wanted if name not in ours and not name.endswith(_SECONDARY)]
    endings = [name.removeprefix(usual) for usual, name in ours.items() if usual in name]
    ending = free(first, endings[:1] or [""])
    return [ours.get(name) or name + free([name], [ending]) for name in wanted]


def typed_labels(values: Sequence[Value], layout: dict[str, Any], numbers: bool) -> Sequence[Value]:
    """A column of labels in the file's own type, if all of them have the same one."""

    def typed(name: str) -> Any:
        stored = stored_label(layout, name)
        return int(name) if stored is name and numbers and _WHOLE.fullmatch(name) else stored

    cells: list[Any] = [value if isinstance(value, list) else [value] for value in values]
    forms = {name: typed(name) for cell in cells for name in cell if isinstance(name, str)}
    kinds = {float if type(form) is int else type(form) for form in forms.values()}
    if len(kinds) > 1:
        return values
    return [[*map(forms.get, v)] if isinstance(v, list) else forms.get(v, v) for v in values]  # type: ignore[arg-type]


def joined(value: Value, layout: dict[str, Any]) -> str | float | None:
    """A list as one cell, in the way that the file lists its own tags."""
    return joined_labels(layout, list(map(str, value))) if isinstance(value, list) else value
