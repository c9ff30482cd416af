"""scantly explain."""

import difflib
from collections.abc import Iterable, Iterator

from scantly._support.wording import counted, listing
from scantly.cli._predict import Sink, text_of
from scantly.cli._records import Record
from scantly.cli._terminal import brief, say
from scantly.cli._trained import Trained
from scantly.io import Dataset
from scantly.io._dataset import join


def explain(
    model: Trained,
    batches: Iterable[Dataset],
    row: int,
    tags: list[str] | None,
    top: int,
    sink: Sink,
) -> None:
    model.require_tagger("explain")
    data = _find_row(batches, row)
    X = model.features(data)
    names, scores = model.ranked(X, len(model.names))
    score_of = dict(zip(names[0].tolist(), scores[0].tolist(), strict=True))
    classes = dict(zip(model.names.tolist(), model.estimator.classes_.tolist(), strict=True))
    for tag in tags or ():
        if tag not in classes:
            close = difflib.get_close_matches(tag, list(classes), n=3)
            hint = f" The closest are {listing(close)}." if close else ""
            raise ValueError(f"{model.path} has no tag {tag!r}.{hint}")
    tags = tags or [tag for tag, _ in model.chosen(X)[0]] or [names[0, 0]]
    if shown := text_of(data, 0):
        say(f"Explaining: {shown['text']}")

    def named(feature: str) -> str:
        """A model of matrices calls its features x0, x1 and so on."""
        return data.feature_names[int(feature[1:])] if hasattr(X, "shape") else feature

    def records() -> Iterator[Record]:
        for tag in tags:
            sides = model.estimator.explain(X, classes[tag], k=top)
            raised, lowered = ([(named(key), amount) for key, amount in side] for side in sides)
            start = {"tag": tag, "score": round(score_of[tag], 4)}
            if sink.is_table:
                shown = {"tag": brief(tag), "raised by": _listed(raised)}
                yield start | shown | {"lowered by": _listed(lowered)}
                continue
            for feature, amount in [*raised, *lowered]:
                yield start | {"feature": str(feature), "contribution": round(float(amount), 6)}

    sink.write(records(), ["tag", "score", "feature", "contribution"], "contribution")


def _listed(contributions: list[tuple[str, float]]) -> str:
    return "; ".join(f"{feature} {amount:+.3f}" for feature, amount in contributions)


def _find_row(batches: Iterable[Dataset], number: int) -> Dataset:
    n_before = 0
    for batch in batches:
        if number <= n_before + len(batch):
            return join([batch], slice(number - n_before - 1, number - n_before))
        n_before += len(batch)
    raise ValueError(f"--row is {number:,}, but the input has {counted(n_before, 'row')}.")
