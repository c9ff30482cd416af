"""Cells to numbers, with either decimal mark."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "–", "—", "\\n", "<na>"}
_SIMPLE = re.compile(r"-?\d+(?:\.\d+)?")
_TRUTHS = {"true": 1.0, "false": 0.0}
_DECORATION = str.maketrans({"−": "-", "–": "-"} | dict.fromkeys("$€£¥"))


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping}'’ ]\d{{3}})+|\d+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def parse_number(cell: Any, decimal: str) -> float | None:
    """A cell's value, NaN if it is missing, or None if it is not a number."""
    if cell is None:
        return math.nan
    if not isinstance(cell, str):
        is_number = isinstance(cell, float | Decimal) or (
            isinstance(cell, int) and abs(cell) < 1e300
        )
        return float(cell) if is_number else None
    if decimal == "." and _SIMPLE.fullmatch(cell):
        return float(cell)
    text = unicodedata.normalize("NFKC", cell).strip().lower()
    if text in MISSING or text in _TRUTHS:
        return _TRUTHS.get(text, math.nan)
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").translate(_DECORATION).strip()
    if text[:1] + text[-1:] == "()":
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    if not _PATTERNS[decimal].fullmatch(text):
        return None
    return float(re.sub(rf"[^\de+\-{decimal}]", "", text).replace(",", ".")) / scale


def holds_numbers(cells: Sequence[Any]) -> bool:
    """Whether most filled cells are numbers. The few others are then reported as slips."""
    if _vector_length(cells):
        return True
    readings = [(parse_number(cell, "."), cell) for cell in cells]
    values = [parse_number(cell, ",") if value is None else value for value, cell in readings]
    filled = [value for value in values if value == value]
    return 2 * filled.count(None) < len(filled)


def decimal_mark(cells: Iterable[Any]) -> tuple[str | None, str | None]:
    """The mark that some cell proves; or else None, and a cell that the two marks read apart."""
    doubtful = None
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or "." in cell):
            with_point, with_comma = parse_number(cell, "."), parse_number(cell, ",")
            if (with_point is None) != (with_comma is None):
                return ("," if with_point is None else "."), None
            if with_point is not None and (doubtful is None or "," in cell):
                doubtful = cell
    return None, doubtful


def _vector_length(cells: Sequence[Any]) -> int:
    """The length of the embeddings in a column of lists of numbers, or 0."""
    first = next((cell for cell in cells if cell is not None), None)
    is_vector = isinstance(first, list) and all(type(value) in (int, float) for value in first)
    return len(first) if is_vector and first else 0


def to_numbers(cells: Sequence[Any], decimal: str) -> NDArray | int:
    """A column as a matrix, which is wide for embeddings; or the position of a bad cell."""
    width = _vector_length(cells)
    if decimal == "." or width:
        try:
            values = np.array(cells, dtype=np.float64).reshape(len(cells), width or 1)
            # Python reads "1_0" as ten.
            if not np.isinf(values).any() and not _has_underscore(cells):
                return values
        except (TypeError, ValueError, OverflowError):
            pass
    values = np.empty((len(cells), width or 1))
    for row, cell in enumerate(cells):
        items = cell if width and isinstance(cell, list) else [cell]
        numbers = [parse_number(item, decimal) for item in items]
        fits = len(items) == (width or 1) or cell is None
        if not fits or any(number is None or math.isinf(number) for number in numbers):
            return row
        values[row] = numbers
    return values


def _has_underscore(cells: Sequence[Any]) -> bool:
    try:
        return "_" in "".join(cells)
    except TypeError:
        return any(isinstance(cell, str) and "_" in cell for cell in cells)
