"""CSV and its kin: new cells go at the end of each row's last line."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO

from scantly._workflow.records import as_spreadsheet_text
from scantly._workflow.writeback.cells import Columns, Value, joined
from scantly._workflow.writeback.text import Text
from scantly.io import Dataset

# What the reader records for a file of one column.
_NO_SEPARATOR = "\x1f"
# Excel's hint at the separator, and lines whose separators may be within quotes.
_LEFT_ALONE = re.compile('^\ufeff?sep=.$|"', re.IGNORECASE)


class Delimited:
    numbers_labels = False

    def __init__(self, content: bytes, data: Dataset, ending: str) -> None:
        self._layout, self._places = data.layout, data.lines or []
        self._text = Text(content, data.origin.get("encoding"))
        self._dialect, self._header = data.origin["dialect"], data.origin["header_lines"]
        self._separator = data.layout["separator"]
        if self._separator == _NO_SEPARATOR:
            self._separator = "\t" if ending == ".tsv" else ","
        usual = ".tsv" if self._separator == "\t" else ".csv"
        self.endings: tuple[str, ...] = (ending or usual, usual)
        self.taken: list[str] = data.layout["columns"]

    def notices(self, words: Sequence[str]) -> list[str]:
        return self._text.notices(words)

    def with_columns(self, columns: Columns) -> bytes:
        lines, ends = _split(self._text.characters)
        added: dict[int, Iterable[Value]] = dict(
            zip(self._places, zip(*columns.values(), strict=True), strict=True)
        )
        for line in self._header:
            added[line] = list(columns) if line == self._header[0] else [None] * len(columns)
        rows = {line - 1: self._row_at(lines, line - 1) for line in added}
        width, separator = max(len(cells) for _, cells in rows.values()), self._separator
        at = 0
        while at < len(lines):
            if at in rows:
                last, cells = rows[at]
                if self._layout["separator"] == _NO_SEPARATOR and at == last:
                    lines[at] = self._as_one_cell(lines[at], cells[0])
                new = map(self._cell, added[at + 1])
                lines[last] += separator * (width - len(cells) + 1) + separator.join(new)
                at = last
            elif lines[at].count(separator) == width - 1 > 0 and not _LEFT_ALONE.search(lines[at]):
                # A title, an empty row or a total was as wide as the table, and stays so.
                lines[at] += separator * len(columns)
            at += 1
        return self._text.encode("".join(map(str.__add__, lines, ends)))

    def _row_at(self, lines: list[str], first: int) -> tuple[int, list[str]]:
        """The row's last line and its cells, as the reader split them."""
        rest = (re.sub("[\r\ufeff]", "", lines[at]) + "\n" for at in range(first, len(lines)))
        reader = csv.reader(rest, **self._dialect | {"strict": False})
        cells = next(reader)
        return first + reader.line_num - 1, cells

    def _as_one_cell(self, line: str, cell: str) -> str:
        """A lone column needed no quotes around its commas."""
        bare = line.removeprefix("\ufeff")
        return line.removesuffix(bare) + self._quoted(bare if bare.lstrip(" ") == cell else cell)

    def _cell(self, value: Value) -> str:
        cell = joined(value, self._layout)
        if isinstance(cell, float):
            return self._quoted(str(cell).replace(".", self._layout.get("decimal") or "."))
        return self._quoted(str(as_spreadsheet_text("" if cell is None else cell)))

    def _quoted(self, text: str) -> str:
        has_quotes = self._dialect.get("quoting") != csv.QUOTE_NONE or len(self.taken) == 1
        if self._separator not in text and not ('"' in text and has_quotes):
            return text
        return '"' + text.replace('"', self._dialect.get("escapechar", '"') + '"') + '"'


def _split(text: str) -> tuple[list[str], list[str]]:
    """Lines as the reader counts them, and what ends each."""
    bare = re.sub(r"\r{1,2}\n", "\n", text)
    old_mac = r"|\r" if bare.count("\r") >= bare.count("\n") else ""
    parts = re.split(rf"(\r{{0,2}}\n{old_mac}|[\r\x1a]\Z)", text)
    return parts[::2], [*parts[1::2], ""]


class NewTable:
    """For a file with no place for a column: a CSV table of its rows."""

    endings: tuple[str, ...] = (".csv",)
    numbers_labels = False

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

    def with_columns(self, columns: Columns) -> bytes:
        table, stream = {**self._own, **columns}, StringIO()
        rows = (map(as_spreadsheet_text, row) for row in zip(*table.values(), strict=True))
        csv.writer(stream, lineterminator="\n").writerows([table, *rows])
        return stream.getvalue().encode()
