"""Where records go: to a table on a terminal, and to CSV or JSON elsewhere."""

import csv
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import IO

from scantly._support.atomic import replacing
from scantly._support.wording import counted
from scantly._workflow.destination import check_destination
from scantly._workflow.records import Record, as_json, as_spreadsheet_text
from scantly.cli._terminal import print_table, say


class Format(StrEnum):
    table = "table"
    csv = "csv"
    tsv = "tsv"
    jsonl = "jsonl"
    json = "json"


class Sink:
    """Where a command's records go, checked before the work starts."""

    def __init__(
        self,
        format: Format | None,
        output: Path | None,
        *inputs: Path | None,
        overwrite: bool = False,
    ) -> None:
        if output:
            check_destination(output, *inputs)
            format = _file_format(format, output)
            if not overwrite:
                _refuse_labels(output)
        self.output = output
        self.format = format or (Format.table if sys.stdout.isatty() else Format.csv)
        self.is_table = self.format == Format.table

    def write(self, records: Iterable[Record], noun: str, names: Sequence[str] = ()) -> None:
        """`names` is the header if there are no records. A file is written whole or not at all."""
        if self.is_table:
            print_table(records)
            return
        # Most mistakes show at the first record, and by then the reader has loaded what it needs.
        records = iter(records)
        records = chain(list(islice(records, 1)), records)
        file = replacing(self.output, "w", encoding="utf-8", newline="") if self.output else None
        with file or nullcontext(sys.stdout) as stream:
            n_records = _write(stream, records, self.format, names)
        if self.output:
            say(f"Wrote {counted(n_records, noun)} to {self.output}.")


def _refuse_labels(output: Path) -> None:
    from scantly._workflow.labelling.losing import holds_labels

    if holds_labels(output):
        raise ValueError(
            f"{output} holds people's labels, which would be lost. Name another file, or delete it."
        )


def _file_format(format: Format | None, output: Path) -> Format:
    ending = output.suffix.lower()[1:].replace("ndjson", "jsonl")
    if format == Format.table or (not format and ending in ("xlsx", "xls", "parquet", "gz", "bz2")):
        raise ValueError(f"Cannot write {output} so: results go to .csv, .tsv, .jsonl or .json.")
    return format or (Format(ending) if ending in ("tsv", "jsonl", "json") else Format.csv)


def _write(stream: IO[str], records: Iterable[Record], format: Format, names: Sequence[str]) -> int:
    sheet = csv.writer(stream, delimiter="\t" if format == Format.tsv else ",", lineterminator="\n")
    n_written = 0
    for record in records:
        if format == Format.json:
            stream.write((",\n" if n_written else "[\n") + as_json(record))
        elif format == Format.jsonl:
            stream.write(as_json(record) + "\n")
        else:
            if not n_written:
                sheet.writerow(record)
            sheet.writerow(map(as_spreadsheet_text, record.values()))
        n_written += 1
    if format == Format.json:
        stream.write("\n]\n" if n_written else "[\n]\n")
    elif format != Format.jsonl and not n_written:
        sheet.writerow(names)
    return n_written
