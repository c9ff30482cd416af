"""scantly suggest."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scantly import io
from scantly.cli._predict import Sink, identify, text_of
from scantly.cli._reading import Reading, report, source_of
from scantly.cli._records import Record, as_spreadsheet_text
from scantly.cli._terminal import brief
from scantly.cli._trained import Trained
from scantly.io._decode import blocks
from scantly.io._source import open_source


def suggest(
    model: Trained, path: Path, reading: Reading, top: int, exclude: Path | None, sink: Sink
) -> None:
    model.require_tagger("suggest")
    data = io.read(source_of(path), **model.reading(reading))
    report(path, data)
    rejected = list(_rejected(exclude, data, model)) if exclude else None
    X, tags = model.features(data), model.truth(data)
    found = model.estimator.missing_tags(X, tags, limit=top, exclude=rejected)

    def records() -> Iterator[Record]:
        for row, tag, score in found:
            record = identify(data, int(row)) | {"tag": str(tag), "score": round(float(score), 4)}
            record |= text_of(data, row) | {"has": data.tags[row]}
            if sink.is_table:
                record |= {"tag": brief(str(tag)), "has": ", ".join(map(brief, data.tags[row]))}
            yield record

    sink.write(records(), ["row", "tag", "score"], "suggestion")


def _rejected(path: Path, data: io.Dataset, model: Trained) -> Iterator[tuple[int, Any]]:
    """The (row, tag) pairs of a file that this command wrote. Ids outrank row numbers."""
    classes = model.estimator.classes_.tolist()
    tags = _by_spelling(model.names.tolist(), classes)
    has_ids = data.ids is not None and len(set(data.ids)) == len(data)
    rows = _by_spelling(data.ids or [], range(len(data))) if has_ids else {}
    for record in _records_of(path):
        try:
            by_id = has_ids and "id" in record
            row = rows.get(str(record["id"]), -1) if by_id else int(record["row"]) - 1
            tag = tags.get(record["tag"])
        except (KeyError, TypeError, ValueError):
            raise ValueError(
                f"{path} must have the columns 'tag' and 'row' or 'id', as suggest writes them."
            ) from None
        if tag is not None and 0 <= row < len(data):
            yield row, tag


def _by_spelling(names: list[str], values: Any) -> dict[str, Any]:
    """Values by their names, both as CSV output spells them and as they are."""
    pairs = list(zip(names, values, strict=True))
    return {as_spreadsheet_text(name): value for name, value in pairs} | dict(pairs)


def _records_of(path: Path) -> list[Any]:
    with open_source(path, io.Limits(), []) as source:
        text = "".join(block for _, block in blocks(source, None)).strip()
    lines = text.split("\n")
    try:
        if text.startswith(("[", "{")):
            return list(
                json.loads(text) if text[0] == "[" else map(json.loads, filter(None, lines))
            )
        return list(csv.DictReader(lines, delimiter=max(",;\t", key=lines[0].count)))
    except (ValueError, RecursionError, csv.Error) as error:
        raise ValueError(f"{path} is not as suggest wrote it: {error}.") from None
