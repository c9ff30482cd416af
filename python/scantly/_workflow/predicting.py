"""Each row's tags or class."""

from collections.abc import Iterable, Iterator
from typing import Any

from scantly._workflow.records import Record, brief
from scantly._workflow.rows import identify, text_of
from scantly._workflow.trained import Scored, Trained
from scantly.io import Dataset


def predict(
    model: Trained,
    batches: Iterable[Dataset],
    top_k: int | None = None,
    threshold: float | None = None,
    readable: bool = False,
) -> Iterator[Record]:
    """One record a row. A `readable` one has the row's text, and its labels as one phrase."""
    one_class = _gives_one_class(model, top_k, threshold)
    key = "class" if one_class else "classes" if model.classifies else "tags"
    n_before = 0
    for batch in batches:
        X = model.features(batch)
        # To a reader, an empty cell would look like a fault.
        nearest = model.chosen(X, top_k=1) if readable else []
        for row, chosen in enumerate(model.chosen(X, top_k, threshold)):
            record = identify(batch, row, n_before)
            scores = [round(score, 4) for score in chosen.values()]
            if readable:
                phrase = _phrase(chosen) or f"none; nearest is {_phrase(nearest[row])}"
                yield record | text_of(batch, row) | {key: phrase}
            elif one_class:
                yield record | {key: "".join(chosen), "score": scores[0] if scores else None}
            else:
                yield record | {key: list(chosen), "scores": scores}
        n_before += len(batch)


def as_columns(
    model: Trained, data: Dataset, top_k: int | None = None, threshold: float | None = None
) -> dict[str, list[Any]]:
    """`suggested` and `confidence`, to stand beside the user's own columns."""
    chosen = model.chosen_for(data, top_k, threshold)
    one_class = _gives_one_class(model, top_k, threshold)
    return {
        "suggested": [next(iter(row), None) if one_class else list(row) for row in chosen],
        "confidence": [confidence(row, model.classifies) for row in chosen],
    }


def confidence(chosen: Scored, exclusive: bool) -> float | None:
    """The chance that the class is among those chosen, or the mean chance of the chosen tags."""
    n_parts = 1 if exclusive else len(chosen)
    return round(sum(chosen.values()) / n_parts, 3) if chosen else None


def _gives_one_class(model: Trained, top_k: int | None, threshold: float | None) -> bool:
    return model.classifies and (top_k == 1 or (top_k is None and threshold is None))


def _phrase(chosen: Scored) -> str:
    return ", ".join(f"{brief(name)} ({score:.2f})" for name, score in chosen.items())
