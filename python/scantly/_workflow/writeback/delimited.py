"""CSV and its kin: new cells go at the end of each row, or in the place of our earlier ones."""

import csv
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from io import StringIO

from scantly._workflow.notation import decimal_to_write
from scantly._workflow.records import as_spreadsheet_text, in_a_cell
from scantly._workflow.writeback.cells import Columns, Look, Value, joined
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
        self._separator, self._odd_rows = data.layout["separator"], data.origin.get("odd_rows", {})
        if self._separator == _NO_SEPARATOR:
            self._separator = "\t" if ending == ".tsv" else ","
        usual = ".tsv" if self._separator == "\t" else ".csv"
        self.endings: tuple[str, ...] = (ending or usual, usual)
        self.taken: list[str] = data.layout["columns"]
        self._decimal = decimal_to_write(data)

    def notices(self, words: Sequence[str]) -> list[str]:
        return self._text.notices(words)

    def with_columns(self, columns: Columns, look: Look) -> bytes:
        lines, ends = _split(self._text.characters)
        new = [name for name in columns if name not in self.taken]
        values = (
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        )
        written: dict[int, Mapping[str, Value]] = dict(zip(self._places, values, strict=True))
        for line in self._header:
            written[line] = {name: name if line == self._header[0] else None for name in new}
        rows = {line - 1: self._row_at(lines, line - 1) for line in written}
        width, separator = max(len(cells) for _, cells in rows.values()), self._separator
        pieces, at = [], 0
        while at < len(lines):
            last, cells = rows.get(at, (at, None))
            text = "".join(map(str.__add__, lines[at:last], ends[at:last])) + lines[last]
            if cells is not None:
                if self._layout["separator"] == _NO_SEPARATOR and at == last:
                    text = self._as_one_cell(text, cells[0])
                text += separator * (width - len(cells))
                text = self._with_cells(text, written[at + 1], new, width)
            elif text.count(separator) == width - 1 > 0 and not _LEFT_ALONE.search(text):
                # A title, an empty row or a total was as wide as the table, and stays so.
                text += separator * len(new)
            pieces += [text, ends[last]]
            at = last + 1
        return self._text.encode("".join(pieces))

    def _with_cells(self, row: str, values: Mapping[str, Value], new: list[str], width: int) -> str:
        if replaced := [name for name in values if name not in new]:
            cells = self._cell_pattern.findall(row + self._separator)
            for name in replaced:
                # From the right, since a stray quote further left may hide a separator.
                cells[self.taken.index(name) - width] = self._cell(values[name])
            row = self._separator.join(cells)
        return self._separator.join([row, *(self._cell(values[name]) for name in new)])

    @cached_property
    def _cell_pattern(self) -> re.Pattern[str]:
        """A cell as it is written, with its quotes."""
        mark = re.escape(self._separator)
        within = r'\\.|[^"\\]' if self._dialect.get("escapechar") else '[^"]'
        quoted = rf' *"(?:{within}|""|"(?! *{mark}))*+" *|' if self._has_quotes else ""
        return re.compile(f"({quoted}[^{mark}]*){mark}", re.DOTALL)

    @property
    def _has_quotes(self) -> bool:
        return self._dialect.get("quoting") != csv.QUOTE_NONE or len(self.taken) == 1

    def _row_at(self, lines: list[str], first: int) -> tuple[int, list[str]]:
        """The row's last line and its cells, as the reader split them."""
        if first + 1 in self._odd_rows:
            return first, self._odd_rows[first + 1]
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
            return self._quoted(str(cell).replace(".", self._decimal))
        return self._quoted(str(as_spreadsheet_text("" if cell is None else cell, in_a_cell)))

    def _quoted(self, text: str) -> str:
        if not ({self._separator, "\n"}.intersection(text) or ('"' in text and self._has_quotes)):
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

    def with_columns(self, columns: Columns, look: Look) -> bytes:
        table, stream = {**self._own, **columns}, StringIO()
        rows = (map(as_spreadsheet_text, row) for row in zip(*table.values(), strict=True))
        csv.writer(stream, lineterminator="\n").writerows([table, *rows])
        return stream.getvalue().encode()
