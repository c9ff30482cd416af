"""Finish a half-labelled sheet as `scantly fill` does, and compare it with the hidden labels."""

import csv
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scantly._workflow.copying import Copier
from scantly._workflow.finishing import fill_sheet
from scantly._workflow.questions import Opener
from scantly._workflow.records import Record, preview
from scantly.datasets import function_summaries
from scantly.io._ours import Flag

_SUBJECTS = {
    "signal": "signals",
    "stats": "statistics",
    "linalg": "linear algebra",
    "ndimage": "images",
    "special": "special functions",
    "datasets": "data sets",
}
_SHOWN = ("text", "label", "suggested", "confidence", "flag")
_LABELLED_SHARE, _N_SPOILT = 0.4, 5


@cache
def _half_labelled() -> tuple[list[str], list[str], list[str]]:
    """The texts, their true subjects, and those in the sheet, of which the first are wrong."""
    random, rows = np.random.default_rng(0), []
    for text, tags in zip(*function_summaries(), strict=True):
        if len(found := _SUBJECTS.keys() & tags) == 1:
            rows.append((text, _SUBJECTS[found.pop()]))
    texts, truth = map(list, zip(*random.permutation(rows).tolist(), strict=True))
    wrong = [random.choice(sorted({*truth} - {true})) for true in truth[:_N_SPOILT]]
    kept = [true if random.random() < _LABELLED_SHARE else "" for true in truth[_N_SPOILT:]]
    return texts, truth, wrong + kept


def write_sample(path: Path) -> None:
    texts, _, given = _half_labelled()
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *zip(texts, given, strict=True)])


def _filled(folder: Path) -> tuple[list[dict[str, str]], Record]:
    """The finished sheet, as read back from its file."""
    sheet, copy = folder / "functions.csv", folder / "finished.csv"
    write_sample(sheet)
    questions, settings = Opener(sheet, {}).questions(), {"encoder": None, "random_state": 0}
    finished = fill_sheet(questions, settings)
    copier = Copier(sheet, questions)
    copier.write(copy, copier.content(finished))
    with copy.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file)), finished.report()


def run(console: Console) -> None:
    texts, truth, given = _half_labelled()
    console.print("[bold]A half-labelled sheet: scantly fill[/bold]")
    console.print(
        f"Of {len(texts):,} summaries of functions, {sum(map(bool, given))} have one of "
        f"{len(_SUBJECTS)} subjects, and {_N_SPOILT} of those have a wrong one. The demo downloads "
        "nothing, so it uses no encoder.",
        highlight=False,
    )
    with TemporaryDirectory() as folder:
        rows, report = _filled(Path(folder))

    def first(label: bool, flag: str, count: int) -> list[dict[str, str]]:
        return [row for row in rows if (bool(row["label"]), row["flag"]) == (label, flag)][:count]

    table, doubt = Table(*_SHOWN), Flag.WRONG
    for row in first(False, "", 3) + first(False, Flag.UNSURE, 1) + first(True, doubt, 2):
        table.add_row(*(Text(preview(row[name], 45)) for name in _SHOWN))
    console.print(table)

    new = [(row, true) for row, true in zip(rows, truth, strict=True) if not row["label"]]
    right = np.array([row["suggested"] == true for row, true in new])
    unflagged = np.array([not row["flag"] for row, _ in new])
    claim = "It gave no figure"
    if interval := report["quality"]["interval"]:
        claim = f"It expected an accuracy of {interval[0]:.0%} to {interval[1]:.0%}"
    doubted = [row["flag"] == doubt for row in rows]
    console.print(
        f"{claim}. Of the {len(new)} rows that it "
        f"filled, {right.mean():.0%} are right, and of the {unflagged.sum()} with no flag, "
        f"{right[unflagged].mean():.0%}. It doubts {sum(doubted)} labels, among them "
        f"{sum(doubted[:_N_SPOILT])} of the {_N_SPOILT} wrong ones.",
        highlight=False,
    )
