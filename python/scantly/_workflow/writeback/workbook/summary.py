"""The sheet that a copy gains: the run's figures, and the labels that the drop-downs offer."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from scantly._core.formats import Element, cell_xml, letters, opening
from scantly._workflow.writeback.workbook.package import Package
from scantly._workflow.writeback.workbook.styles import Styles
from scantly.io._ours import OUR_SHEET, OUR_TITLE

_FIRST_WIDTH, _WIDTH = 34, 14


class Summary:
    def __init__(self, rows: Sequence[Sequence[Any]]) -> None:
        self._rows = [[OUR_TITLE], *map(list, rows)]
        self._lists: list[Sequence[str]] = []

    def listing(self, labels: Sequence[str], title: str) -> str:
        """Put the labels in a hidden column, and return the reference to them."""
        self._lists.append(labels)
        column = letters(self._width + len(self._lists))
        return f"{title}!${column}$1:${column}${len(labels)}"

    @property
    def is_needed(self) -> bool:
        return bool(self._rows[1:] or self._lists)

    @property
    def _width(self) -> int:
        return max(map(len, self._rows))

    def xml(self, namespace: str, styles: Styles) -> str:
        width, formats = self._width, {float: styles.percent(), int: styles.count()}
        headings = styles.bold(), styles.bold(centred=True)
        lines, is_heading = [], True
        lists = zip_longest(*self._lists)
        for number, (row, listed) in enumerate(zip_longest(self._rows, lists, fillvalue=()), 1):
            cells = []
            for at, value in enumerate(row, 1):
                style = headings[at > 1] if is_heading else formats.get(type(value))
                cells.append(cell_xml(at, number, value, style))
            for at, label in enumerate(listed, width + 1):
                cells.append(cell_xml(at, number, label, None))
            lines.append(f'<row r="{number}">{"".join(cells)}</row>')
            # An empty row comes before each heading.
            is_heading = not row
        columns = f'<col min="1" max="1" width="{_FIRST_WIDTH}" customWidth="1"/>'
        if width > 1:
            columns += f'<col min="2" max="{width}" width="{_WIDTH}" customWidth="1"/>'
        if self._lists:
            columns += f'<col min="{width + 1}" max="{width + len(self._lists)}" hidden="1"/>'
        body = f"<cols>{columns}</cols><sheetData>{''.join(lines)}</sheetData>"
        return f'<worksheet xmlns="{namespace}">{body}</worksheet>'


def place_of_summary(
    package: Package, book: Element, earlier: str | None
) -> tuple[str, str | None]:
    """The sheet's title, and its part if an `earlier` copy made one."""
    sheets = {sheet.attributes["name"]: sheet for sheet in book.named("sheets", "sheet")}
    if earlier in sheets:
        return earlier, package.links(package.book, "worksheet")[link_of(sheets[earlier])[1]]
    title = OUR_SHEET
    while title in map(str.casefold, sheets):
        title += "_"
    return title, None


def add_sheet(package: Package, book: Element, title: str, xml: str) -> None:
    listed = book.named("sheets")[0]
    last = listed.children[-1]
    number = max(int(sheet.attributes["sheetId"]) for sheet in listed.children) + 1
    attributes = {key: value for key, value in last.attributes.items() if key.startswith("xmlns")}
    attributes |= {"name": title, "sheetId": str(number)}
    attributes[link_of(last)[0]] = package.add("worksheet", xml)[1]
    package.edit(package.book, [listed.appended(opening(last.qualified_name, attributes, "/>"))])


def link_of(sheet: Element) -> tuple[str, str]:
    return next(pair for pair in sheet.attributes.items() if pair[0].endswith(":id"))
