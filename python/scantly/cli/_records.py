"""Results with one record a row: as a table on a terminal, and as CSV or JSON elsewhere."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import IO, Any

from rich import box
from rich.table import Table

from scantly.cli._terminal import CONTROLS, cell, console, visible

Record = dict[str, Any]
"""Values are text, numbers or lists of either."""

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_TABLE_ROWS = 200


class Format(StrEnum):
    table = "table"
    csv = "csv"
    tsv = "tsv"
    jsonl = "jsonl"
    json = "json"


def check_destination(output: Path | None, *inputs: Path | None) -> None:
    """Fail before the work, rather than after it."""
    if output is None:
        return
    if output.is_dir():
        raise ValueError(f"{output} is a folder. Name a file to write.")
    if not output.expanduser().parent.is_dir():
        raise ValueError(f"Cannot write {output}: there is no folder {output.parent}.")
    if output.is_file() and any(
        path and path.exists() and output.samefile(path) for path in inputs
    ):
        raise ValueError(f"{output} is also an input, and would be overwritten. Name another file.")


def choose_format(format: Format | None, output: Path | None) -> Format:
    if output is None:
        return format or (Format.table if sys.stdout.isatty() else Format.csv)
    ending = output.suffix.lower()[1:].replace("ndjson", "jsonl")
    if format == Format.table or (not format and ending in ("xlsx", "xls", "parquet", "gz", "bz2")):
        raise ValueError(f"Cannot write {output} so: results go to .csv, .tsv, .jsonl or .json.")
    return format or (Format(ending) if ending in ("tsv", "jsonl", "json") else Format.csv)


def write_records(
    records: Iterable[Record], names: Sequence[str], format: Format, output: Path | None
) -> None:
    """`names` is the header if there are no records. A file is written whole or not at all."""
    from scantly._support.atomic import replacing

    if format == Format.table:
        _print_tables(iter(records))
        return
    file = replacing(output, "w", encoding="utf-8", newline="") if output else None
    with file or nullcontext(sys.stdout) as stream:
        if format in (Format.csv, Format.tsv):
            _write_delimited(stream, records, names, "," if format == Format.csv else "\t")
        elif format == Format.jsonl:
            stream.writelines(as_json(record) + "\n" for record in records)
        else:
            stream.write("[")
            stream.writelines("," * bool(n) + "\n" + as_json(r) for n, r in enumerate(records))
            stream.write("\n]\n")


def as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=lambda array: array.tolist())
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def as_spreadsheet_text(value: Any) -> Any:
    """A cell that a spreadsheet will not run as a formula, nor a terminal as a command."""
    if isinstance(value, list):
        items = list(map(str, value))
        value = as_json(value) if any("|" in item for item in items) else "|".join(items)
    if not isinstance(value, str):
        return value
    return "'" * bool(_FORMULA.match(value)) + visible(value)


def _write_delimited(
    stream: IO[str], records: Iterable[Record], names: Sequence[str], separator: str
) -> None:
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n")
    started = False
    for record in records:
        if not started:
            writer.writerow(record)
            started = True
        writer.writerow(map(as_spreadsheet_text, record.values()))
    if not started:
        writer.writerow(names)


def _print_tables(records: Iterator[Record]) -> None:
    """A few rows at a time, so that the first ones show at once."""
    out, is_first = console(), True
    while rows := list(islice(records, _TABLE_ROWS)):
        is_long = not is_first or len(rows) == _TABLE_ROWS
        table = Table(
            box=box.SIMPLE_HEAD,
            show_header=is_first,
            show_edge=False,
            pad_edge=False,
            expand=is_long,
        )
        for name, value in rows[0].items():
            if isinstance(value, int | float):
                table.add_column(name, justify="right", min_width=7 if is_long else None)
            else:
                table.add_column(name, overflow="fold", ratio=1 if name == "id" else 3)
        for row in rows:
            table.add_row(*map(cell, row.values()))
        out.print(table)
        is_first = False
