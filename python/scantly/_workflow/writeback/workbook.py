"""Excel workbooks: one sheet gets new cells, and all that we do not touch is copied as it is.

So charts, pictures, macros and the stored results of formulas all survive.
"""

from collections.abc import Sequence
from copy import copy
from io import BytesIO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from scantly._core.formats import Book
from scantly._workflow.writeback.cells import Columns, Look, Writer, joined
from scantly.io import Dataset


class Workbook(Writer):
    # A spreadsheet makes a number of whatever is typed like one.
    numbers_labels = True

    def __init__(self, content: bytes, data: Dataset, ending: str) -> None:
        self._layout = data.layout
        self.taken = data.layout["columns"]
        # Excel refuses a workbook whose ending hides its macros, or claims some.
        self.endings = (ending if ending.startswith(".xl") else ".xlsx",)
        try:
            self._archive = ZipFile(BytesIO(content))
            self._book = Book(
                {name: self._archive.read(name) for name in self._archive.namelist()},
                sheet=data.origin["sheet"],
                header=next(iter(data.origin["header_lines"]), None),
                rows=data.lines or [],
                our_sheet=data.origin.get("our_sheet"),
            )
        except (BadZipFile, ValueError) as error:
            raise ValueError(
                f"The workbook is stored in a way that cannot be added to ({error}). Save it again "
                "from a spreadsheet program, or as CSV."
            ) from None
        if not self._book.has_room():
            raise ValueError("The sheet has cells in its very last columns, so no more will fit.")

    def notices(self, words: Sequence[str]) -> list[str]:
        return self._book.notices()

    def with_columns(self, columns: Columns, look: Look) -> bytes:
        cells = {name: [joined(cell, self._layout) for cell in columns[name]] for name in columns}
        changed = self._book.with_columns(cells, self.taken, look)
        members = {member.filename: copy(member) for member in self._archive.infolist()}
        with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
            for name in members | changed:
                content = changed.get(name) or self._archive.read(name)
                archive.writestr(members.get(name, name), content)
        return file.getvalue()
