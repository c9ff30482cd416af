"""Sheets whose labels have structure: two questions, a tree, rules, and columns of guesses."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from data import DATA
from data.sheets import Draw

QUESTIONS = ["Topic", "Sentiment"]
LEVELS = ["Segment", "Family", "Class"]
WITH_RULES = ["comment-spam", "sms-spam"]
WITH_GUESSES = ["airline", "emotions", "job-titles"]


def whole(sheet: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "sheets" / f"{sheet}.csv", keep_default_na=False, dtype=object)


def partly_labelled(
    table: pd.DataFrame, columns: list[str], n_shown: int, seed: int
) -> tuple[pd.DataFrame, NDArray]:
    """A copy in which only so many random rows have labels, and a mask of the others."""
    hidden = np.ones(len(table), bool)
    hidden[np.random.default_rng(seed).permutation(len(table))[:n_shown]] = False
    return table.assign(**{name: table[name].mask(hidden, None) for name in columns}), hidden


def rules_file(sheet: str) -> Path:
    return DATA / "sheets" / f"{sheet}.rules.csv"


def guesses(draw: Draw, seed: int, kept: float = 0.7) -> list[str]:
    """The true label on about that share of the rows, and on the rest another row's."""
    random = np.random.default_rng(seed + 10)
    is_true = random.random(len(draw.truth)) < kept
    return np.where(is_true, draw.truth, random.permutation(draw.truth)).tolist()
