"""Excel workbooks, read with openpyxl."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

from scantly._support.runtime import import_extra
from scantly._support.wording import excerpt, listing
from scantly.io._dataset import Dataset
from scantly.io._grid import TOP, Row, is_empty, named_header, read_grid, top_of
from scantly.io._source import CHUNK, Source

Merged = dict[int, dict[int, int]]
"""The last row of each merged cell, by its first row and column."""

_LAST_ROW = 2**20
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_FORMULA = re.compile(rb"[<:]f[ >]")


def recognise(source: Source, start: str) -> bool:
    if source.compression != "zip":
        return False
    with source.damage("workbook or zip archive", Exception), zipfile.ZipFile(source.path) as file:
        members = file.namelist()
    if "content.xml" in members:
        raise source.error("it is an OpenDocument file. Save it as .xlsx or CSV")
    return "[Content_Types].xml" in members


def read(source: Source) -> Iterator[Dataset]:
    import_extra("openpyxl", "tables")
    with ExitStack() as stack:
        with _library_errors(source):
            archive = stack.enter_context(zipfile.ZipFile(source.path))
            # zipfile stops at the size that a member declares, so the claims are what counts.
            source.check_size(sum(member.file_size for member in archive.infolist()))
            sheet = _choose_sheet(source, _open(source, stack, values=True))
            merged, has_formulas = _survey(archive, sheet)
            formulas = _open(source, stack, values=False)[sheet.title] if has_formulas else None
        yield from read_grid(source, _rows(source, sheet, formulas, merged))


@contextmanager
def _library_errors(source: Source) -> Iterator[None]:
    """openpyxl reports damage with errors of many types, and warns about styles."""
    with source.damage("workbook", Exception), warnings.catch_warnings(action="ignore"):
        yield


def _open(source: Source, stack: ExitStack, values: bool) -> Any:
    import openpyxl

    # Given a path, openpyxl would insist on its ending.
    file = stack.enter_context(source.path.open("rb"))
    return openpyxl.load_workbook(file, read_only=True, data_only=values, keep_links=False)


def _choose_sheet(source: Source, book: Any) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if (wanted := source.options.sheet) is not None:
        for title, sheet in sheets.items():
            if title.casefold() == wanted.casefold():
                return sheet
        raise source.error(f"it has no sheet {excerpt(wanted)}, only {listing([*sheets])}")
    scores = {}
    for title, sheet in sheets.items():
        top = top_of(islice(_rows(source, sheet, None, {}), TOP))
        _, n_names = named_header(source, top)
        scores[title] = (bool(top), sheet.sheet_state == "visible", min(n_names, 2), len(top))
    chosen = max(scores, key=scores.__getitem__)
    if others := [title for title in scores if title != chosen and scores[title][0]]:
        source.note(f"Sheet: {excerpt(chosen)}, not {listing(others)}; see `sheet=`.")
    return sheets[chosen]


def _survey(archive: zipfile.ZipFile, sheet: Any) -> tuple[Merged, bool]:
    """What openpyxl leaves out when it streams: cells merged downwards, and any formulas."""
    from openpyxl.utils import column_index_from_string

    merged: Merged = {}
    has_formulas, tail = False, b""
    with archive.open(sheet._worksheet_path) as xml:
        while chunk := xml.read(CHUNK):
            text = tail + chunk
            has_formulas = has_formulas or bool(_FORMULA.search(text))
            for column, first, last in _MERGED.findall(text):
                place = column_index_from_string(column.decode()) - 1
                merged.setdefault(int(first), {})[place] = int(last)
            tail = text[-64:]
    return merged, has_formulas


def _rows(source: Source, sheet: Any, formulas: Any, merged: Merged) -> Iterator[Row]:
    streams = []
    for view in filter(None, (sheet, formulas)):
        # Some programs declare a wrong size.
        view.reset_dimensions()
        streams.append(view.iter_rows())
    rows = enumerate(zip(*streams, strict=True), 1)
    spanning: dict[int, tuple[int, Any]] = {}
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
            for column, last in merged.get(number, {}).items():
                spanning[column] = last, values[column] if column < len(values) else None
            yield number, values


def _values(source: Source, number: int, cells: Any, formulas: Any = ()) -> list[Any]:
    values = [_value(cell) for cell in cells]
    for column, written in enumerate(formulas):
        stored = cells[column]
        if written.data_type == "f" and stored.value is None and stored.data_type == "n":
            values[column] = getattr(written.value, "text", written.value)
            if not any(note.startswith("Formulas") for note in source.notes):
                source.note(f"Formulas with no stored result, as in row {number}, stay text.")
    return values


def _value(cell: Any) -> Any:
    value = cell.value
    if value is None or (cell.data_type == "e" and value == "#N/A"):
        return None
    if isinstance(value, str):
        if "_x0" in value:
            value = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value)
        return value.replace("\r\n", "\n")
    # The number 7 in the format 000 is what its author knows as 007.
    if type(value) is int and len(pattern := cell.number_format) > 1 and not pattern.strip("0"):
        return str(value).zfill(len(pattern))
    return value
