"""Excel workbooks, read with openpyxl."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BytesIO
from itertools import islice
from typing import Any

from scantly._core import formats
from scantly._support.runtime import import_extra
from scantly._support.wording import excerpt, listing
from scantly.io._cells import Shown
from scantly.io._dataset import Dataset
from scantly.io._grid import TOP, Banner, is_empty, read_grid, top_of
from scantly.io._header import Row, known_names, named_header
from scantly.io._names import plain
from scantly.io._source import CHUNK, Source

Merged = dict[int, dict[int, tuple[int, int]]]
"""The last row and column of each merged cell, by its first row and column."""

_LAST_ROW = 2**20
_STRICT = re.compile(rb"http://purl.oclc.org/ooxml/(\w+)/")


def recognise(source: Source, start: str) -> bool:
    if source.compression != "zip":
        return False
    with source.damage("workbook or zip archive", Exception), zipfile.ZipFile(source.path) as file:
        members = file.namelist()
    if "content.xml" in members:
        raise source.error("it is an OpenDocument file. Save it as .xlsx or CSV")
    return "[Content_Types].xml" in members


def read(source: Source) -> Iterator[Dataset]:
    openpyxl = import_extra("openpyxl", "tables")
    with ExitStack() as stack:
        with _library_errors(source):
            archive = stack.enter_context(zipfile.ZipFile(source.path))
            # zipfile stops at the size that a member declares, so the claims are what counts.
            source.check_size(sum(member.file_size for member in archive.infolist()))
            # Given a path, openpyxl would insist on its ending.
            file = _adapted(archive) or stack.enter_context(source.path.open("rb"))
            load = partial(openpyxl.load_workbook, file, read_only=True, keep_links=False)
            sheet = _choose_sheet(source, load(data_only=True))
            source.origin["sheet"] = sheet.title
            # openpyxl leaves out merged cells when it streams, and any sign of a formula.
            with archive.open(sheet._worksheet_path) as xml:
                merged, has_formulas = formats.survey_sheet(iter(lambda: xml.read(CHUNK), b""))
            formulas = load(data_only=False)[sheet.title] if has_formulas else None
        yield from read_grid(source, _rows(source, sheet, formulas, merged))


@contextmanager
def _library_errors(source: Source) -> Iterator[None]:
    """openpyxl reports damage with errors of many types, and warns about styles."""
    with source.damage("workbook", Exception), warnings.catch_warnings(action="ignore"):
        yield


def _adapted(archive: zipfile.ZipFile) -> BytesIO | None:
    """A copy for openpyxl, which knows no Strict names and drops an underscore's escape."""
    hints = [name for name in archive.namelist() if name.endswith((".rels", "Strings.xml"))]
    if not any(b"_x005F_" in xml or _STRICT.search(xml) for xml in map(archive.read, hints)):
        return None
    with zipfile.ZipFile(file := BytesIO(), "w") as copy:
        for name in archive.namelist():
            xml = archive.read(name).replace(b"_x005F_", b"_x005f_")
            copy.writestr(name, _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", xml))
    return file


def _choose_sheet(source: Source, book: Any) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for title in [title for title in sheets if title.startswith(formats.OUR_SHEET)]:
        if sheets[title]["A1"].value == formats.OUR_TITLE:
            source.origin["our_sheet"] = sheets.pop(title).title
    if (wanted := source.options.sheet) is not None:
        for title, sheet in sheets.items():
            if title.casefold() == wanted.casefold():
                return sheet
        raise source.error(f"it has no sheet {excerpt(wanted)}, only {listing([*sheets])}")
    scores = {}
    for title, sheet in sheets.items():
        top = top_of(islice(_rows(source, sheet, None, {}), TOP))
        _, n_names = named_header(source, top)
        as_before = title.casefold() == source.like.get("sheet", "").casefold()
        is_shown = sheet.sheet_state == "visible"
        scores[title] = bool(top), as_before, is_shown, min(n_names, 2), len(top)
    chosen = max(scores, key=scores.__getitem__)
    if others := [title for title in scores if title != chosen and scores[title][0]]:
        source.note(f"Sheet: {excerpt(chosen)}, not {listing(others)}; see `sheet=`.")
    return sheets[chosen]


def _rows(source: Source, sheet: Any, formulas: Any, merged: Merged) -> Iterator[Row]:
    streams = []
    for view in filter(None, (sheet, formulas)):
        # Some programs declare a wrong size.
        view.reset_dimensions()
        streams.append(view.iter_rows())
    rows = enumerate(zip(*streams, strict=True), 1)
    spanning: dict[int, tuple[int, Any]] = {}
    headings = known_names(source)
    while True:
        with _library_errors(source):
            piece = [(n, _values(source, n, *views)) for n, views in islice(rows, TOP)]
        if not piece:
            return
        if piece[-1][0] > _LAST_ROW:
            raise source.error(f"it claims rows beyond {_LAST_ROW:,}, the limit of the format")
        for number, values in piece:
            # A cell merged over several rows holds for each of them.
            spanning = {column: span for column, span in spanning.items() if number <= span[0]}
            for column, (_, value) in spanning.items():
                if not is_empty(values):
                    values.extend([None] * (column + 1 - len(values)))
                    values[column] = value
            for column, (last, end) in merged.get(number, {}).items():
                value = values[column] if column < len(values) else None
                spanning[column] = last, value
                # A heading, unlike a title or a note, holds for each of its columns.
                if isinstance(value, str) and plain(value) in headings:
                    values[column : end + 1] = [value] * (end + 1 - column)
                elif end > column and sum(cell is not None for cell in values) == 1:
                    values = Banner(values)
            yield number, values


def _values(source: Source, number: int, cells: Any, formulas: Any = ()) -> list[Any]:
    values = [_value(cell) for cell in cells]
    for column, written in enumerate(formulas):
        stored = cells[column]
        if written.data_type == "f" and stored.value is None and stored.data_type == "n":
            values[column] = getattr(written.value, "text", written.value)
            source.note(f"Formulas with no stored result, as in row {number}, stay text.", 20)
    return values


def _value(cell: Any) -> Any:
    value = cell.value
    if value is None or (cell.data_type == "e" and value == "#N/A"):
        return None
    if isinstance(value, str):
        return formats.shown_text(value)
    if type(value) in (int, float) and (text := formats.shown_number(value, cell.number_format)):
        value = Shown(value)
        value.text = text
    return value
