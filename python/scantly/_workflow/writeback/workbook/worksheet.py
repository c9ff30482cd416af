"""One sheet's XML: where its content ends, and the edits that write our columns."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.sax.saxutils import escape

from scantly._workflow.records import in_a_cell
from scantly._workflow.writeback.workbook.markup import Edit, Element, opening, parse, prefixed

LAST_COLUMN = 2**14
_LONGEST_TEXT = 2**15 - 1
_WIDEST = 45
_CONTENT = re.compile(rb"<(?:\w+:)?(?:f[\s/>]|[vt](?:\s[^>]*)?(?<!/)>[^<])")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")

Cell = str | float | None


class Range(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, element: Element) -> "Range":
        from openpyxl.utils import range_boundaries

        left, top, right, bottom = range_boundaries(element.attributes["ref"])
        return cls(left or 1, top or 1, right or LAST_COLUMN, bottom or 2**20)

    def __str__(self) -> str:
        return f"{letters(self.left)}{self.top}:{letters(self.right)}{self.bottom}"


def letters(column: int) -> str:
    from openpyxl.utils import get_column_letter

    return str(get_column_letter(column))


def as_cell_text(text: str) -> str:
    """Excel reads _x0041_ as a character's code, and XML cannot hold every character."""
    shown = re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", in_a_cell(text))[:_LONGEST_TEXT]
    return re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", shown)


def cell_xml(prefix: str, column: int, row: int, value: Cell, style: str | None) -> str:
    attributes = {"r": f"{letters(column)}{row}", "s": style}
    if value is None or value == "":
        return opening(f"{prefix}c", attributes, "/>") if style else ""
    if isinstance(value, str):
        # Stored as text, it is never a formula, whatever it begins with.
        attributes["t"] = "inlineStr"
        content = f'<is><t xml:space="preserve">{escape(as_cell_text(value))}</t></is>'
    elif isinstance(value, bool):
        attributes["t"], content = "b", f"<v>{value:d}</v>"
    else:
        content = f"<v>{value}</v>"
    return prefixed(f"{opening('c', attributes)}{content}</c>", prefix)


class Worksheet:
    """Rows and columns count from 1. `top` is the first row that gets new cells."""

    def __init__(self, xml: bytes, top: int) -> None:
        self.xml, self.root = xml, parse(xml, leaves={"c"})
        self._rows: dict[int, Element] = {}
        number = 0
        for row in self.root.named("sheetData", "row"):
            number = int(float(row.attributes.get("r", number + 1)))
            self._rows[number] = row
        merged = map(Range.of, self.root.named("mergeCells", "mergeCell"))
        self.width = max(
            *map(self._last_filled, self._rows.values()),
            *(cells.right for cells in merged if cells.bottom >= top),
            0,
        )

    def _last_filled(self, row: Element) -> int:
        """A cell that has only a format does not count, since people format whole rows."""
        cells = reversed(_cells_of(row).items())
        return next((at for at, c in cells if _CONTENT.search(self.xml, c.opened, c.closing)), 0)

    def changes(
        self, rows: Mapping[int, Mapping[int, Cell]], header: int | None, formats: Mapping[int, str]
    ) -> Iterator[Edit]:
        """The edits that put these cells, by row and column, in the place of whatever is there."""
        lengths: dict[int, int] = {}
        for number, values in rows.items():
            yield from self._changed_row(number, values, None if number == header else formats)
            for column, value in values.items():
                if column > self.width:
                    lengths[column] = max(lengths.get(column, 0), len(str(value or "")))
        if not lengths:
            return
        for extent in self.root.named("dimension"):
            cells = Range.of(extent)
            right, bottom = max(cells.right, *lengths), max(cells.bottom, *rows)
            yield extent.changed(ref=str(cells._replace(right=right, bottom=bottom)))
        yield self._widths([lengths[column] for column in sorted(lengths)])

    def _changed_row(
        self, number: int, values: Mapping[int, Cell], formats: Mapping[int, str] | None
    ) -> Iterator[Edit]:
        """A header has no `formats`, and looks like its neighbour."""
        row = self._rows[number]
        cells = _cells_of(row)
        like = cells.get(self._last_filled(row)) if formats is None else None
        if "spans" in row.attributes:
            yield row.changed(spans=None)
        for column, value in sorted(values.items()):
            old = cells.get(column)
            # The workbook lists its formulas elsewhere too, and Excel would miss this one.
            if old and any(_FORMULA.finditer(self.xml, old.opened, old.closing)):
                continue
            model = like or old
            # The format of an empty cell could show a number as a date.
            is_number = isinstance(value, int | float) and column > self.width
            style = model.attributes.get("s") if model and not is_number else None
            cell = cell_xml(row.prefix, column, number, value, (formats or {}).get(column, style))
            before = [each.end for at, each in cells.items() if at < column]
            start = old.start if old else max(before, default=row.opened)
            yield start, old.end if old else start, cell

    def _widths(self, lengths: list[int]) -> Edit:
        """New columns are visible and wide enough. A setting that spans them is split."""
        first, last, prefix = self.width + 1, self.width + len(lengths), self.root.prefix
        settings: list[tuple[int, int, dict[str, str]]] = [
            (at, at, {"width": str(min(length + 4, _WIDEST)), "customWidth": "1"})
            for at, length in enumerate(lengths, first)
        ]
        for old in self.root.named("cols", "col"):
            low, high = int(old.attributes["min"]), int(old.attributes["max"])
            parts = (low, min(high, first - 1)), (max(low, last + 1), high)
            settings += [(a, b, old.attributes) for a, b in parts if a <= b]
        tags = (
            opening(prefix + "col", {**attributes, "min": str(low), "max": str(high)}, "/>")
            for low, high, attributes in sorted(settings, key=lambda setting: setting[0])
        )
        end = next(self.root.named("sheetData")).start
        start = next((old.start for old in self.root.named("cols")), end)
        return start, end, f"<{prefix}cols>{''.join(tags)}</{prefix}cols>"


def _cells_of(row: Element) -> dict[int, Element]:
    """By column. A cell that does not name its place follows the one before."""
    from openpyxl.utils import column_index_from_string

    cells, column = {}, 0
    for cell in row.named("c"):
        name = cell.attributes.get("r", "").rstrip("0123456789")
        column = column_index_from_string(name) if name else column + 1
        cells[column] = cell
    return cells
