"""The user's file as it was read, and the choice of a writer for it."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from scantly._support.atomic import replacing
from scantly._workflow.writeback import cells
from scantly._workflow.writeback.cells import Columns, Look, Value, Writer
from scantly._workflow.writeback.delimited import Delimited, NewTable
from scantly._workflow.writeback.json_records import JsonRecords
from scantly._workflow.writeback.parquet import Parquet
from scantly._workflow.writeback.workbook import Workbook
from scantly.io import Dataset, Limits
from scantly.io._options import Options
from scantly.io._source import open_source

_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
}
# Endings that promise a kind of content. Any other may hold whatever the original holds.
_TELLING = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm"}
_TELLING |= {".xls", ".ods", ".zip", ".arff", ".scantly"}


class Original:
    """The file at `path`, from which `data` was just read. Later changes to it are not seen."""

    def __init__(
        self,
        path: Path,
        data: Dataset,
        limits: Limits | None = None,
        ours: Mapping[str, str] | None = None,
    ) -> None:
        self.path = path.expanduser()
        self._writer = _writer_for(self.path, data, limits or Limits())
        has_place = not isinstance(self._writer, NewTable)
        self.ours = ours if ours and has_place else {}
        """The columns that an earlier copy added, by their usual names."""
        self.ending = self._writer.endings[0]
        self.is_text = not isinstance(self._writer, Workbook | Parquet)

    def check(self, output: Path | None, labels: Sequence[str] = ()) -> list[str]:
        """Refuse an unfit `output`, and say what a copy with these `labels` cannot keep."""
        if output:
            packed = self.is_text and output.suffix.lower() in _COMPRESSORS
            ending = Path(output.stem if packed else output).suffix.lower()
            if ending in {*_TELLING, *_COMPRESSORS} and ending not in self._writer.endings:
                raise ValueError(
                    f"Cannot write {output}: the copy of {self.path.name} is a {self.ending} file. "
                    f"Call it {output.with_suffix(self.ending).name}."
                )
        return self._writer.notices(labels)

    def names(self, wanted: Sequence[str]) -> list[str]:
        return cells.names_for(wanted, self._writer.taken, self.ours)

    def with_columns(self, columns: Columns, look: Look | None = None) -> bytes:
        names, look = dict(zip(columns, self.names(list(columns)), strict=True)), look or Look()
        look = look._replace(
            flags=[names[name] for name in look.flags],
            chances=[names[name] for name in look.chances],
            offers={names[name]: offered for name, offered in look.offers.items()},
        )
        return self._writer.with_columns({names[name]: columns[name] for name in columns}, look)

    def typed(self, labels: Sequence[Value], layout: dict[str, Any]) -> Sequence[Value]:
        """A column of labels as this file stores them, which `layout` describes."""
        if isinstance(self._writer, Delimited | Workbook):
            labels = [cells.joined(cell, layout) or None for cell in labels]
        if isinstance(self._writer, Delimited | NewTable):
            return labels
        return cells.typed_labels(labels, layout, self._writer.numbers_labels)

    def write(self, output: Path, columns: Columns, look: Look | None = None) -> list[str]:
        """Write the copy whole or not at all, and return the names that the columns got."""
        self.check(output)
        content = _COMPRESSORS.get(output.suffix.lower(), bytes)(self.with_columns(columns, look))
        with replacing(output) as file:
            file.write(content)
        return self.names(list(columns))


def _writer_for(path: Path, data: Dataset, limits: Limits) -> Writer:
    if not path.is_file():
        raise ValueError(f"{path} is not a file, so no copy can be made. Save the rows in one.")
    format, ending = data.layout["format"], path.suffix.lower()
    if format == "xlsx":
        return Workbook(path.read_bytes(), data, ending)
    if format == "parquet":
        return Parquet(path.read_bytes(), data)
    if format in ("csv", "json"):
        with open_source(path, Options(limits=limits)) as source:
            content, ending = b"".join(source.chunks()), source.bare_name.suffix.lower()
        if format == "csv":
            return Delimited(content, data, ending)
        if (records := JsonRecords(content, data, ending)).has_all_rows:
            return records
    return NewTable(data)
