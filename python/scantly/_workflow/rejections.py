"""Reads back suggestions that were rejected, also after a spreadsheet has changed their cells."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from scantly import io
from scantly._support.wording import counted, listing
from scantly._workflow.records import visible
from scantly._workflow.rows import text_of
from scantly._workflow.trained import Trained
from scantly.io._cells import as_seen


def _gist(cell: str) -> str | float:
    """What stays of a cell that a spreadsheet saves: 007 becomes 7, and true becomes TRUE."""
    text = as_seen(visible(cell)).lstrip("' ").casefold()
    try:
        return float(text) if text[-1:].isdecimal() else text
    except ValueError:
        return text


class _Names:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._places = defaultdict(list)
        for place, name in enumerate(names):
            self._places[_gist(name)].append(place)

    def find(self, cell: str, expected: int | None = None) -> int | None:
        """The place of the one name that the cell can stand for."""
        places = self._places.get(_gist(cell), [])
        if expected in places:
            return expected
        exact = [place for place in places if cell in (name := self._names[place], f"'{name}")]
        places = exact or places
        return places[0] if len(places) == 1 else None


def read_rejected(
    paths: Iterable[Path], model: Trained, data: io.Dataset
) -> Iterator[tuple[int, str]]:
    """The (row, tag) pairs in files of earlier suggestions. Distinct ids outrank row numbers."""
    tags, ids = _Names(model.names), None
    if data.ids and len(set(data.ids)) == len(data):
        ids = _Names(data.ids)
    for path in paths:
        lost = []
        for record in _records(path, {"row", "id"} if ids else {"row"}):
            row, tag = _row(record, ids, data), tags.find(record["tag"])
            if tag is None and model.task.exclusive:
                tag = tags.find(record["tag"].partition("|")[0])
            if row is None or tag is None:
                lost.append(f"{record.get('id') or record.get('row')}: {record['tag']}")
            else:
                yield row, model.names[tag]
        if lost:
            warnings.warn(
                f"{path} has {counted(len(lost), 'suggestion')} for no known row or tag "
                f"({listing(lost, 3)}), which cannot be left out.",
                stacklevel=2,
            )


def _row(record: dict[str, str], ids: _Names | None, data: io.Dataset) -> int | None:
    number = _gist(record.get("row", ""))
    is_row = isinstance(number, float) and number.is_integer() and 1 <= number <= len(data)
    row = int(number) - 1 if is_row else None
    if not (ids and record.get("id")):
        return row
    found = ids.find(record["id"], expected=row)
    if found is None and row is not None and record.get("text"):
        # The id may have become a date, or lost digits. The text can vouch for the row's number.
        return row if _gist(record["text"]) == _gist(text_of(data, row).get("text", "")) else None
    return found


def _records(path: Path, row_keys: set[str]) -> list[dict[str, str]]:
    try:
        table = io.read(path, text_columns="*", tag_columns=[], like={"separate_texts": True}).X
    except io.ReadError as error:
        if "it has no rows of data" in str(error) or "it is empty" in str(error):
            return []
        raise ValueError(f"{error} Reading options do not apply to `exclude=` files.") from None
    keys = [name.casefold() for name in table] if isinstance(table, dict) else []
    if "tag" not in keys:
        keys = ["tag" if key == "given" else key for key in keys]
    if "tag" not in keys or row_keys.isdisjoint(keys):
        raise ValueError(
            f"{path} must have the columns 'tag' and 'row' or 'id', as suggest writes them."
        )
    return [dict(zip(keys, cells, strict=True)) for cells in zip(*table.values(), strict=True)]
