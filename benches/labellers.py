"""Whether what `fill` says of the filled rows is true of them, however the labels were chosen.

    python benches/labellers.py [--parts PART ...] [--seeds N ...] [--sheets NAME ...]

"classes" and "tags" show about 100 labels, chosen at random, among the easy rows, in a run of the
sorted sheet, or among the short rows. They fill the sheet, do its spot check, and fill it again.
"cards" shows 300 random labels of card payments, and "remedies" tries other fits under bias.
Each draw is kept in benches/results, so a run may
be stopped and goes on from there; --fresh starts again. The manual reports seeds from 0, so make
any choice on seeds from 10.
"""

import json
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import scantly
from data import DATA, labellers, sheets
from options import parser_for, run_parts
from report.files import result_path
from report.tables import print_table

PRECISION = 0.9
Draw = dict[str, Any]


def as_sets(cells: Any) -> list[set[str]]:
    return [set(cell.split("; ")) if isinstance(cell, str) else set() for cell in cells]


def measured(filled: Any, truth: pd.Series) -> Draw:
    """What the report claims, beside what the hidden labels show."""
    table, report = filled.table, filled.report
    rows = (table.source == "model").to_numpy()
    pairs = list(zip(as_sets(table.suggested[rows]), as_sets(truth[rows]), strict=True))
    right = np.array([len(ours & true) / max(len(ours), 1) for ours, true in pairs])
    f1 = 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
    sure = table.confidence[rows].to_numpy(float)
    unflagged = table.flag[rows].isna().to_numpy()
    running = np.cumsum(right[np.argsort(-np.nan_to_num(sure))]) / np.arange(1, len(right) + 1)
    is_checked = report["quality"]["basis"] == "spot check"
    behind = table.spot_check == "done" if is_checked else table.source != "model"
    return report["quality"] | {
        "true": f1,
        "excess": None if np.isnan(sure).all() else float(np.nanmean(sure - right)),
        "unflagged": int(unflagged.sum()),
        "unflagged_right": float(right[unflagged].sum()),
        "hindsight": int(np.flatnonzero(running >= PRECISION).max(initial=-1) + 1),
        "shares": list(shares(report, truth, behind)),
    }


def shares(report: Draw, truth: pd.Series, known: pd.Series) -> Iterator[list[float]]:
    """Whether each interval holds the truth, its width, and that from the `known` rows alone."""
    labels = as_sets(truth)
    for name, own in report["shares"].items():
        if own["interval"]:
            has, (low, high) = np.array([name in row for row in labels]), own["interval"]
            alone = binomtest(int(has[known].sum()), int(known.sum())).proportion_ci(
                method="wilson"
            )
            yield [bool(low <= round(has.mean(), 4) <= high), high - low, alone.high - alone.low]


def two_rounds(sheet: str, labeller: str, seed: int, threads: int) -> Draw:
    texts, truth = labellers.sheet(sheet)
    shown = labellers.LABELLERS[labeller](texts, truth, seed)
    if truth[shown].nunique() < 2:
        # fill refuses such a sheet, and so claims nothing.
        return {}
    table = pd.DataFrame({"text": texts, "label": truth.where(truth.index.isin(shown))})
    task = "tag" if sheet in labellers.TAGGED else "classify"
    settings = {"task": task, "precision": PRECISION, "n_jobs": threads, "random_state": seed}
    first = scantly.fill(table, "label", **settings)
    checked, todo = first.table.copy(), first.table.spot_check == "todo"
    checked.loc[todo, "suggested"], checked.loc[todo, "spot_check"] = truth[todo], "ok"
    second = scantly.fill(checked, "label", **settings)
    return {"first": measured(first, truth), "second": measured(second, truth)}


def card_round(column: str, labeller: str, seed: int, threads: int) -> Draw:
    table = pd.read_csv(DATA / "sheets" / "cards-may.csv")
    truth, shown = table[column], np.random.default_rng(seed).permutation(len(table))[:300]
    table = table.drop(columns=["Category", "Subcategory"])
    table[column] = truth.where(truth.index.isin(shown))
    usual = table.groupby("Description")[column].agg(lambda own: own.mode().get(0))
    looked_up = table.Description.map(usual).fillna(table[column].mode()[0])
    found = measured(scantly.fill(table, column, precision=PRECISION, n_jobs=threads), truth)
    return {"first": found | {"lookup": (looked_up == truth)[table[column].isna()].mean()}}


def remedy_round(sheet: str, labeller: str, seed: int, threads: int) -> Draw:
    """The accuracy on the hidden rows, by each way of meeting biased labels."""
    texts, truth = labellers.sheet(sheet.removeprefix("remedies "))
    shown = truth.index.isin(labellers.LABELLERS[labeller](texts, truth, seed))
    if truth[shown].nunique() < 2:
        return {}
    y = [label if is_shown else None for label, is_shown in zip(truth, shown, strict=True)]
    vectors = scantly.Encoder().transform(texts)
    # The odds of being unlabelled, held out so that they do not just recall the labelled rows.
    chances = cross_val_predict(LogisticRegression(C=3), vectors, shown, method="predict_proba")
    odds = chances[:, 0] / chances[:, 1]
    weights = np.where(shown, (odds / np.median(odds[shown])).clip(0.2, 5), 1)
    game = scantly.GAMEClassifier(n_jobs=threads).fit(vectors, y)
    found = {
        "Classifier": scantly.Classifier(n_jobs=threads).fit(texts, y),
        "with importance weights": scantly.Classifier(n_jobs=threads).fit(texts, y, weights),
        "on MiniLM's vectors alone": scantly.Classifier(n_jobs=threads).fit(vectors, y),
        "GAME's worst case on those": game,
    }
    return {name: (model.transduction_ == truth)[~shown].mean() for name, model in found.items()}


def draws(make: Callable[..., Draw], keys: list[tuple], options: Namespace) -> dict[tuple, Draw]:
    path = result_path(f"labellers-{options.name}.jsonl")
    lines = path.read_text().splitlines() if path.exists() else []
    kept = {tuple(key): draw for key, draw in map(json.loads, lines)}
    for key in keys:
        if key not in kept:
            kept[key] = make(*key, options.threads)
            with path.open("a") as file:
                file.write(json.dumps([key, kept[key]]) + "\n")
    return {key: kept[key] for key in keys}


def summary(rounds: list[Draw]) -> list[object]:
    shown = [one for one in rounds if one["interval"]]
    holds = sum(one["interval"][0] <= one["true"] <= one["interval"][1] for one in shown)
    excesses = [one["excess"] for one in rounds if one["excess"] is not None]
    unflagged = sum(one["unflagged"] for one in rounds)
    own = np.array([share for one in rounds for share in one["shares"]]).reshape(-1, 3)
    return [
        f"{100 * np.mean([one['true'] for one in rounds]):.1f}",
        f"{len(shown)} of {len(rounds)}",
        holds,
        sum(one["interval"][0] > one["true"] for one in shown),
        f"{np.mean(excesses):+.3f}" if excesses else "",
        f"{sum(one['unflagged_right'] for one in rounds) / max(unflagged, 1):.1%}",
        f"{unflagged / max(sum(one['hindsight'] for one in rounds), 1):.0%}",
        "{:.0%}, {:.3f} against {:.3f}".format(*own.mean(axis=0)) if len(own) else "",
    ]


HEADER = ["truth", "with a figure", "hold the truth", "lie above", "confidence − truth"]
HEADER += ["unflagged right", "of hindsight", "shares hold, and width beside the labels' alone"]


def sheets_part(names: list[str], options: Namespace) -> None:
    keys = [(n, how, seed) for seed in options.seeds for n in names for how in options.labellers]
    found = draws(two_rounds, keys, options)
    for turn, title in [("first", "From the labels"), ("second", "After the spot check")]:
        rows = (
            [how, *summary([draw[turn] for key, draw in found.items() if key[1] == how and draw])]
            for how in options.labellers
        )
        print_table(f"{title}, on {len(names)} sheets", ["labeller", *HEADER], rows)


def cards_part(options: Namespace) -> None:
    rows = []
    for column in ("Category", "Subcategory"):
        keys = [(column, "random", seed) for seed in options.seeds]
        rounds = [draw["first"] for draw in draws(card_round, keys, options).values()]
        rows.append(
            [column, f"{100 * np.mean([one['lookup'] for one in rounds]):.1f}", *summary(rounds)]
        )
    print_table("Card payments", ["column", "lookup", *HEADER], rows)


def remedies_part(options: Namespace) -> None:
    names = [f"remedies {name}" for name in options.sheets if name in sheets.ENGLISH]
    rows = []
    for how in options.labellers:
        keys = [(name, how, seed) for seed in options.seeds for name in names]
        table = pd.DataFrame(filter(None, draws(remedy_round, keys, options).values()))
        rows.append([how, *(f"{100 * mean:.1f}" for mean in table.mean())])
    print_table("Accuracy under each labeller", ["labeller", *table.columns], rows)


PARTS = {
    "classes": lambda options: sheets_part(options.sheets, options),
    "tags": lambda options: sheets_part(list(labellers.TAGGED), options),
    "cards": cards_part,
    "remedies": remedies_part,
}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--sheets", nargs="+", default=sheets.ENGLISH + sheets.OTHER_LANGUAGES)
    parser.add_argument("--labellers", nargs="+", default=list(labellers.LABELLERS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--name", default="draws", help="of the file that keeps the draws")
    parser.add_argument("--fresh", action="store_true")
    options = parser.parse_args()
    if options.fresh:
        result_path(f"labellers-{options.name}.jsonl").unlink(missing_ok=True)
    warnings.filterwarnings("ignore", "Number of classes in training fold")
    run_parts(PARTS, options)


if __name__ == "__main__":
    main()
