"""The edits that make a workbook's copy.

A filter or a table that ends where the new columns begin is widened, or sorting it would part rows
from their suggestions.
"""

import re
from collections.abc import Iterator, Sequence
from zipfile import BadZipFile

from scantly._core.formats import Element, letters, opening, parse_xml, stored_text
from scantly._workflow.writeback.cells import Columns, Look, joined
from scantly._workflow.writeback.workbook import guidance
from scantly._workflow.writeback.workbook.package import Edit, Package
from scantly._workflow.writeback.workbook.styles import Styles
from scantly._workflow.writeback.workbook.summary import (
    Summary,
    add_sheet,
    link_of,
    place_of_summary,
)
from scantly._workflow.writeback.workbook.worksheet import LAST_COLUMN, Cell, Range, Worksheet
from scantly.io import Dataset

_MOST_NEW_COLUMNS = 64


class Workbook:
    def __init__(self, content: bytes, data: Dataset, ending: str) -> None:
        self._content, self._layout, self._places = content, data.layout, data.lines or []
        self._header: int | None = next(iter(data.origin["header_lines"]), None)
        self._earlier_summary = data.origin.get("our_sheet")
        self.taken: list[str] = data.layout["columns"]
        # A spreadsheet makes a number of whatever is typed like one.
        self.numbers_labels = True
        # Excel refuses a workbook whose ending hides its macros, or claims some.
        self.endings: tuple[str, ...] = (ending if ending.startswith(".xl") else ".xlsx",)
        try:
            self._open(Package(content), data.origin["sheet"])
        except (BadZipFile, LookupError, StopIteration, ValueError) as error:
            raise ValueError(
                f"The workbook is stored in a way that cannot be added to ({error}). Save it again "
                "from a spreadsheet program, or as CSV."
            ) from None
        if self._sheet.width + _MOST_NEW_COLUMNS > LAST_COLUMN:
            raise ValueError("The sheet has cells in its very last columns, so no more will fit.")

    def _open(self, package: Package, title: str) -> None:
        self._book_xml = package.read(package.book)
        self._book = parse_xml(self._book_xml)
        sheets = self._book.named("sheets", "sheet")
        self._position = [sheet.attributes["name"] for sheet in sheets].index(title)
        self._part = package.links(package.book, "worksheet")[link_of(sheets[self._position])[1]]
        self._sheet = Worksheet(package.read(self._part), self._header or self._places[0])
        parts = package.links(self._part, "table").values()
        self._tables = {part: parse_xml(package.read(part)) for part in parts}
        self._is_signed = any(
            "signature" in n.lower() for n in package.links("", "origin").values()
        )
        # A table may end in columns that are still empty.
        rights = (Range.of(each).right for each in self._sortable() if each.name == "table")
        self._sheet.width = max([self._sheet.width, *rights])

    def _sortable(self) -> list[Element]:
        """The tables and filters that hold rows of the data."""
        found = [*self._tables.values(), *self._sheet.root.named("autoFilter")]
        first, last = self._places[0], self._places[-1]
        return [e for e in found if Range.of(e).top <= last and Range.of(e).bottom >= first]

    def _can_widen(self, element: Element) -> bool:
        cells = Range.of(element)
        is_plain = element.attributes.get("tableType", "worksheet") == "worksheet"
        has_names = element.name != "table" or cells.top == self._header
        return is_plain and has_names and cells.right >= self._sheet.width

    @property
    def _is_protected(self) -> bool:
        settings = self._sheet.root.named("sheetProtection")
        return any(each.attributes.get("sheet") in ("1", "true") for each in settings)

    def notices(self, words: Sequence[str]) -> list[str]:
        notices = [
            f"The {'table' if each.name == 'table' else 'filter'} at {Range.of(each)} cannot take "
            "in the new columns. Widen it before sorting, or they will not move with their rows."
            for each in self._sortable()
            if not self._can_widen(each)
        ]
        if self._is_protected:
            notices.append(
                "The sheet is protected, and so is the copy. You can correct the suggestions, but "
                "to filter or sort the rows you must first lift the protection."
            )
        if self._is_signed:
            notices.append("The workbook's digital signature will not be valid in the copy.")
        return notices

    def with_columns(self, columns: Columns, look: Look) -> bytes:
        package, sheet = Package(self._content), self._sheet
        new = [name for name in columns if name not in self.taken]
        places = {name: self.taken.index(name) + 1 for name in columns if name not in new}
        places |= {name: at for at, name in enumerate(new, sheet.width + 1)}
        rows: dict[int, dict[int, Cell]] = {}
        if self._header and new:
            rows[self._header] = {places[name]: name for name in new}
        for number, *values in zip(self._places, *columns.values(), strict=True):
            cells = (joined(value, self._layout) for value in values)
            rows[number] = dict(zip(map(places.__getitem__, columns), cells, strict=True))
        formats = self._guide(package, look, places) if look != Look() else {}
        package.edit(self._part, sheet.changes(rows, self._header, formats))
        if new:
            self._widen(package, new)
        return package.written()

    def _guide(self, package: Package, look: Look, places: dict[str, int]) -> dict[int, str]:
        """Add the highlight, the drop-downs and the summary. Returns the columns' formats."""
        sheet, top, bottom = self._sheet, self._places[0], self._places[-1]
        styles, summary = Styles(package, sheet.root.namespace), Summary(look.summary)
        if look.flags:
            cells = Range(1, top, max(sheet.width, *places.values()), bottom)
            flags = [places[name] for name in look.flags]
            package.edit(self._part, guidance.highlight(sheet, cells, flags, styles.highlight()))
        title, part = place_of_summary(package, self._book, self._earlier_summary)
        lists = {
            Range(places[name], top, places[name], bottom): guidance.as_list(labels)
            or summary.listing(labels, title)
            for name, labels in look.offers.items()
            if labels
        }
        if lists:
            package.edit(self._part, guidance.drop_downs(sheet, lists))
        if part:
            package.put(part, summary.xml(sheet.root.namespace, styles))
        elif summary.is_needed:
            add_sheet(package, self._book, title, summary.xml(sheet.root.namespace, styles))
        formats = {places[name]: styles.percent() for name in look.chances}
        unlocked = look.offers if self._is_protected else ()
        return formats | {places[name]: styles.unlocked() for name in unlocked}

    def _widen(self, package: Package, new: list[str]) -> None:
        right = self._sheet.width + len(new)
        for part, table in self._tables.items():
            if table in self._sortable() and self._can_widen(table):
                package.edit(part, [*_widened(table, right), *_named(table, new)])
        for each in filter(self._can_widen, self._sheet.root.named("autoFilter")):
            if (old := Range.of(each).right) < right:
                package.edit(self._part, _widened(each, right))
                package.edit(package.book, self._filter_name(old, right))

    def _filter_name(self, old: int, new: int) -> Iterator[Edit]:
        """The workbook records a filter's range a second time, as a hidden name."""
        wanted = {"name": "_xlnm._FilterDatabase", "localSheetId": str(self._position)}
        for name in self._book.named("definedNames", "definedName"):
            if wanted.items() <= name.attributes.items():
                text = self._book_xml[name.opened : name.closing].decode()
                corner = rf":\${letters(old)}(?=\$\d+$|$)"
                yield name.opened, name.closing, re.sub(corner, f":${letters(new)}", text)


def _widened(element: Element, right: int) -> Iterator[Edit]:
    yield element.changed("ref", str(Range.of(element)._replace(right=right)))
    for inner in element.children:
        if inner.name in ("autoFilter", "sortState"):
            yield from _widened(inner, right)


def _named(table: Element, names: list[str]) -> Iterator[Edit]:
    listed = table.named("tableColumns")[0]
    ids = [int(column.attributes["id"]) for column in listed.named("tableColumn")]
    yield listed.changed("count", str(len(ids) + len(names)))
    for number, name in enumerate(names, max(ids) + 1):
        attributes = {"id": str(number), "name": stored_text(name)}
        yield listed.appended(opening(f"{listed.prefix}tableColumn", attributes, "/>"))
