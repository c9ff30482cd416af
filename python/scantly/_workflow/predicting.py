"""Each row's tags or class."""

from collections.abc import Iterable, Iterator, Mapping

from scantly._workflow.records import Record, brief
from scantly._workflow.rows import blank_rows, identify, text_of
from scantly._workflow.trained import Scored, Trained
from scantly.io import Dataset

_OF_THE_ROW = ("row", "id", "text")


def predict(
    model: Trained,
    batches: Iterable[Dataset],
    top_k: int | None = None,
    threshold: float | None = None,
    readable: bool = False,
) -> Iterator[Record]:
    """One record a row. A `readable` one has the row's text, and its labels as one phrase."""
    one_class = model.task.exclusive and (top_k == 1 or (top_k is None and threshold is None))
    key = "class" if one_class else "classes" if model.task.exclusive else "tags"
    n_before = 0
    for batch in batches:
        X = model.features(batch)
        # To a reader, an empty cell would look like a fault.
        nearest = model.chosen(X, top_k=1) if readable else []
        blank = blank_rows(batch)
        for row, offered in enumerate(model.chosen(X, top_k, threshold)):
            chosen = {} if row in blank else offered
            record = identify(batch, row, n_before)
            scores = [round(score, 4) for score in chosen.values()]
            if readable:
                why = "the row is empty" if row in blank else f"nearest is {_phrase(nearest[row])}"
                yield record | text_of(batch, row) | {key: _phrase(chosen) or f"none; {why}"}
            elif one_class:
                yield record | {key: "".join(chosen), "score": scores[0] if scores else None}
            else:
                yield record | {key: list(chosen), "scores": scores}
        n_before += len(batch)


def side_by_side(each: Mapping[str, Iterable[Record]]) -> Iterator[Record]:
    """One record a row, from those of several label columns."""
    for records in zip(*each.values(), strict=True):
        yield {
            key if key in _OF_THE_ROW else f"{column} {key}".lstrip(): value
            for column, record in zip(each, records, strict=True)
            for key, value in record.items()
        }


def _phrase(chosen: Scored) -> str:
    return ", ".join(f"{brief(name)} ({score:.2f})" for name, score in chosen.items())
