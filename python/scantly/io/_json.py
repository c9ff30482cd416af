"""JSON Lines and JSON. A list of records is read one record at a time, whatever its size."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import Any

from scantly._core import formats
from scantly._support.wording import excerpt
from scantly.io._dataset import Dataset
from scantly.io._decode import blocks
from scantly.io._names import USUAL_NAMES, plain
from scantly.io._source import Source
from scantly.io._table import Cells, TableReader, rows_at_a_time

Record = tuple[int, Any]
"""A value and the line where it starts."""

_OPENING = re.compile(r'\s*(?:\[\s*)?\{\s*"[^\n]*?"\s*:|\s*\[\s*"[^\n]*?"\s*[,\]]')


def recognise(source: Source, start: str) -> bool:
    return bool(_OPENING.match(start, 0, 2**16))


def read(source: Source) -> Iterator[Dataset]:
    records = _records(source)
    first = list(islice(records, 2))
    if len(first) == 1 and isinstance(first[0][1], dict):
        records = ((first[0][0], record) for record in _unwrap(first[0][1]))
    else:
        records = chain(first, records)
    return TableReader(source).read(_pieces(source, records))


def _records(source: Source) -> Iterator[Record]:
    """The values of a file, or the items of the list that is its only value."""
    scanner = formats.RecordScanner(source.limit("max_line"), source.limit("max_depth"))
    for line, text in source.fed(scanner, (block for _, block in blocks(source))):
        try:
            yield line, json.loads(text)
        except json.JSONDecodeError as error:
            raise _syntax_error(source, line, error) from None
        except (ValueError, RecursionError) as error:
            raise source.error(f"bad JSON: {error}", line) from None
    if scanner.in_list:
        raise source.error("the list is never closed, so the file may be cut off")


def _syntax_error(source: Source, line: int, error: json.JSONDecodeError) -> Exception:
    if not (rest := error.doc[error.pos : error.pos + 20]):
        return source.error("the file ends within this record", line)
    found = excerpt(rest.partition("\n")[0])
    start = f", in the record that starts on line {line}" if error.lineno > 1 else ""
    cause = f"bad JSON ({error.msg.removesuffix(' at')}) at {found}{start}"
    return source.error(cause, line + error.lineno - 1)


def _unwrap(document: dict[str, Any]) -> list[Any]:
    """The records of a file that is one object: a wrapper, a table by columns, or one record."""
    values = list(document.values())
    if isinstance(names := document.get("columns"), list):
        rows = document.get("data")
        if isinstance(rows, list) and all(isinstance(row, list) for row in rows):
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    if values and all(isinstance(value, list) for value in values):
        lengths = {len(value) for value in values}
        if len(lengths) == 1 and not all(isinstance(item, dict) for item in values[0]):
            return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    is_named = any(plain(key) in USUAL_NAMES for key in document)
    if values and all(isinstance(value, dict) for value in values):
        if is_named or all(key.isdecimal() for key in values[0]):
            return [{name: cells.get(key) for name, cells in document.items()} for key in values[0]]
        if len(values) == 1 and (inner := _unwrap(values[0])) != values:
            return inner
        return [{"id": key} | record for key, record in document.items()]
    if isinstance(document.get("data"), dict) or "answer" in document:
        # One task of Label Studio or Prodigy, whose lists are not rows.
        return [document]
    lists = [
        value
        for key, value in document.items()
        if isinstance(value, list) and value and plain(key) not in USUAL_NAMES
        if all(isinstance(item, dict) for item in value)
    ]
    return lists[0] if len(lists) == 1 else [document]


def _flatten(record: dict[str, Any], whole: set[str], prefix: str = "") -> Iterator[Any]:
    """Nested objects as keys such as "metadata.title", except those that are cells."""
    for key, value in record.items():
        # Label Studio writes several choices as an object, and one choice bare.
        is_nested = isinstance(value, dict) and value and list(value) != ["choices"]
        if is_nested and plain(prefix + key) not in whole:
            yield from _flatten(value, whole, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _pieces(source: Source, records: Iterator[Record]) -> Iterator[Cells]:
    whole = {"tags", "labels", "subjects", "cats", *map(plain, source.options.named_columns())}
    spellings: dict[str, str] = {}

    @cache
    def column_of(key: str) -> str:
        """Makes one column of "Tags" in one record and "tags" in the next."""
        return spellings.setdefault(plain(key), key) if plain(key) in USUAL_NAMES else key

    for first in records:
        columns: dict[str, dict[int, Any]] = {}
        lines: list[int] = []
        for line, record in chain([first], records):
            record = {"text": record} if isinstance(record, str) else record
            if not isinstance(record, dict):
                cause = f"expected an object with keys, but found {excerpt(record)}"
                raise source.error(cause, line)
            for key, value in _flatten(record, whole):
                columns.setdefault(column_of(key), {})[len(lines)] = value
            lines.append(line)
            if len(lines) >= rows_at_a_time(len(columns)):
                break
        if not columns:
            raise source.error("its records have no keys", lines[0])
        rows = range(len(lines))
        yield Cells({name: list(map(cells.get, rows)) for name, cells in columns.items()}, lines)
