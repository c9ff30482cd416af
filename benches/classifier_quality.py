"""Classifier, with its default arguments, beside peers that are tuned for each set.

    python benches/classifier_quality.py [--parts PART ...] [--larger MODEL]

A peer's settings are chosen on training rows that stand in for the test rows, or on seeds that are
not reported. "wrong" needs cleanlab, and "larger" the sentence-transformers extra.
"""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from contenders import texts
from contenders.classes import game
from data import queries, trials
from data.classes.official import SETS as OFFICIAL
from data.classes.partial_labels import SETS as PARTIAL
from data.queries import Queries
from measure.errors import errors_of
from measure.quality import binned_error
from options import parser_for, run_parts
from report.tables import print_errors, print_table
from scantly import Classifier

TEXT_SETS: dict[str, list[Callable[..., Queries]]] = {
    "Banking77, 5": [partial(queries.intents, "banking77", 5)],
    "Banking77, 10": [partial(queries.intents, "banking77", 10)],
    "CLINC150, 5": [partial(queries.intents, "clinc150", 5)],
    "TREC": [partial(queries.trec, seed) for seed in trials.REPORTED_SEEDS[:5]],
}
N_SPOILT = 40


def fitted(data: Queries, unlabelled: bool = True, **arguments: Any) -> Classifier:
    X, y = data.training if unlabelled else (data.labelled, data.labels)
    return Classifier(**arguments).fit(X, y)


def accuracy(predict: texts.Predict, data: Queries) -> float:
    return 100 * np.mean(predict(data) == data.truth)


def ours(data: Queries, **arguments: Any) -> NDArray:
    return fitted(data, **arguments).predict(data.test)


def peers_part(options: Namespace) -> None:
    methods = {
        "Classifier, labelled rows only": [partial(ours, unlabelled=False)],
        "Classifier, no encoder": [partial(ours, encoder=None)],
    }

    def cell(settings: list[texts.Predict], draws: list[Callable[..., Queries]]) -> str:
        tuning = partial(accuracy, data=draws[0](tuning=True))
        best = max(settings, key=tuning) if settings[1:] else settings[0]
        return f"{np.mean([accuracy(best, draw()) for draw in draws]):.1f}"

    rows = (
        [name, *(cell(settings, draws) for draws in TEXT_SETS.values())]
        for name, settings in (methods | texts.PEERS).items()
    )
    print_table("Accuracy", ["method", *TEXT_SETS], rows)


def measures(data: Queries, **arguments: Any) -> list[float]:
    model = fitted(data, **arguments)
    classes, chances = (found[:, 0] for found in model.predict_top_k(data.test, 1))
    sets = model.predict_set(data.test, coverage=0.9)
    return [
        100 * np.mean(classes == data.truth),
        100 * model.report_["held_out"]["accuracy"],
        binned_error(chances, classes == data.truth),
        100 * np.mean([true in found for true, found in zip(data.truth, sets, strict=True)]),
        np.mean([len(found) for found in sets]),
    ]


def print_measures(title: str, names: list[str], **arguments: Any) -> None:
    def row(name: str) -> list[str]:
        means = np.mean([measures(draw(), **arguments) for draw in TEXT_SETS[name]], axis=0)
        return [name, *map(format, means, [".1f", ".1f", ".3f", ".1f", ".2f"])]

    header = ["set", "accuracy", "reported", "calibration error", "covered at 90%", "set size"]
    print_table(title, header, map(row, names))


def texts_part(options: Namespace) -> None:
    print_measures("Classifier", list(TEXT_SETS))


def larger_part(options: Namespace) -> None:
    print_measures(options.larger, ["Banking77, 5", "Banking77, 10"], encoder=options.larger)


def novelty_part(options: Namespace) -> None:
    data = queries.intents("clinc150", 5)
    model = fitted(data)
    usual, odd = map(model.novelty, (data.test, queries.out_of_scope()))
    auroc = roc_auc_score([0] * len(usual) + [1] * len(odd), np.append(usual, odd))
    passing = (f"{np.mean(own > model.report_['novelty_threshold']):.1%}" for own in (odd, usual))
    header = ["AUROC", "out-of-scope rows over the threshold", "test rows over it"]
    print_table("Novelty on CLINC150", header, [[f"{auroc:.3f}", *passing]])


def wrong_part(options: Namespace) -> None:
    data = queries.intents("banking77", 10)

    def found(rank: Callable[[list[str], list[str]], Any], seeds: range) -> list[int]:
        spoilt = (queries.spoilt(data.labels, N_SPOILT, seed) for seed in seeds)
        return [np.isin(rank(data.labelled, y)[:N_SPOILT], rows).sum() for y, rows in spoilt]

    def by_classifier(X: list[str], y: list[str], unlabelled: bool) -> list[int]:
        model = fitted(data._replace(labels=y), unlabelled)
        return [doubt.row for doubt in model.wrong_labels(X, y)]

    methods = {
        "Classifier": partial(by_classifier, unlabelled=True),
        "Classifier, labelled rows only": partial(by_classifier, unlabelled=False),
        "cleanlab": max(texts.CLEANLAB, key=lambda rank: sum(found(rank, trials.TUNING_SEEDS))),
    }
    counts = ((name, found(rank, trials.REPORTED_SEEDS)) for name, rank in methods.items())
    rows = ([name, f"{np.mean(own):.1f}", min(own), max(own)] for name, own in counts)
    print_table(f"Spoilt labels in the first {N_SPOILT}", ["method", "mean", "least", "most"], rows)


def numbers_part(options: Namespace) -> None:
    """game_paper.py has the peers, on the same trials."""
    methods = {"Classifier": partial(game.predict, Classifier)}
    draws = {name: partial(trials.official, name) for name in OFFICIAL}
    draws |= {name: partial(trials.partial, name, raw=True) for name in PARTIAL}
    found = {
        name: errors_of(methods, map(draw, trials.REPORTED_SEEDS)) for name, draw in draws.items()
    }
    mean = np.mean([found[name]["Classifier"] for name in OFFICIAL], axis=0)
    print_errors("Error, %", "data", found | {"the official splits' mean": {"Classifier": mean}})


PARTS = {
    "texts": texts_part,
    "peers": peers_part,
    "novelty": novelty_part,
    "wrong": wrong_part,
    "numbers": numbers_part,
    "larger": larger_part,
}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--larger", default="sentence-transformers/all-mpnet-base-v2")
    run_parts(PARTS, parser.parse_args())


if __name__ == "__main__":
    main()
