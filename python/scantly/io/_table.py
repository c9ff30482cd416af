"""Turns the cells of any table into a data set."""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import formats
from scantly._support.wording import excerpt, listing
from scantly.io._cells import ELIDED, ERRORS, as_seen, as_text, presence, without_html
from scantly.io._columns import Column, choose_columns, tags_by_name
from scantly.io._dataset import Dataset, features_of, joined_cells
from scantly.io._exports import ANSWERS, recognise_export
from scantly.io._names import TEXT_NAMES, plain
from scantly.io._source import Source
from scantly.io._tags import TagSplitter


class Cells(NamedTuple):
    """Some rows of a table: its columns by name, and each row's line in the file."""

    columns: dict[str, Sequence[Any]]
    lines: Sequence[int]

    def column(self, name: str) -> Sequence[Any]:
        """Records need not all have the same keys."""
        return self.columns.get(name) or [None] * len(self.lines)


def rows_at_a_time(width: int) -> int:
    """The first of these pieces decides the layout, so it is generous."""
    return max(100, min(50_000, 500_000 // max(1, width)))


class TableReader:
    """`unit` is what messages call a row's place."""

    def __init__(self, source: Source, unit: str = "line") -> None:
        self._source, self._layout, self._unit = source, source.layout, unit
        self._layout["decimal"] = source.options.decimal
        if source.options.chooser or source.like.get("by_content"):
            self._layout["by_content"] = True
        self._lengths: dict[str, int] = {}

    def read(self, pieces: Iterable[Cells], has_header: bool = True) -> Iterator[Dataset]:
        source, layout = self._source, self._layout
        if source.options.chooser and (pieces := list(pieces)):
            table = joined_cells([(piece.columns, len(piece.lines)) for piece in pieces])
            pieces = [Cells(table, [line for piece in pieces for line in piece.lines])]
        for cells in pieces:
            known = set(layout.setdefault("columns", []))
            if not known:
                self._export = recognise_export(cells.columns)
                self._splitter = TagSplitter(source, self._export.tag_separator)
            raw, cells = cells.columns, Cells(self._export.convert(cells.columns), cells.lines)
            new = [Column(*pair) for pair in cells.columns.items() if pair[0] not in known]
            layout["columns"] += [column.name for column in new]
            if known:
                self._consider_new_keys(new)
            else:
                layout["header"] = has_header
                if self._export.title:
                    layout["export"] = self._export.title
                    source.note(f"Its fields are those of an export from {self._export.title}.")
                choose_columns(source, new, self._export)
            ids = layout["id_column"] and list(map(as_text, cells.column(layout["id_column"])))
            X, names = self._features(cells)
            part = source.dataset(X, names, ids=ids, lines=list(cells.lines), **self._tags(cells))
            aside = chain(layout.get("hint_columns", ()), layout.get("rule_columns", ()))
            part.aside = {name: list(map(as_seen, cells.column(name))) for name in aside}
            part.cells = raw if source.options.keep_cells else {}
            yield part

    def _features(self, cells: Cells) -> tuple[Any, list[str]]:
        layout = self._layout
        text = {n: list(map(as_seen, self._sound(cells, n))) for n in layout["text_columns"]}
        if "by_content" in layout:
            text = {name: list(map(without_html, texts)) for name, texts in text.items()}
        apart = {name: self._dates(cells, name) for name in layout["date_columns"]}
        columns = [name for name in layout["number_columns"] if name not in apart]
        decimal = layout["decimal"] or self._find_decimal(cells, columns)
        blocks, names = [np.empty((len(cells.lines), 0))], []
        for name in columns:
            block = self._numbers(cells, name, decimal)
            if name in layout["vector_columns"]:
                apart[name] = block
            else:
                blocks.append(block)
                width = block.shape[1]
                names += [name] if width == 1 else [f"{name}[{place}]" for place in range(width)]
        numbers = np.hstack(blocks)
        if apart or (layout.get("separate_texts") and not names):
            X = text | dict(zip(names, numbers.T, strict=True)) | apart
            return X, list(X)
        return features_of(text, numbers, names), [*text, *names]

    def _consider_new_keys(self, new: list[Column]) -> None:
        source = self._source
        if not self._layout["tag_columns"] and source.options.tag_columns is None:
            for column in tags_by_name(source, new)[:1]:
                self._layout["tag_columns"] = [column.name]
                source.note(f"Tags: column {excerpt(column.name)}.")
        for column in new:
            if column.plain in TEXT_NAMES:
                source.note(f"Not used: {excerpt(column.name)}, which the first records lack.")

    def _refuse(self, cells: Cells, name: str, row: int, cause: str, instead: str = "") -> None:
        """A column that was chosen only for being there is read in the way that `instead` says."""
        found = f"{excerpt(name)} is {excerpt(cells.column(name)[row])}, {cause}"
        if not (instead and "by_content" in self._layout):
            raise self._source.error(found, cells.lines[row], self._unit)
        self._source.warn(f"{instead}: on {self._unit} {cells.lines[row]}, {found}.", len(instead))

    def _sound(self, cells: Cells, name: str) -> Sequence[Any]:
        """The column, with a spreadsheet's errors as empty cells."""
        column = cells.column(name)
        errors = sorted(filter(ERRORS.fullmatch, {c for c in column if isinstance(c, str)}))
        if not errors:
            return column
        self._source.warn(f"Errors in {excerpt(name)} are read as empty cells: {listing(errors)}.")
        return [None if cell in errors else cell for cell in column]

    def _tags(self, cells: Cells) -> dict[str, Any]:
        names = self._layout["tag_columns"]
        if not names:
            return {"tags": [[] for _ in cells.lines]}
        if self._layout["tag_flags"]:
            return self._flags(cells, names)
        tags = self._splitter.split([self._sound(cells, name) for name in names])
        if not (name := self._export.answer_column):
            return {"tags": tags}
        answers = [plain(as_text(cell)) for cell in cells.column(name)]
        if odd := [row for row, answer in enumerate(answers) if answer not in ANSWERS]:
            self._refuse(cells, name, odd[0], "but it must be accept, reject or ignore")
        rows = list(zip(tags, answers, strict=True))
        return {
            "tags": [row if answer in ("accept", "") else [] for row, answer in rows],
            "rejected": [row if answer == "reject" else [] for row, answer in rows],
        }

    def _flags(self, cells: Cells, names: list[str]) -> dict[str, Any]:
        flags = [list(map(presence, cells.column(name))) for name in names]
        for name, column in zip(names, flags, strict=True):
            if None in column:
                self._refuse(cells, name, column.index(None), "but a tag must be 0 or 1")
        Y = sp.csr_matrix(np.array(flags, dtype=np.uint8).T)
        untagged = np.flatnonzero(Y.getnnz(axis=1) == 0).tolist()
        zeros = {row for row in untagged if all(as_text(cells.column(n)[row]) for n in names)}
        if not 0 < len(zeros) < len(untagged):
            return {"Y": Y, "tag_names": names}
        # Beside rows that are left empty, a row of zeros is an answer.
        rejected = [list(names) if row in zeros else [] for row in range(Y.shape[0])]
        return {"Y": Y, "tag_names": names, "rejected": rejected}

    def _numbers(self, cells: Cells, name: str, decimal: str) -> NDArray:
        column = cells.column(name)
        if name not in self._lengths:
            before = self._source.like.get("vector_lengths", {}).get(name)
            self._lengths[name] = before or formats.vector_length(column)
        if length := self._lengths[name]:
            self._layout.setdefault("vector_lengths", {})[name] = length
            block, wanted = np.empty((len(column), length)), f"a list of {length:,} numbers"
            formats.read_vectors(column, block)
        else:
            block = formats.read_numbers(column, decimal=decimal)[:, None]
            wanted = f"a finite number (with {decimal!r} as the decimal mark)"
        remedy = "Correct it, or see `number_columns=` and `decimal=`"
        for row in np.flatnonzero(np.isinf(block).any(axis=1)).tolist():
            is_elided = formats.is_elided(column[row])
            cause = ELIDED if is_elided else f"not {wanted} like the rest of its column. {remedy}"
            self._refuse(cells, name, row, cause, f"Slips in {excerpt(name)} count as missing")
            block[row] = np.nan
        return block

    def _dates(self, cells: Cells, name: str) -> NDArray:
        texts = list(map(as_text, cells.column(name)))
        dates = np.full(len(texts), "NaT", dtype="datetime64[s]")
        for row in np.flatnonzero(~np.isnan(formats.read_numbers(texts))).tolist():
            try:
                dates[row] = datetime.datetime.fromisoformat(texts[row]).replace(tzinfo=None)
            except ValueError:
                cause = "not a date such as 2024-12-31. Correct it, or see `text_columns=`"
                self._refuse(cells, name, row, cause, f"Slips in {excerpt(name)} count as missing")
        return dates

    def _find_decimal(self, cells: Cells, columns: list[str]) -> str:
        mark, doubtful = formats.decimal_mark(chain(*map(cells.column, columns)))
        if doubtful and (before := self._source.like.get("decimal")):
            mark, doubtful = before, None
        if mark == ",":
            self._source.note("Numbers have decimal commas; see `decimal=`.")
        # "1.234" is in doubt only where semicolons hint at a country with decimal commas.
        has_semicolons = self._layout.get("separator") == ";"
        if doubtful and ("," in doubtful or has_semicolons):
            name = next(name for name in columns if doubtful in cells.column(name))
            cause = "where the mark could be decimal or part thousands. Pass `decimal=` '.' or ','"
            mark = "," if has_semicolons else "."
            row = list(cells.column(name)).index(doubtful)
            self._refuse(cells, name, row, cause, f"The decimal mark is taken to be {mark!r}")
        self._layout["decimal"] = mark or (doubtful and ".")
        return mark or "."
