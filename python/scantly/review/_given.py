"""Labels on their way in from the caller, and back out in the caller's form."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from scantly._labels.classes import read_labels
from scantly._labels.tags import Tags, name_array, positions, read_tags, write_tags
from scantly._support.wording import excerpt
from scantly.review._changes import Label

LONGEST_LABEL = 1000


def given_classes(y: Any, n_rows: int, unlabeled: Any) -> tuple[list[tuple], list[Label]]:
    """Each row's candidates, and the classes that y declares."""
    if y is None:
        return [()] * n_rows, []
    labels = read_labels(y, n_rows, unlabeled)
    rows = [
        tuple(labels.classes[candidates].tolist()) if labelled else ()
        for candidates, labelled in zip(labels.candidates, labels.labelled, strict=True)
    ]
    return rows, labels.classes.tolist() if labels.from_matrix else []


def given_tags(y: Any, n_rows: int) -> tuple[list[tuple], Tags]:
    tags = read_tags([set()] * n_rows if y is None else y, n_rows)
    flat = tags.names[tags.matrix.indices].tolist()
    return [tuple(flat[start:stop]) for start, stop in pairwise(tags.matrix.indptr)], tags


def given_rejections(rejected: Any, given: Sequence[tuple]) -> dict[int, frozenset[Label]]:
    rows = [] if rejected is None else given_tags(rejected, len(given))[0]
    return {row: frozenset(tags).difference(given[row]) for row, tags in enumerate(rows) if tags}


def as_classes(rows: Sequence[tuple]) -> list[Any]:
    return [set(labels) if len(labels) > 1 else labels[0] if labels else None for labels in rows]


def as_tags(rows: Sequence[tuple], known: Sequence[Label], like: Tags) -> Any:
    if like.form == "lists":
        return list(map(list, rows))
    names, offsets = np.sort(name_array(known)), np.cumsum([0, *map(len, rows)])
    places = positions(list(chain.from_iterable(rows)), names)
    columns = None if like.columns is None else name_array(dict.fromkeys([*like.columns, *known]))
    return write_tags(offsets, places, names, like.form, columns)


def answered_labels(name: str, labels: Any) -> tuple[Label, ...]:
    """`accept` or `reject` as plain values. One label needs no list around it."""
    if isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
        labels = [labels]
    plain = [label.item() if isinstance(label, np.generic) else label for label in labels]
    for label in plain:
        if not isinstance(label, str | int | float) or label != label:
            raise TypeError(f"{name} must hold labels, as strings or numbers, not {label!r}.")
        if isinstance(label, str) and not (label.strip() and len(label) <= LONGEST_LABEL):
            raise ValueError(
                f"A label has 1 to {LONGEST_LABEL:,} characters, but {name} holds {excerpt(label)}."
            )
        if isinstance(label, str) and any("\ud800" <= mark <= "\udfff" for mark in label):
            raise ValueError(f"{name} holds {label!a}, which is not whole Unicode text.")
    ordered = sorted(plain, key=str) if isinstance(labels, set | frozenset) else plain
    return tuple(dict.fromkeys(ordered))
