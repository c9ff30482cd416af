"""Each row's tags or class."""

from collections.abc import Iterable, Iterator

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
    one_class = model.classifies and top_k in (None, 1) and (top_k or threshold is None)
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


def _phrase(chosen: Scored) -> str:
    return ", ".join(f"{brief(name)} ({score:.2f})" for name, score in chosen.items())
