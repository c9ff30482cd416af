"""What several jobs ask of a data set's rows."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import scipy.sparse as sp

from scantly._support.wording import counted, listing
from scantly._workflow.records import Record, preview
from scantly.io import Dataset
from scantly.io._dataset import join


def identify(data: Dataset, row: int, n_before: int = 0) -> Record:
    """A row's number, counted from 1, and its id if it has one."""
    return {"row": n_before + row + 1} | ({"id": data.ids[row]} if data.ids else {})


def text_of(data: Dataset, row: int) -> Record:
    columns = data.X.values() if isinstance(data.X, dict) else [data.X]
    texts = [column[row] for column in columns if isinstance(column, list)]
    return {"text": preview(" ".join(texts))} if texts else {}


def has_text(data: Dataset) -> bool:
    return bool(text_of(data, 0))


def blank_rows(data: Dataset) -> set[int]:
    """Where text is all that the rows have, those that have none."""
    columns = list(data.X.values()) if isinstance(data.X, dict) else [data.X]
    if not all(isinstance(column, list) for column in columns):
        return set()
    return {row for row, cells in enumerate(zip(*columns, strict=True)) if not any(cells)}


def _with_tags(data: Dataset, tags: list[list[str]], ids: list[str] | None) -> Dataset:
    kept = {name: getattr(data, name) for name in ("feature_names", "notes", "layout", "rejected")}
    return Dataset(data.X, tags=tags, ids=ids, **kept)


def relabelled(data: Dataset, changes: Mapping[str, str | None]) -> Dataset:
    """The rows with some of their labels renamed or, for None, removed."""

    def changed(row: list[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, (changes.get(name, name) for name in row))))

    other = _with_tags(data, list(map(changed, data.tags)), data.ids)
    other.rejected = list(map(changed, data.rejected))
    return other


def without_marks(data: Dataset, marks: Collection[str]) -> Dataset:
    """The rows without the tags that only mean "no label"."""
    return relabelled(data, dict.fromkeys(marks))


def require_alike(kinds: Mapping[Path, type]) -> None:
    """Refuse files of which one holds text, say, and another numbers."""
    first = next(iter(kinds))
    if other := next((path for path in kinds if kinds[path] is not kinds[first]), None):
        raise ValueError(f"{other} and {first} hold different kinds of features.")


def together(files: Sequence[Dataset]) -> Dataset:
    """The rows of several files with the same features. Each may have its own tags."""
    return join([_with_tags(data, data.tags, None) for data in files]) if files[1:] else files[0]


def summarise(data: Dataset, noun: str = "tag") -> str:
    n_unlabelled = int((data.Y.getnnz(axis=1) == 0).sum())
    features = "text"
    if not isinstance(data.X, list):
        features = counted(len(data.X) if isinstance(data.X, dict) else data.X.shape[1], "feature")
    summary = f"{counted(len(data), 'row')} of {features}, {counted(data.Y.shape[1], noun)}"
    if 0 < n_unlabelled < len(data):
        summary += f", {counted(n_unlabelled, 'row')} with none"
    return summary


def fingerprint(data: Dataset) -> int:
    """Enough to know the training rows again."""
    first = data.X[:100] if isinstance(data.X, list) else data.ids and data.ids[:100]
    return zlib.crc32(ascii((len(data), first, data.tags[:1000])).encode())


def require_labels(data: Dataset, name: str, noun: str) -> None:
    if data.Y.nnz:
        return
    what = "tags" if noun == "tag" else "labels"
    if columns := data.layout.get("tag_columns"):
        raise ValueError(f"{name} has no {what}: {listing(columns, 3)} holds none.")
    if columns := data.layout.get("columns"):
        raise ValueError(
            f"{name}: no column of {what} was found among {listing(columns)}. "
            "Name it with `tag_columns=`."
        )
    raise ValueError(
        f"{name} has no {what}. {' '.join(data.notes)} If that is wrong, see `format=`."
    )


def refuse_gaps(data: Dataset) -> None:
    """Name the place of a missing number, which a model of plain matrices cannot take."""
    if np.isnan(data.X.sum()):
        entries = sp.coo_matrix(data.X)
        column = entries.col[np.isnan(entries.data).argmax()]
        raise ValueError(
            f"{listing([data.feature_names[column]])} has a missing value, which this model cannot "
            "take. Fill it in."
        )
