"""What each of Classifier's heads and special blocks adds, found by fitting without it.

    python benches/ablation.py [--sets NAME ...] [--without NAME ...] [--tuning]

A cell is the accuracy that is lost, in points, with the standard error over its draws. A dash means
that the set never gets that part. Choices are made with --tuning, whose rows are not reported.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from data import queries, sheets, trials
from data.classes.official import SETS as OFFICIAL
from data.classes.partial_labels import SETS as PARTIAL
from options import add_choice, parser_for
from report.tables import print_table
from scantly import Classifier
from scantly._classifier import features
from scantly._heads import class_constants
from scantly._heads.registry import HEADS

Draws = Iterator[Callable[[], float]]


def _on_sheet(draw: sheets.Draw, **arguments: Any) -> float:
    right = Classifier(**arguments).fit(draw.texts, draw.y).transduction_ == draw.truth
    return np.delete(right, draw.shown).mean()


def _on_queries(data: queries.Queries, **arguments: Any) -> float:
    return Classifier(**arguments).fit(*data.training).score(data.test, data.truth)


def _on_numbers(trial: trials.Trial) -> float:
    model = Classifier().fit(trial.X, trial.y)
    if trial.X_test is None:
        return np.mean(model.transduction_[trial.y < 0] == trial.truth)
    return model.score(trial.X_test, trial.truth)


def _sheets(names: list[str], tuning: bool, **arguments: Any) -> Draws:
    for name in names:
        for seed in range(10, 13) if tuning else range(3):
            yield partial(_on_sheet, sheets.drawn(name, seed), **arguments)


def _intents(tuning: bool) -> Draws:
    for folder in ("banking77", "clinc150"):
        yield partial(_on_queries, queries.intents(folder, 5, tuning=tuning))


def _trec(tuning: bool, **arguments: Any) -> Draws:
    for seed in (trials.TUNING_SEEDS if tuning else trials.REPORTED_SEEDS)[:3]:
        yield partial(_on_queries, queries.trec(seed, tuning=tuning), **arguments)


def _numbers(tuning: bool) -> Draws:
    for seed in trials.TUNING_SEEDS if tuning else trials.REPORTED_SEEDS[:4]:
        yield from (partial(_on_numbers, trials.official(name, seed)) for name in OFFICIAL)
        yield from (partial(_on_numbers, trials.partial(name, seed, raw=True)) for name in PARTIAL)


SETS: dict[str, Callable[[bool], Draws]] = {
    "English sheets": partial(_sheets, sheets.ENGLISH),
    "other languages": partial(_sheets, sheets.OTHER_LANGUAGES),
    "sheets, words alone": partial(_sheets, sheets.ENGLISH, encoder=None),
    "intents": _intents,
    "TREC": _trec,
    "TREC, words alone": partial(_trec, encoder=None),
    "numbers": _numbers,
}


def _without_head(name: str) -> AbstractContextManager:
    def kept(offer: Any, problem: Any, job: Any) -> list[Any]:
        return [learner for learner in offer(problem, job) if learner.name != name]

    def muted(offer: Any, problem: Any, job: Any) -> list[Any]:
        """The other heads start from the first, so it only loses its say in the sum."""
        [first] = offer(problem, job)
        return [first.but(fit=lambda *arguments: first.fit(*arguments)._replace(scale=0.0))]

    first, *others = HEADS["classify"]
    first = partial(muted, first) if name == class_constants.LABELS else first
    return patch.dict(HEADS, classify=[first, *(partial(kept, offer) for offer in others)])


def _without_form(name: str) -> AbstractContextManager:
    def without(mixes: list[class_constants.Mix]) -> list[class_constants.Mix]:
        renamed = {"plain words": "words"} if name == "plain words" else {}
        mixes = [tuple((renamed.get(form, form), share) for form, share in mix) for mix in mixes]
        return [tuple(pair for pair in mix if pair[0] != name) for mix in mixes]

    lists = ("MIXES_WITH_MEANING", "MIXES_OF_WORDS")
    changed = {name: without(getattr(class_constants, name)) for name in lists}
    return patch.multiple(class_constants, **changed)


def _without_ranks(name: str) -> AbstractContextManager:
    usual = features._scalings
    return patch.object(features, "_scalings", lambda X: [s for s in usual(X) if s != name])


BOTH = [class_constants.LABELS, "neighbours", "discriminant", "clusters"]
FOR_TEXT = dict.fromkeys([*BOTH, "word counts", "names"], _without_head)
FOR_TEXT |= dict.fromkeys(["opening", "plain words", "grams"], _without_form)
FOR_NUMBERS = dict.fromkeys([*BOTH, "chains of neighbours"], _without_head)
FOR_NUMBERS |= {"ranks": _without_ranks}


def _column(name: str, parts: list[str], tuning: bool) -> list[str]:
    def accuracies() -> Any:
        return 100 * np.array([draw() for draw in SETS[name](tuning)])

    whole, ways = accuracies(), FOR_NUMBERS if name == "numbers" else FOR_TEXT
    cells = dict.fromkeys(parts, "–")
    for part in filter(ways.get, parts):
        with ways[part](part):
            lost = whole - accuracies()
        cells[part] = f"{lost.mean():.2f} ± {lost.std(ddof=1) / len(lost) ** 0.5:.2f}"
    return [name, f"{whole.mean():.1f}", *cells.values()]


def main() -> None:
    parser = parser_for(__doc__)
    add_choice(parser, "--sets", SETS)
    add_choice(parser, "--without", FOR_TEXT | FOR_NUMBERS)
    parser.add_argument("--tuning", action="store_true", help="use the draws that choices rest on")
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    columns = [_column(name, options.without, options.tuning) for name in options.sets]
    header, *rows = zip(["without", "accuracy with all", *options.without], *columns, strict=True)
    print_table("Points of accuracy that each part adds", header, rows)


if __name__ == "__main__":
    main()
