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


def number(data: Dataset, row: int) -> int:
    """The number beside the row in a spreadsheet or an editor, so that people can find it there."""
    return data.lines[row] if data.lines else row + 1


def unit(data: Dataset) -> str:
    return "line" if data.lines and data.layout["format"] not in ("xlsx", "parquet") else "row"


def text_of(data: Dataset, row: int) -> Record:
    columns = data.X.values() if isinstance(data.X, dict) else [data.X]
    texts = [column[row] for column in columns if isinstance(column, list)]
    return {"text": preview(" ".join(texts))} if texts else {}


def has_text(data: Dataset) -> bool:
    return bool(text_of(data, 0))


def blank_rows(data: Dataset) -> set[int]:
    """Those with no text and no number. In a sparse matrix, zeros are numbers too."""
    if sp.issparse(data.X):
        return set()
    is_blank = np.ones(len(data), bool)
    for column in data.X.values() if isinstance(data.X, dict) else [data.X]:
        if isinstance(column, list):
            is_blank &= [not cell for cell in column]
        else:
            is_blank &= np.isnan(column).reshape(len(data), -1).all(axis=1)
    return set(np.flatnonzero(is_blank).tolist())


def with_tags(data: Dataset, tags: list[list[str]], rejected: list[list[str]]) -> Dataset:
    """The same rows of the same file, with other labels."""
    kept = {name: getattr(data, name) for name in ("ids", "notes", "layout", "lines", "origin")}
    other = Dataset(data.X, feature_names=data._feature_names, tags=tags, rejected=rejected, **kept)
    other.cells, other.aside = data.cells, data.aside
    return other


def relabelled(data: Dataset, changes: Mapping[str, str | None]) -> Dataset:
    """The rows with some of their labels renamed or, for None, removed."""

    def changed(row: list[str]) -> list[str]:
        return list(dict.fromkeys(filter(None, (changes.get(name, name) for name in row))))

    return with_tags(data, list(map(changed, data.tags)), list(map(changed, data.rejected)))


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
    if not files[1:]:
        return files[0]
    parts = [with_tags(data, data.tags, data.rejected) for data in files]
    for part in parts:
        part.ids = part.lines = None
        part.aside = {name: part.aside.get(name) or [""] * len(part) for name in files[0].aside}
    return join(parts)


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
