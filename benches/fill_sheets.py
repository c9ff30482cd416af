"""What `scantly fill` claims for a half-labelled workbook, and what the hidden labels show.

Each workbook has 3,000 training rows of a public set, of which about three in ten keep their
labels. Of the classes that are kept, one in thirty is changed to another at random.
"""

import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from openpyxl import Workbook, load_workbook

from data import queries
from data.tagging.cooking import cooking
from options import add_choice, parser_for
from report.files import result_path
from report.tables import print_table

_N_ROWS, _LABELLED_SHARE, _SPOILT_SHARE = 3000, 0.3, 1 / 30
_MARK = "; "

Sheet = tuple[list[str], list[list[str]], list[list[str]]]
"""The texts, their true labels, and the labels that a row has if it keeps any."""


def _tickets() -> Sheet:
    texts, classes = queries.drawn("banking77", _N_ROWS, seed=0)
    given, _ = queries.spoilt(classes, round(_SPOILT_SHARE * _N_ROWS), seed=1)
    return texts, [[name] for name in classes], [[name] for name in given]


def _questions() -> Sheet:
    data = cooking()
    tags = data.named(data.Y)[:_N_ROWS]
    return data.X[:_N_ROWS], tags, tags


SHEETS = {"tickets": _tickets, "questions": _questions}


def _write(path: Path, texts: list[str], given: list[list[str]]) -> None:
    book, random = Workbook(), np.random.default_rng(2)
    book.active.append(["Text", "Label"])
    for text, labels in zip(texts, given, strict=True):
        book.active.append([text, _MARK.join(labels) if random.random() < _LABELLED_SHARE else ""])
    book.save(path)


def _by_flag(path: Path, truth: list[list[str]]) -> Iterator[list[str]]:
    groups = defaultdict(list)
    _, *rows = load_workbook(path).worksheets[0].values
    for (_, given, suggested, confidence, flag, *_), true in zip(rows, truth, strict=True):
        right = np.mean([label in true for label in suggested.split(_MARK)])
        was_wrong = bool(given) and set(given.split(_MARK)) != set(true)
        groups["labelled" if given else "empty", flag or ""].append((confidence, right, was_wrong))
    for key, figures in sorted(groups.items()):
        confidence, right, was_wrong = np.mean(figures, axis=0)
        shares = f"{confidence:.0%}", f"{right:.0%}"
        yield [*key, f"{len(figures):,}", *shares, f"{was_wrong * len(figures):.0f}"]


def main() -> None:
    parser = parser_for(__doc__)
    add_choice(parser, "--sheets", SHEETS)
    header = ["cell", "flag", "rows", "mean confidence", "suggested labels right", "given wrongly"]
    for name in parser.parse_args().sheets:
        texts, truth, given = SHEETS[name]()
        sheet, copy = result_path(f"{name}.xlsx"), result_path(f"{name}-filled.xlsx")
        _write(sheet, texts, given)
        command = [sys.executable, "-m", "scantly", "fill", sheet, "-o", copy, "--json"]
        command.append("--overwrite")
        claims = json.loads(subprocess.check_output(command))
        title = f"{name}: claimed {claims['quality']}"
        print_table(title, header, _by_flag(copy, truth))


if __name__ == "__main__":
    main()
