"""scantly predict."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from scantly._support.wording import counted
from scantly.cli._records import Format, Record, check_destination, choose_format, write_records
from scantly.cli._terminal import brief, preview, say
from scantly.cli._trained import Trained
from scantly.io import Dataset


class Sink:
    """Where a command's records go, checked before the work starts."""

    def __init__(self, format: Format | None, output: Path | None, *inputs: Path | None) -> None:
        check_destination(output, *inputs)
        self.format, self.output = choose_format(format, output), output
        self.is_table = self.format == Format.table

    def write(self, records: Iterable[Record], names: Sequence[str], noun: str) -> None:
        n_records = 0

        def counting() -> Iterator[Record]:
            nonlocal n_records
            for record in records:
                n_records += 1
                yield record

        write_records(counting(), names, self.format, self.output)
        if self.output:
            say(f"Wrote {counted(n_records, noun)} to {self.output}.")


def identify(data: Dataset, row: int, n_before: int = 0) -> Record:
    """A row's number, counted from 1, and its id if it has one."""
    return {"row": n_before + row + 1} | ({"id": data.ids[row]} if data.ids else {})


def text_of(data: Dataset, row: int) -> Record:
    columns = data.X.values() if isinstance(data.X, dict) else [data.X]
    texts = [column[row] for column in columns if isinstance(column, list)]
    return {"text": preview(" ".join(texts))} if texts else {}


def _listed(pairs: list[tuple[str, float]]) -> str:
    return ", ".join(f"{brief(tag)} ({score:.2f})" for tag, score in pairs)


def predict(
    model: Trained,
    batches: Iterable[Dataset],
    top_k: int | None,
    threshold: float | None,
    sink: Sink,
) -> None:
    one_class = model.classifies and top_k in (None, 1) and (top_k or threshold is None)
    name = "class" if one_class else "classes" if model.classifies else "tags"

    def records() -> Iterator[Record]:
        n_before = 0
        for batch in batches:
            X = model.features(batch)
            # An empty cell on a terminal would look like a fault.
            nearest = model.chosen(X, top_k=1) if sink.is_table else []
            for row, pairs in enumerate(model.chosen(X, top_k, threshold)):
                record = identify(batch, row, n_before)
                names, scores = [tag for tag, _ in pairs], [round(score, 4) for _, score in pairs]
                if sink.is_table:
                    listed = _listed(pairs) or f"none; nearest is {_listed(nearest[row])}"
                    yield record | text_of(batch, row) | {name: listed}
                elif one_class:
                    yield record | {name: "".join(names), "score": scores[0] if scores else None}
                else:
                    yield record | {name: names, "scores": scores}
            n_before += len(batch)

    sink.write(records(), [], "row")
