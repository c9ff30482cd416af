"""CSV and its kin: new cells go at the end of each row, or in the place of our earlier ones."""

import csv
from collections.abc import Sequence
from io import StringIO

from scantly._core.formats import harmless_cell, with_cells
from scantly._workflow.notation import decimal_to_write
from scantly._workflow.records import as_spreadsheet_text
from scantly._workflow.writeback.cells import Columns, Look, Value, Writer, joined
from scantly._workflow.writeback.text import Text
from scantly.io import Dataset
from scantly.io._delimited import NO_SEPARATOR


class Delimited(Text):
    def __init__(self, content: bytes, data: Dataset, ending: str) -> None:
        super().__init__(content, data)
        self._layout, self._places = data.layout, data.lines or []
        self._dialect, self._header = data.origin["dialect"], data.origin["header_lines"]
        self._separator = data.layout["separator"]
        if self._separator == NO_SEPARATOR:
            self._separator = "\t" if ending == ".tsv" else ","
        usual = ".tsv" if self._separator == "\t" else ".csv"
        self.endings = (ending or usual, usual)
        self.taken = data.layout["columns"]
        self._decimal = decimal_to_write(data)

    def with_columns(self, columns: Columns, look: Look) -> bytes:
        cells = (map(self._cell, values) for values in columns.values())
        rows = dict(zip(self._places, zip(*cells, strict=True), strict=True))
        places = [self.taken.index(name) if name in self.taken else None for name in columns]
        headings = tuple(None if name in self.taken else self._cell(name) for name in columns)
        for line in self._header:
            rows[line] = headings if line == self._header[0] else (None,) * len(columns)
        text = with_cells(self.characters, self._dialect, self._separator, places, rows)
        return self.encode(text)

    def _cell(self, value: Value) -> str:
        cell = joined(value, self._layout)
        if isinstance(cell, float):
            return str(cell).replace(".", self._decimal)
        return harmless_cell("" if cell is None else str(cell), keeps_lines=True)


class NewTable(Writer):
    """For a file with no place for a column: a CSV table of its rows."""

    endings = (".csv",)

    def __init__(self, data: Dataset) -> None:
        own: dict[str, Sequence[object]] = {"row": range(1, len(data) + 1)}
        own |= {"id": data.ids} if data.ids else {}
        own |= {"text": data.X} if isinstance(data.X, list) else {}
        own |= {"tags": data.tags} if any(data.tags) else {}
        self._own, self.taken = own, list(own)

    def notices(self, words: Sequence[str]) -> list[str]:
        return [
            "This format has no place for new columns. The copy will be a CSV table that has only "
            f"these of the file's own: {', '.join(self.taken)}."
        ]

    def with_columns(self, columns: Columns, look: Look) -> bytes:
        table, stream = {**self._own, **columns}, StringIO()
        rows = (map(as_spreadsheet_text, row) for row in zip(*table.values(), strict=True))
        csv.writer(stream, lineterminator="\n").writerows([table, *rows])
        return stream.getvalue().encode()
