"""Excel workbooks: one sheet gets new cells, and the archive's other parts are copied as they are.

So charts, pictures, macros and the stored results of formulas all survive. A filter or a table that
ends where the new columns begin is widened, or sorting it would part rows from their suggestions.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from copy import copy
from io import BytesIO
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile, ZipFile

from scantly._workflow.writeback.cells import Columns, joined
from scantly._workflow.writeback.markup import Edit, Element, edited, opening, parse
from scantly._workflow.writeback.worksheet import (
    LAST_COLUMN,
    Cell,
    Range,
    Worksheet,
    as_cell_text,
    letters,
)
from scantly.io import Dataset

_MOST_NEW_COLUMNS = 8


class Workbook:
    def __init__(self, content: bytes, data: Dataset, ending: str) -> None:
        self._layout, self._places = data.layout, data.lines or []
        self._header: int | None = next(iter(data.origin["header_lines"]), None)
        self._title = data.origin["sheet"]
        self.taken: list[str] = data.layout["columns"]
        # A spreadsheet makes a number of whatever is typed like one.
        self.numbers_labels = True
        # Excel refuses a workbook whose ending hides its macros, or claims some.
        self.endings: tuple[str, ...] = (ending if ending.startswith(".xl") else ".xlsx",)
        try:
            self._open(ZipFile(BytesIO(content)))
        except (ExpatError, BadZipFile, KeyError, StopIteration, ValueError) as error:
            raise ValueError(
                f"The workbook is stored in a way that cannot be added to ({error}). Save it again "
                "from a spreadsheet program, or as CSV."
            ) from None
        if self._sheet.width + _MOST_NEW_COLUMNS > LAST_COLUMN:
            raise ValueError("The sheet has cells in its very last columns, so no more will fit.")

    def _open(self, archive: ZipFile) -> None:
        self._archive = archive
        self._book_part = next(iter(self._links("", "officeDocument").values()))
        self._book = parse(archive.read(self._book_part))
        sheets = [sheet.attributes for sheet in self._book.named("sheets", "sheet")]
        self._position = [sheet["name"] for sheet in sheets].index(self._title)
        link = next(value for key, value in sheets[self._position].items() if key.endswith(":id"))
        self._part = self._links(self._book_part, "worksheet")[link]
        self._sheet = Worksheet(archive.read(self._part), self._header or self._places[0])
        parts = self._links(self._part, "table").values()
        self._tables = {part: parse(archive.read(part)) for part in parts}
        # A table may end in columns that are still empty.
        rights = (Range.of(each).right for each in self._sortable())
        self._sheet.width = max([self._sheet.width, *(at for at in rights if at < 2**8)])

    def _links(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that `part` refers to, by the ids of the links."""
        folder, name = posixpath.split(part)
        listed = posixpath.join(folder, "_rels", f"{name}.rels")
        if listed not in self._archive.namelist():
            return {}
        return {
            link["Id"]: posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/")
            for link in (each.attributes for each in parse(self._archive.read(listed)).children)
            if link["Type"].endswith(f"/{kind}")
        }

    def _sortable(self) -> list[Element]:
        """The tables and filters that hold rows of the data."""
        found = [*self._tables.values(), *self._sheet.root.named("autoFilter")]
        first, last = self._places[0], self._places[-1]
        return [e for e in found if Range.of(e).top <= last and Range.of(e).bottom >= first]

    def _can_widen(self, element: Element) -> bool:
        cells = Range.of(element)
        is_plain = element.attributes.get("tableType", "worksheet") == "worksheet"
        has_names = element.name != "table" or cells.top == self._header
        return is_plain and has_names and cells.right == self._sheet.width

    def notices(self, words: Sequence[str]) -> list[str]:
        notices = [
            f"The {'table' if each.name == 'table' else 'filter'} at {Range.of(each)} cannot take "
            "in the new columns. Widen it before sorting, or they will not move with their rows."
            for each in self._sortable()
            if not self._can_widen(each) and Range.of(each).right <= self._sheet.width
        ]
        if any("signature" in name.lower() for name in self._links("", "origin").values()):
            notices.append("The workbook's digital signature will not be valid in the copy.")
        return notices

    def with_columns(self, columns: Columns) -> bytes:
        rows: dict[int, Sequence[Cell]] = {self._header: list(columns)} if self._header else {}
        for place, *values in zip(self._places, *columns.values(), strict=True):
            rows[place] = [joined(value, self._layout) for value in values]
        edits = {self._part: list(self._sheet.additions(rows, self._header))}
        right = self._sheet.width + len(columns)
        for part, table in self._tables.items():
            if table in self._sortable() and self._can_widen(table):
                edits[part] = [*_widened(table, right), *_named(table, list(columns))]
        for each in filter(self._can_widen, self._sheet.root.named("autoFilter")):
            edits[self._part] += _widened(each, right)
            edits[self._book_part] = list(self._filter_name(Range.of(each).right, right))
        written = BytesIO()
        with ZipFile(written, "w") as archive:
            for member in self._archive.infolist():
                content = edited(self._archive.read(member), edits.get(member.filename, ()))
                archive.writestr(copy(member), content)
        return written.getvalue()

    def _filter_name(self, old: int, new: int) -> Iterator[Edit]:
        """The workbook records a filter's range a second time, as a hidden name."""
        wanted = {"name": "_xlnm._FilterDatabase", "localSheetId": str(self._position)}
        for name in self._book.named("definedNames", "definedName"):
            if wanted.items() <= name.attributes.items():
                text = self._archive.read(self._book_part)[name.opened : name.closing].decode()
                corner = rf":\${letters(old)}(?=\$\d+$|$)"
                yield name.opened, name.closing, re.sub(corner, f":${letters(new)}", text)


def _widened(element: Element, right: int) -> Iterator[Edit]:
    yield element.changed(ref=str(Range.of(element)._replace(right=right)))
    for inner in element.children:
        if inner.name in ("autoFilter", "sortState"):
            yield from _widened(inner, right)


def _named(table: Element, names: list[str]) -> Iterator[Edit]:
    listed = next(table.named("tableColumns"))
    ids = [int(column.attributes["id"]) for column in listed.named("tableColumn")]
    yield listed.changed(count=str(len(ids) + len(names)))
    for number, name in enumerate(names, max(ids) + 1):
        attributes: dict[str, str | None] = {"id": str(number), "name": as_cell_text(name)}
        yield (
            listed.closing,
            listed.closing,
            opening(f"{listed.prefix}tableColumn", attributes, "/>"),
        )
