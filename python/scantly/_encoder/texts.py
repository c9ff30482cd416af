"""Texts as they go into a model, and vectors as they come out."""

from collections.abc import Generator, Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._support.frames import is_missing
from scantly._support.memory import require_memory

# The positions of some texts, and their vectors.
Batches = Generator[tuple[list[int], NDArray], None, None]


def distinct_texts(texts: Any, most_characters: int | None = None) -> tuple[list[str], NDArray]:
    """The distinct texts, and each row's place among them. A missing value is the empty text."""
    if isinstance(texts, str | bytes):
        raise TypeError("texts must be a list of texts, not one string. Put it in a list: [text].")
    if isinstance(texts, Mapping | Set) or not isinstance(texts, Iterable):
        raise TypeError(f"texts must be a list of strings, not a {type(texts).__name__}.")
    if hasattr(texts, "__array__"):
        column = np.asarray(texts, dtype=object)
        if column.ndim == 0 or column.shape[1:] not in ((), (1,)):
            raise ValueError(f"texts must be one column, but its shape is {column.shape}.")
        texts = column.ravel()
    places: dict[str, int] = {}
    rows = []
    for row, cell in enumerate(texts):
        if not (isinstance(cell, str) or is_missing(cell)):
            raise TypeError(f"texts must hold strings, but row {row} is a {type(cell).__name__}.")
        text = str(cell) if isinstance(cell, str) else ""
        if most_characters:
            text = text.strip()[:most_characters]
        if not text.isascii():
            # Half of a surrogate pair is not Unicode, and tokenizers refuse it.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        rows.append(places.setdefault(text, len(places)))
    return list(places), np.array(rows, dtype=np.intp)


def room_for_vectors(n_distinct: int, n_rows: int, width: int) -> NDArray:
    """An empty matrix for the distinct texts, if it and the result will both fit."""
    needed = 4 * width * (n_distinct + n_rows)
    require_memory(needed, f"Encoding {n_rows:,} texts", "Encode them in smaller batches.")
    return np.empty((n_distinct, width), np.float32)


def unit_rows(vectors: NDArray) -> NDArray:
    """Float32 rows of length 1. A row of zeros stays so."""
    wide = vectors.astype(np.float64)
    lengths = np.linalg.norm(wide, axis=1, keepdims=True)
    return (wide / np.where(lengths > 0, lengths, 1)).astype(np.float32)
