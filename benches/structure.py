"""Several label columns, trees, rules and hints, beside HiClass and Snorkel.

    python benches/structure.py [--parts PART ...] [--no-peers]

"tree" needs the hiclass package, and "rules" the snorkel package. HiClass has the settings that did
best on another draw. Rules have no draws, so Snorkel has those that do best on the scored rows.
"""

import os
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import scantly
from contenders.sheets import vectors_of
from contenders.structured import HICLASS, LABEL_MODELS, ForTree, end_model
from data.sheets import Draw, drawn
from data.structured import (
    LEVELS,
    QUESTIONS,
    WITH_GUESSES,
    WITH_RULES,
    guesses,
    partly_labelled,
    rules_file,
    whole,
)
from measure.timing import median_seconds
from options import parser_for, run_parts
from report.tables import print_table
from scantly import Classifier, io

SEEDS, TUNING_SEED = range(3), 10
N_RULES, N_ROWS = 100, 100_000


def percent(shares: Any) -> str:
    return f"{100 * np.mean(shares):.1f}"


def suggested(table: pd.DataFrame, columns: list[str], **settings: Any) -> NDArray:
    filled = scantly.fill(table, columns, **settings).table
    names = [f"{name} suggested" for name in columns] if columns[1:] else ["suggested"]
    return filled[names].to_numpy(str)


def columns_part(options: Namespace) -> None:
    table, right = whole("restaurants"), []
    for seed in SEEDS:
        sheet, hidden = partly_labelled(table, QUESTIONS, 100, seed)
        right.append((suggested(sheet, QUESTIONS) == table[QUESTIONS].to_numpy(str))[hidden])
    print_table("restaurants in one run", QUESTIONS, [map(percent, np.vstack(right).T)])


def first_fill(sheet: Path, columns: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        arguments = [sheet, "-o", Path(folder, "copy.csv"), "--label-columns", ",".join(columns)]
        command = [sys.executable, "-m", "scantly", "fill", *arguments]
        variables = os.environ | {"SCANTLY_CACHE": folder}
        subprocess.run(command, env=variables, check=True, capture_output=True)


def columns_time_part(options: Namespace) -> None:
    sheet = partly_labelled(whole("restaurants"), QUESTIONS, 100, 0)[0]
    with tempfile.TemporaryDirectory() as folder:
        sheet.to_csv(both := Path(folder, "both.csv"), index=False)
        sheet.drop(columns=QUESTIONS[1]).to_csv(one := Path(folder, "one.csv"), index=False)
        runs = {
            "one column": partial(first_fill, one, QUESTIONS[:1]),
            "both": partial(first_fill, both, QUESTIONS),
        }
        seconds = median_seconds(runs, options.repeats)
    figures = [*seconds.values(), seconds["both"] / seconds["one column"]]
    print_table("Seconds of a first fill", [*runs, "ratio"], [(f"{one:.2f}" for one in figures)])


def tree_part(options: Namespace) -> None:
    table = whole("products")
    truth = table[LEVELS].to_numpy(str)
    paths = sorted({" > ".join(path) for path in truth})

    def ours(sheet: pd.DataFrame, hidden: NDArray, **settings: Any) -> NDArray:
        return suggested(sheet, LEVELS, **settings)[hidden]

    def apart(sheet: pd.DataFrame, hidden: NDArray) -> NDArray:
        return np.hstack([suggested(sheet[["Product", name]], [name]) for name in LEVELS])[hidden]

    def peer(sheet: pd.DataFrame, hidden: NDArray, method: ForTree) -> NDArray:
        X = vectors_of(sheet["Product"].tolist(), in_english=True)
        return method(X[~hidden], truth[~hidden], X[hidden])

    def figures(method: Any, seeds: Any) -> NDArray:
        found = []
        for sheet, hidden in (partly_labelled(table, LEVELS, 200, seed) for seed in seeds):
            right = (guessed := method(sheet, hidden)) == truth[hidden]
            is_foreign = [" > ".join(path) not in paths for path in guessed]
            found.append([right.all(axis=1).mean(), right[:, 0].mean(), np.mean(is_foreign)])
        return np.mean(found, axis=0)

    def methods() -> Iterator[tuple[str, Any]]:
        yield "fill, in one run", ours
        yield "the same with a vocabulary of all paths", partial(ours, vocabulary=paths)
        yield "fill, a run for each column", apart
        for name, settings in HICLASS.items() if options.peers else ():
            tried = (partial(peer, method=method) for method in settings)
            yield name, max(tried, key=lambda method: figures(method, [TUNING_SEED])[0])

    rows = ([name, *map(percent, figures(method, SEEDS))] for name, method in methods())
    header = ["method", "whole path right", "top level right", "paths that the tree lacks"]
    print_table("products, from 200 labelled rows", header, rows)


def rules_part(options: Namespace) -> None:
    label_models = LABEL_MODELS if options.peers else {}

    def row(sheet: str) -> Iterator[str]:
        _, texts, truth, _ = drawn(sheet, 0)
        yield sheet
        yield percent(Classifier(rules=rules_file(sheet)).fit(texts).predict(texts) == truth)
        rules, names = io.read_rules(rules_file(sheet)), np.unique(truth)
        found = [
            pd.Series(texts, dtype=object).str.contains(r["pattern"], case=False) for r in rules
        ]
        votes = np.where(np.transpose(found), names.searchsorted([r["label"] for r in rules]), -1)
        for settings in label_models.values():
            distinct = {tuple(label(votes)) for label in settings}
            yield percent(max(np.mean(end_model(texts, names, own) == truth) for own in distinct))

    header = ["sheet", "Classifier(rules=)", *(f"{name}, then Classifier" for name in label_models)]
    print_table("From rules and no labels, on all rows", header, map(row, WITH_RULES))


def accuracy(draw: Draw, predicted: Any) -> float:
    return float(np.delete(np.asarray(predicted) == draw.truth, draw.shown).mean())


def hints_part(options: Namespace) -> None:
    def figures(sheet: str, seed: int) -> list[float]:
        draw = drawn(sheet, seed)
        table = {"text": draw.texts, "guess": guesses(draw, seed)}
        models = Classifier(), Classifier(hint_columns="guess")
        predicted = [table["guess"], *(model.fit(table, draw.y).predict(table) for model in models)]
        return [accuracy(draw, one) for one in predicted]

    found = {s: np.mean([figures(s, seed) for seed in SEEDS], axis=0) for s in WITH_GUESSES}
    found["mean"] = np.mean(list(found.values()), axis=0)
    rows = ([sheet, *map(percent, own)] for sheet, own in found.items())
    header = ["sheet", "the guesses", "as a feature", "as hints"]
    print_table("With a column of guesses and 100 labels", header, rows)


def harm_part(options: Namespace) -> None:
    def figures(sheet: str, seed: int) -> list[float]:
        draw = drawn(sheet, seed)
        table, told = {"text": draw.texts}, {}
        if sheet in WITH_RULES:
            other = dict(zip(np.unique(draw.truth), np.unique(draw.truth)[::-1], strict=True))
            told["rules"] = [
                r | {"label": other[r["label"]]} for r in io.read_rules(rules_file(sheet))
            ]
        else:
            table["guess"], told["hint_columns"] = guesses(draw, seed, kept=0), "guess"
        model = Classifier(**told).fit(table, draw.y)
        uses = [own["use"] for own in model.report_["rules"] + model.report_["hints"]]
        without = Classifier().fit(draw.texts, draw.y).predict(draw.texts)
        return [
            accuracy(draw, without),
            accuracy(draw, model.predict(table)),
            uses.count("ignored") / len(uses),
        ]

    def row(sheet: str) -> list[str]:
        kind = "every rule's label swapped" if sheet in WITH_RULES else "shuffled guesses"
        return [sheet, kind, *map(percent, np.transpose([figures(sheet, seed) for seed in SEEDS]))]

    header = ["sheet", "given", "without", "with", "reported as ignored"]
    print_table(
        "Useless hints and wrong rules, with 100 labels",
        header,
        map(row, WITH_GUESSES + WITH_RULES),
    )


def speed_part(options: Namespace) -> None:
    """The SMS sheet's patterns and some of its words, on texts made of two of its own."""
    _, texts, truth, _ = drawn("sms-spam", 0)
    first, second = np.random.default_rng(0).integers(len(texts), size=(2, N_ROWS))
    many = [f"{texts[a]} {texts[b][:20]}" for a, b in zip(first, second, strict=True)]
    y = truth[first[:1000]].tolist() + [None] * (N_ROWS - 1000)
    rules = io.read_rules(rules_file("sms-spam"))
    words = pd.Series(" ".join(np.array(texts)[truth == "spam"]).split()).value_counts().index
    rules += [{"label": "spam", "contains": word} for word in words if len(word) > 5]
    plain, ruled = (Classifier(encoder=None, rules=own) for own in (None, rules[:N_RULES]))
    runs = {
        "fit": partial(plain.fit, many, y),
        "fit with rules": partial(ruled.fit, many, y),
        "predict": partial(plain.predict, many),
        "predict with rules": partial(ruled.predict, many),
    }
    seconds = median_seconds(runs, options.repeats)
    pairs = {job: (seconds[job], seconds[f"{job} with rules"]) for job in ("fit", "predict")}
    rows = ([job, f"{a:.1f}", f"{b:.1f}", f"{b - a:.1f}"] for job, (a, b) in pairs.items())
    print_table(
        f"Seconds for {N_RULES} rules on {N_ROWS:,} rows", ["job", "without", "with", "added"], rows
    )


PARTS = {
    "columns": columns_part,
    "columns-time": columns_time_part,
    "tree": tree_part,
    "rules": rules_part,
    "hints": hints_part,
    "harm": harm_part,
    "speed": speed_part,
}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    parser.add_argument("--repeats", type=int, default=3)
    run_parts(PARTS, parser.parse_args())


if __name__ == "__main__":
    main()
