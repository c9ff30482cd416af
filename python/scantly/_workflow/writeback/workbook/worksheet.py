"""One sheet's XML: where its content ends, and the edits that write our columns."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from scantly._core.formats import Element, Sheet, letters, opening
from scantly._workflow.writeback.workbook.package import Edit

LAST_COLUMN = 2**14
_WIDEST = 45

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


class Worksheet:
    """Rows and columns count from 1. `top` is the first row that gets new cells."""

    def __init__(self, xml: bytes, top: int) -> None:
        self.xml, self._sheet = xml, Sheet(xml)
        self.root = self._sheet.root
        merged = map(Range.of, self.root.named("mergeCells", "mergeCell"))
        rights = [cells.right for cells in merged if cells.bottom >= top]
        self.width = max([self._sheet.width(), *rights])

    def changes(
        self, rows: Mapping[int, Mapping[int, Cell]], header: int | None, formats: Mapping[int, str]
    ) -> Iterator[Edit]:
        """The edits that put these cells, by row and column, in the place of whatever is there."""
        lengths: dict[int, int] = {}
        for number, values in rows.items():
            styles = None if number == header else formats
            yield from self._sheet.changed_row(number, values, styles, self.width)
            for column, value in values.items():
                if column > self.width:
                    lengths[column] = max(lengths.get(column, 0), len(str(value or "")))
        if not lengths:
            return
        for extent in self.root.named("dimension"):
            cells = Range.of(extent)
            right, bottom = max(cells.right, *lengths), max(cells.bottom, *rows)
            yield extent.changed("ref", str(cells._replace(right=right, bottom=bottom)))
        yield self._widths([lengths[column] for column in sorted(lengths)])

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
        end = self.root.named("sheetData")[0].start
        start = next((old.start for old in self.root.named("cols")), end)
        return start, end, f"<{prefix}cols>{''.join(tags)}</{prefix}cols>"
