"""People who label about 100 rows of a sheet, each in their own way."""

import json
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from data import DATA
from data.tagging.cooking import cooking
from scantly import Encoder

N_SHOWN, N_ROWS = 100, 1000
TAGGED = ("nlupp", "cooking")


@cache
def sheet(name: str) -> tuple[list[str], pd.Series]:
    """The texts, and each row's class or its tags between semicolons."""
    if name not in TAGGED:
        table = pd.read_csv(DATA / "sheets" / f"{name}.csv", dtype=str, keep_default_na=False)
        return table.text.tolist(), table.label
    if name == "cooking":
        data = cooking()
        rows = list(zip(data.X, data.named(data.Y), strict=True))
    else:
        lines = (DATA / "nlupp-banking" / "rows.jsonl").read_text("utf-8").splitlines()
        rows = [(one["text"], one["tags"]) for one in map(json.loads, lines) if one["tags"]]
    rows = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))[:N_ROWS]]
    return [text for text, _ in rows], pd.Series(["; ".join(sorted(tags)) for _, tags in rows])


def at_random(texts: list[str], truth: pd.Series, seed: int) -> NDArray:
    return np.random.default_rng(seed).permutation(len(texts))[:N_SHOWN]


@cache
def _ease(texts: tuple[str, ...], classes: tuple[str, ...]) -> NDArray:
    """The chance that cross-validated logistic regression gives each row's true class."""
    vectors, places = Encoder().transform(list(texts)), np.unique(classes, return_inverse=True)[1]
    model, folds = LogisticRegression(C=10, max_iter=300), KFold(5, shuffle=True, random_state=0)
    chances = cross_val_predict(model, vectors, places, cv=folds, method="predict_proba")
    return chances[np.arange(len(places)), places]


def easy(texts: list[str], truth: pd.Series, seed: int) -> NDArray:
    """From the easier half of each class. A row of tags counts under its commonest one."""
    uses = truth.str.split("; ").explode().value_counts()
    classes = truth.str.split("; ").map(lambda own: max(own, key=uses.get))
    ranks = pd.Series(_ease(tuple(texts), tuple(classes))).groupby(classes).rank(pct=True)
    return np.random.default_rng(seed).permutation(np.flatnonzero(ranks > 0.5))[:N_SHOWN]


def in_a_run(texts: list[str], truth: pd.Series, seed: int) -> NDArray:
    """From a third of the way into the sorted sheet. Each further seed starts 100 rows later."""
    start = len(texts) // 3 + N_SHOWN * seed
    return np.roll(np.argsort(texts, kind="stable"), -start)[:N_SHOWN]


def short(texts: list[str], truth: pd.Series, seed: int) -> NDArray:
    shortest = np.argsort(list(map(len, texts)), kind="stable")[: len(texts) // 4]
    return np.random.default_rng(seed).permutation(shortest)[:N_SHOWN]


LABELLERS = {"random": at_random, "easy": easy, "sorted": in_a_run, "short": short}
