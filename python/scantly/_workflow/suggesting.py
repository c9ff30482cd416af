"""The tags that rows most likely lack, less those that were rejected before."""

from collections.abc import Iterable, Iterator
from typing import Any

from scantly._workflow.records import Record, brief
from scantly._workflow.rows import identify, text_of
from scantly._workflow.trained import Trained
from scantly.io import Dataset


def suggest(
    model: Trained,
    data: Dataset,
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
