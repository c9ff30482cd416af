"""Reads rows that come in partitions: a Dask collection, or a list of batches."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._support.runtime import import_extra
from scantly._support.wording import excerpt
from scantly.distributed._cluster import import_dask, import_distributed

# Parts are large, so a task merges few of them, and a worker holds few at once.
_FAN_IN = 4
# What Dask makes of a cell that held a list, tuple, set or array.
_PRINTED_TAGS = re.compile(
    r"""(frozenset\()?[\[{(](['"]|np\.).*[\]})]|[\[{][-\d\s,.]*[\]}]|\((\d+,[\d, ]*)?\)|set\(\)""",
    re.DOTALL,
)
_PRINTED_VECTOR = re.compile(r"[\[(]\s*-?\d[-+\d.e]*[,\s][-+\d.e,\s]*[\])]")


def is_lazy(rows: Any) -> bool:
    return import_dask().is_dask_collection(rows) or isinstance(rows, import_distributed().Future)


def length(part: Any) -> int:
    if isinstance(part, Mapping):
        return length(next(iter(part.values()), ()))
    return part.shape[0] if hasattr(part, "shape") else len(part)


def partitions(rows: Any, name: str) -> list[Any]:
    """Delayed batches. Literal data stays in the graph, so that a lost worker loses none of it."""
    dask = import_dask()
    if hasattr(rows, "to_delayed"):
        if getattr(rows, "numblocks", (1,))[1:] > (1,):
            rows = rows.rechunk({1: -1})
        parts = rows.to_delayed()
        parts = parts.ravel().tolist() if isinstance(parts, np.ndarray) else list(parts)
        return [dask.delayed(_without_printed_lists)(part, name) for part in parts]
    if not isinstance(rows, list | tuple) or not rows or isinstance(rows[0], str):
        raise TypeError(
            f"{name} must be a Dask array or DataFrame, or a list of partitions. For rows that "
            "are all in memory, pass [rows] or use the model's own method."
        )
    checked = dask.delayed(_without_printed_lists)
    return [checked(p, name) if is_lazy(p) else dask.delayed(p, traverse=False) for p in rows]


def aligned(**columns: Any) -> list[tuple[Any, ...]]:
    given = {name: partitions(rows, name) for name, rows in columns.items() if rows is not None}
    require_alike({name: len(parts) for name, parts in given.items()}, "their partitions number")
    return list(zip(*given.values(), strict=True))


def require_alike(sizes: Mapping[str, Any], what: str) -> None:
    if len(set(sizes.values())) > 1:
        found = ", ".join(f"{excerpt(size)} in {name}" for name, size in sizes.items())
        raise ValueError(f"The inputs must be partitioned alike, but {what} {found}.")


def _without_printed_lists(part: Any, name: str) -> Any:
    """Dask turns a DataFrame's cells into strings by default, and such a string is not a tag."""
    if not hasattr(part, "iloc") or name not in ("X", "Y"):
        return part
    for _, column in part.items() if hasattr(part, "columns") else [(name, part)]:
        if column.dtype.name not in ("string", "str"):
            continue
        cells = column.dropna()
        if name == "Y":
            printed = [cell for cell in cells.unique() if _PRINTED_TAGS.fullmatch(cell)]
        else:
            printed = list(cells.iloc[:20])
            printed = printed if all(map(_PRINTED_VECTOR.fullmatch, printed)) else []
        if printed:
            raise ValueError(
                f"{name} holds lists that have become strings, such as {excerpt(printed[0])}. Dask "
                'does that unless dask.config.set({"dataframe.convert-string": False}) is called '
                "before the DataFrame is made. If they were read from text, parse them first."
            )
    return part


def batched(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def reduced(merge: Callable[..., Any], parts: list[Any]) -> Any:
    """Delayed parts, merged in a tree."""
    while len(parts) > 1:
        parts = [import_dask().delayed(merge)(*batch) for batch in batched(parts, _FAN_IN)]
    return parts[0]


def in_parts(columns: dict[str, Any]) -> list[str]:
    """Those of a tagger's columns that are lists of partitions, and not of rows.

    X says which a plain list is: it holds partitions if X has as many.
    """
    n_parts = len(columns["X"]) if _holds_partitions(columns["X"]) else None
    lists = {name: rows for name, rows in columns.items() if isinstance(rows, list | tuple)}
    return [
        name for name, own in lists.items() if len(own) == n_parts or any(map(is_lazy, own[:1]))
    ]


def lazy_columns(columns: dict[str, Any], split: list[str]) -> dict[str, Any]:
    """Those that are not in memory, as one delayed object or, if `split`, a list of them."""
    found = {}
    for name, rows in columns.items():
        if is_lazy(rows):
            found[name] = import_dask().delayed(_without_printed_lists)(rows, name)
        elif name in split and any(map(is_lazy, rows)):
            found[name] = partitions(rows, name)
    return found


def whole(columns: dict[str, Any], split: list[str]) -> dict[str, Any]:
    """Each column in one piece, once all are in memory."""
    sizes = {name: tuple(map(length, columns[name])) for name in split}
    for name, rows in columns.items() if "X" in split else ():
        if name not in split and isinstance(rows, list | tuple) and len(rows) != sum(sizes["X"]):
            sizes[name] = (len(rows),)
    require_alike(sizes, "their partitions have these numbers of rows:")
    filled = {name: [part for part in columns[name] if length(part)] for name in split}
    return columns | {name: joined(parts, name) for name, parts in filled.items()}


def _holds_partitions(X: Any) -> bool:
    """A row is a text, a record or a sequence of numbers, so any other sequence is a partition."""
    if not isinstance(X, list | tuple):
        return False
    for entry in X:
        if is_lazy(entry) or sp.issparse(entry) or getattr(entry, "ndim", 1) > 1:
            return True
        if isinstance(entry, str | Mapping) or not hasattr(entry, "__len__"):
            return False
        if len(entry):
            return any(hasattr(cell, "__len__") for cell in entry)
    return False


def taken(part: Any, rows: NDArray) -> Any:
    if isinstance(part, Mapping):
        return {name: taken(column, rows) for name, column in part.items()}
    if isinstance(part, list | tuple):
        return [part[row] for row in rows.tolist()]
    return sp.csr_matrix(part)[rows] if sp.issparse(part) else part.take(rows, axis=0)


def joined(parts: list[Any], name: str) -> Any:
    if not parts:
        raise ValueError(f"{name} has no rows in any partition.")
    if isinstance(parts[0], Mapping):
        return {key: joined([part[key] for part in parts], name) for key in parts[0]}
    if any(map(sp.issparse, parts)):
        return sp.vstack([sp.csr_matrix(part) for part in parts], format="csr")
    if all(hasattr(part, "iloc") for part in parts):
        return import_extra("pandas", "dask").concat(parts)
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    return list(chain.from_iterable(parts))
