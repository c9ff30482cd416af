"""The tags that rows most likely lack, less those that were rejected before."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from scantly import io
from scantly._workflow.records import Record, as_spreadsheet_text, brief
from scantly._workflow.rows import identify, text_of
from scantly._workflow.trained import Trained

# Every column as text, each apart from the others.
_AS_COLUMNS: dict[str, Any] = {
    "text_columns": "*",
    "tag_columns": [],
    "like": {"separate_texts": True},
}


def suggest(
    model: Trained,
    data: io.Dataset,
    top: int = 100,
    rejected: Iterable[tuple[int, Any]] = (),
    readable: bool = False,
) -> Iterator[Record]:
    """The likeliest first. A `readable` record has short tags, and no list."""
    X, tags = model.features(data), model.truth(data)
    for row, tag, score in model.estimator.missing_tags(X, tags, limit=top, exclude=rejected):
        record = identify(data, int(row)) | {"tag": str(tag), "score": round(float(score), 4)}
        record |= text_of(data, row) | {"has": data.tags[row]}
        if readable:
            record |= {"tag": brief(str(tag)), "has": ", ".join(map(brief, data.tags[row]))}
        yield record


def read_rejected(path: Path, model: Trained, data: io.Dataset) -> Iterator[tuple[int, Any]]:
    """The (row, tag) pairs in a file of earlier suggestions. Ids outrank row numbers."""
    try:
        columns = io.read(path, **_AS_COLUMNS).X
    except io.ReadError as error:
        if "it has no rows of data" in str(error) or "it is empty" in str(error):
            return
        raise
    ids = data.ids or []
    key = "id" if "id" in columns and len(set(ids)) == len(data) else "row"
    if not isinstance(columns, dict) or not {key, "tag"} <= columns.keys():
        raise ValueError(
            f"{path} must have the columns 'tag' and 'row' or 'id', as suggest writes them."
        )
    names = ids if key == "id" else map(str, range(1, len(data) + 1))
    rows = _by_spelling({name: row for row, name in enumerate(names)})
    tags = _by_spelling(model.labels)
    for name, tag in zip(columns[key], columns["tag"], strict=True):
        if name in rows and tag in tags:
            yield rows[name], tags[tag]


def _by_spelling(values: dict[str, Any]) -> dict[str, Any]:
    """Values by their names, both as CSV output spells them and as they are."""
    return {as_spreadsheet_text(name): value for name, value in values.items()} | values
