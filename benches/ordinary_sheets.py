"""Classifier beside its peers on fifteen ordinary sheets, and the time and size of a first `fill`.

    python benches/ordinary_sheets.py [--parts PART ...] [--methods NAME ...] [--sheets NAME ...]

A draw shows 100 random labels and scores the other rows. A peer has, for each sheet, the settings
that did best on two other draws. "fastText" needs the fasttext package, and "setfit" the setfit
package. "int8" fits again on float32 vectors. "fill" runs the command with an empty cache of
vectors, in turns with the scantly in the folder that --against names.
"""

import os
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score

from contenders import sheets as contenders
from data.sheets import ENGLISH, LARGE, OTHER_LANGUAGES, Draw, drawn, sixteen
from measure.processes import BENCHES
from measure.timing import median_seconds, timed
from options import add_choice, parser_for, run_parts
from report.tables import print_table
from scantly import Encoder

SEEDS, TUNING_SEEDS, SEEDS_OF_SIXTEEN = range(3), range(10, 12), range(5)
GROUPS = {"English, mean": ENGLISH, "other languages, mean": OTHER_LANGUAGES}
FOR_SETFIT = ["product-reviews", "emotions", "counterfactuals"]


def scores(finish: contenders.Finish, draws: list[Draw]) -> NDArray:
    """Mean accuracy and macro-F1, in %."""
    found = []
    for draw in draws:
        truth, guesses = (np.delete(column, draw.shown) for column in (draw.truth, finish(draw)))
        found.append([np.mean(truth == guesses), f1_score(truth, guesses, average="macro")])
    return 100 * np.mean(found, axis=0)


def tuned(method: str, tuning: list[Draw], draws: list[Draw]) -> NDArray:
    settings = contenders.METHODS[method]
    best = max(settings, key=lambda one: scores(one, tuning)[0]) if settings[1:] else settings[0]
    return scores(best, draws)


def cell(figures: NDArray) -> str:
    return f"{figures[0]:.1f} / {figures[1]:.1f}"


def quality_rows(methods: list[str], sheets: list[str]) -> Iterator[list[str]]:
    found = {}
    for sheet in sheets:
        draws = [[drawn(sheet, seed) for seed in seeds] for seeds in (TUNING_SEEDS, SEEDS)]
        found[sheet] = [tuned(method, *draws) for method in methods]
        yield [sheet, *map(cell, found[sheet])]
    for title, group in GROUPS.items():
        if set(group) <= set(found):
            yield [title, *map(cell, np.mean([found[sheet] for sheet in group], axis=0))]
    draws = [list(map(sixteen, seeds)) for seeds in (TUNING_SEEDS, SEEDS_OF_SIXTEEN)]
    yield ["product-reviews, 16 labels", *(cell(tuned(method, *draws)) for method in methods)]


def quality_part(options: Namespace) -> None:
    rows = quality_rows(options.methods, options.sheets or ENGLISH + OTHER_LANGUAGES)
    print_table("Accuracy / macro-F1", ["sheet", *options.methods], rows)


def int8_part(options: Namespace) -> None:
    def in_float32(*arguments: str, **named: object) -> Encoder:
        return Encoder(*arguments, **named | {"precision": "float32"})

    with patch("scantly._encoder.auto.Encoder", in_float32):
        rows = quality_rows(["Classifier"], options.sheets or ENGLISH + OTHER_LANGUAGES)
        print_table("Accuracy / macro-F1 in float32", ["sheet", "Classifier"], rows)


def setfit_part(options: Namespace) -> None:
    def row(sheet: str) -> list[str]:
        methods = contenders.classifier, partial(contenders.fine_tuned, rounds=options.rounds)
        ours, theirs = (timed(scores, method, [drawn(sheet, 0)]) for method in methods)
        return [sheet, cell(ours[0]), cell(theirs[0]), f"{theirs[1]:.0f}"]

    rows = map(row, options.sheets or FOR_SETFIT)
    print_table("The first draw", ["sheet", "Classifier", "SetFit", "SetFit's seconds"], rows)


def first_fill(package: Path, sheet: Path, model: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["fill", sheet, "-o", Path(folder, "copy.csv"), "--save-model", model]
        model.unlink(missing_ok=True)
        variables = os.environ | {"PYTHONPATH": str(package), "SCANTLY_CACHE": folder}
        command = [sys.executable, "-m", "scantly", *arguments]
        subprocess.run(command, env=variables, check=True, capture_output=True)


def fill_part(options: Namespace) -> None:
    packages = {"this": BENCHES.parent / "python", "other": options.against}
    packages = {side: package.resolve() for side, package in packages.items() if package}

    def row(sheet: str) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            drawn(sheet, 0).write(file := Path(folder, "sheet.csv"))
            models = {side: Path(folder, f"{side}.scantly") for side in packages}
            runs = {
                side: partial(first_fill, packages[side], file, models[side]) for side in models
            }
            seconds = median_seconds(runs, options.repeats)
            sizes = {side: model.stat().st_size / 1e6 for side, model in models.items()}
        cells = [f"{seconds[side]:.1f} s, {sizes[side]:.1f} MB" for side in packages]
        return [sheet, *cells, f"{seconds['this'] / seconds.get('other', np.nan):.2f}"]

    rows = map(row, options.sheets or [LARGE, *ENGLISH, *OTHER_LANGUAGES])
    print_table("A first fill, and its model", ["sheet", *packages, "ratio of times"], rows)


PARTS = {"quality": quality_part, "int8": int8_part, "setfit": setfit_part, "fill": fill_part}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    add_choice(parser, "--methods", contenders.METHODS)
    add_choice(parser, "--sheets", [LARGE, *ENGLISH, *OTHER_LANGUAGES], default=[])
    parser.add_argument("--rounds", type=int, default=20, help="SetFit's pairs for each row")
    parser.add_argument("--against", type=Path, metavar="OTHER/python")
    parser.add_argument("--repeats", type=int, default=3)
    run_parts(PARTS, parser.parse_args())


if __name__ == "__main__":
    main()
