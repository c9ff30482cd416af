"""Ordinary sheets of about 1,000 texts with one class each, of which a few rows are labelled."""

import csv
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data import DATA

ENGLISH = [
    "product-reviews",
    "film-reviews",
    "emotions",
    "counterfactuals",
    "financial-news",
    "news",
    "comment-spam",
    "sms-spam",
    "job-titles",
    "airline",
]
OTHER_LANGUAGES = ["topics-de", "topics-zh", "topics-ar", "tweets-es", "headlines-zh"]
LARGE = "banking77"
THEMED = {
    "news": ("text", "label"),
    "restaurants": ("Comment", "Topic"),
    "airline": ("text", "label"),
    "topics-de": ("text", "label"),
}
"""The sheets on which themes are measured, with their columns of text and of labels."""


class Draw(NamedTuple):
    sheet: str
    texts: list[str]
    truth: NDArray
    shown: NDArray
    """The rows whose labels are known. All the others are scored."""

    @property
    def y(self) -> list[str | None]:
        y = np.full(len(self.texts), None)
        y[self.shown] = self.truth[self.shown]
        return y.tolist()

    def write(self, path: Path) -> None:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *zip(self.texts, self.y, strict=True)])


@cache
def _read(sheet: str) -> tuple[list[str], NDArray]:
    path = DATA / LARGE / "train.csv" if sheet == LARGE else DATA / "sheets" / f"{sheet}.csv"
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    if sheet == LARGE:
        rows = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]
    return [row["text"] for row in rows], np.array([row["label"] for row in rows])


def column(sheet: str, name: str) -> list[str]:
    with (DATA / "sheets" / f"{sheet}.csv").open(encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def drawn(sheet: str, seed: int) -> Draw:
    """100 random rows are shown, or 500 of the large sheet."""
    texts, truth = _read(sheet)
    order = np.random.default_rng(seed).permutation(len(texts))
    return Draw(sheet, texts, truth, order[: 500 if sheet == LARGE else 100])


def sixteen(seed: int) -> Draw:
    """Eight good and eight bad product reviews are shown."""
    (texts, truth), random = _read(ENGLISH[0]), np.random.default_rng(seed)
    shown = [random.permutation(np.flatnonzero(truth == name))[:8] for name in np.unique(truth)]
    return Draw(ENGLISH[0], texts, truth, np.concatenate(shown))
