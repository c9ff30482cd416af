"""The words or features behind one row's tags or class, and the share of each head."""

import difflib
import re
from collections.abc import Iterable, Sequence

from scantly._support.wording import counted, listing
from scantly._workflow.records import Record, brief
from scantly._workflow.trained import Trained
from scantly.io import Dataset
from scantly.io._dataset import join

_EVERYTHING = 2**30


def find_row(batches: Iterable[Dataset], number: int) -> Dataset:
    """The row with this number, counted from 1."""
    n_before = 0
    for batch in batches:
        if number <= n_before + len(batch):
            return join([batch], slice(number - n_before - 1, number - n_before))
        n_before += len(batch)
    raise ValueError(f"`row=` is {number:,}, but the input has {counted(n_before, 'row')}.")


def explain(
    model: Trained, row: Dataset, tags: Sequence[str] = (), top: int = 5, readable: bool = False
) -> list[Record]:
    """One record a contribution or, if `readable`, one a tag. By default, of predicted tags."""
    if unknown := [tag for tag in tags if tag not in model.labels]:
        close = difflib.get_close_matches(unknown[0], model.names, n=3)
        hint = f" The closest are {listing(close)}." if close else ""
        raise ValueError(f"{model.name} has no {model.noun} {unknown[0]!r}.{hint}")
    X, records = model.features(row), []
    scores = model.chosen(X, top_k=len(model.names))[0]
    heads = {f"{name} head" for name in model.task.head_shares(model.estimator)}

    def shown(side: list[tuple[str, float]]) -> list[tuple[str, float]]:
        """The first words, and every head. A model of matrices calls its features x0, x1..."""
        words = [pair for pair in side if pair[0] not in heads][:top]
        if hasattr(X, "shape"):
            words = [(re.sub(r"^x(\d+)$", column, name), amount) for name, amount in words]
        return words + [pair for pair in side if pair[0] in heads]

    def column(found: re.Match[str]) -> str:
        return row.feature_names[int(found[1])]

    for tag in tags or model.chosen(X)[0] or list(scores)[:1]:
        raised, lowered = map(shown, model.estimator.explain(X, model.labels[tag], k=_EVERYTHING))
        start = {model.noun: brief(tag) if readable else tag, "score": round(scores[tag], 4)}
        if readable:
            records.append(start | {"raised by": _phrase(raised), "lowered by": _phrase(lowered)})
            continue
        for feature, amount in raised + lowered:
            records.append(start | {"feature": feature, "contribution": round(float(amount), 6)})
    return records


def _phrase(contributions: list[tuple[str, float]]) -> str:
    return "; ".join(f"{feature} {amount:+.3f}" for feature, amount in contributions)
