"""Short texts with one class each, of which a few are labelled: Banking77, CLINC150 and TREC."""

import csv
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data import DATA


class Queries(NamedTuple):
    labelled: list[str]
    labels: list[str]
    unlabelled: list[str]
    test: list[str]
    truth: NDArray

    @property
    def training(self) -> tuple[list[str], list[str | None]]:
        """X and y, with the labelled rows first."""
        return self.labelled + self.unlabelled, self.labels + [None] * len(self.unlabelled)


@cache
def _rows(folder: str, name: str) -> list[dict[str, str]]:
    with (DATA / folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _queries(folder: str, few: list[dict[str, str]], tuning: bool) -> Queries:
    """For `tuning`, a fifth of the unlabelled training rows stand in for the test rows."""
    labelled = [row["text"] for row in few]
    known = set(labelled)
    rest, test = [row for row in _rows(folder, "train") if row["text"] not in known], None
    if tuning:
        rest, test = [row for at, row in enumerate(rest) if at % 5], rest[::5]
    test = test or _rows(folder, "test")
    return Queries(
        labelled,
        [row["label"] for row in few],
        [row["text"] for row in rest],
        [row["text"] for row in test],
        np.array([row["label"] for row in test]),
    )


def intents(folder: str, labels_a_class: int, *, tuning: bool = False) -> Queries:
    """A published few-shot split of "banking77" or "clinc150"."""
    return _queries(folder, _rows(folder, f"train_{labels_a_class}"), tuning)


def trec(seed: int, *, tuning: bool = False) -> Queries:
    """200 labelled rows, drawn at random."""
    rows = _rows("trec", "train")
    drawn = np.random.default_rng(seed).permutation(len(rows))[:200]
    return _queries("trec", [rows[at] for at in drawn], tuning)


def drawn(folder: str, n: int, seed: int) -> tuple[list[str], list[str]]:
    """The texts and classes of `n` training rows, drawn at random."""
    rows = _rows(folder, "train")
    rows = [rows[at] for at in np.random.default_rng(seed).permutation(len(rows))[:n]]
    return [row["text"] for row in rows], [row["label"] for row in rows]


def out_of_scope() -> list[str]:
    """Queries that fit none of CLINC150's classes."""
    return [row["text"] for row in _rows("clinc150", "out-of-scope")]


def spoilt(labels: list[str], n: int, seed: int) -> tuple[list[str], NDArray]:
    """The labels with `n` of them changed to another class at random, and those rows."""
    random, (classes, y) = np.random.default_rng(seed), np.unique(labels, return_inverse=True)
    rows = random.permutation(len(y))[:n]
    y[rows] = (y[rows] + random.integers(1, len(classes), n)) % len(classes)
    return classes[y].tolist(), rows
