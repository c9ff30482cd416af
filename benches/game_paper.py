"""GAME's accuracy beside its peers: python benches/game_paper.py [part ...]

"unhelpful" and "lazy" are the experiments in Syed and Taskar's slides, and draw a picture each.
"official" runs the splits of Chapelle, Schölkopf and Zien, and "partial" real candidate sets.
Every figure is a percentage of errors: the mean of eight runs, with its standard error.
"""

import argparse
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

import game_baselines as baselines
import game_data as data
from common import print_table, result_path
from scantly import GAMEClassifier, GAMEClassifierCV

SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
# The best of 1, 10 and 100 on seeds 0 to 3, for naive likelihood and for EM.
TUNED_C = {"digits": (1.0, 10.0), "faces": (100.0, 100.0)}

Errors = dict[str, NDArray]
"""For each method, the percentage of errors in each run."""


def errors_of(runs: Iterable[tuple[dict[str, NDArray], NDArray]]) -> Errors:
    """Gathers runs, each of them the methods' predictions and the true classes."""
    rows = [
        {name: 100 * np.mean(found != truth) for name, found in run.items()} for run, truth in runs
    ]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def standard_error(errors: NDArray) -> float:
    return float(errors.std(ddof=1) / np.sqrt(len(errors)))


def report(title: str, first_column: str, results: dict[str, Errors]) -> None:
    rows = [
        [name, *(f"{runs.mean():.1f} ± {standard_error(runs):.1f}" for runs in errors.values())]
        for name, errors in results.items()
    ]
    print_table(title, [first_column, *next(iter(results.values()))], rows)


def plot(panels: dict[str, dict[float, Errors]], x_label: str, path: Path) -> None:
    n_rows = len(panels) // 2
    figure = Figure(figsize=(9, 0.6 + 2.9 * n_rows), layout="constrained")
    grid = figure.subplots(n_rows, 2, sharex=True)
    for axes, (title, curves) in zip(grid.flat, panels.items(), strict=True):
        for name, marker in zip(curves[SHARES[0]], "osD^vx", strict=False):
            runs = [curves[share][name] for share in SHARES]
            style = {"marker": marker, "linestyle": "-" if "GAME" in name else "--", "label": name}
            means, bars = [run.mean() for run in runs], [standard_error(run) for run in runs]
            axes.errorbar(100 * np.array(SHARES), means, bars, capsize=2, markersize=4, **style)
        axes.set(title=title, ylabel="error on held-out rows, %")
        axes.grid(alpha=0.3)
    for axes in grid.flat[-2:]:
        axes.set_xlabel(x_label)
    figure.legend(*grid.flat[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=85)
    print(f"\nDrew {path}")


def report_curves(panels: dict[str, dict[float, Errors]], x_label: str, path: Path) -> None:
    for title, curves in panels.items():
        report(title, "labelled", {f"{share:.0%}": errors for share, errors in curves.items()})
    plot(panels, x_label, path)


def game_predictions(
    trial: data.Trial, seed: int, **variants: dict[str, Any]
) -> dict[str, NDArray]:
    models = {"GAMEClassifierCV": GAMEClassifierCV(), "GAME": GAMEClassifier()}
    models |= {f"GAME, {name}": GAMEClassifier(**settings) for name, settings in variants.items()}
    return {
        name: model.set_params(random_state=seed).fit(trial.X, trial.y).predict(trial.X_test)
        for name, model in models.items()
    }


def unhelpful_run(name: str, outliers: str, share: float, seed: int) -> tuple[dict, NDArray]:
    X, y, X_test, truth = trial = data.unhelpful_trial(name, outliers, share, seed)
    return game_predictions(trial, seed, pessimistic={"graph_weight": 10}) | {
        "Laplacian SVM": baselines.laplacian_svm(X, y)(X_test),
        "transductive SVM": baselines.transductive_svm(X, y)(X_test),
    }, truth


def unhelpful(folder: Path) -> None:
    panels = {
        f'{name}, outliers="{outliers}"': {
            share: errors_of(
                unhelpful_run(name, outliers, share, seed) for seed in data.REPORTED_SEEDS
            )
            for share in SHARES
        }
        for outliers in ("far", "disagree")
        for name in ("COIL2", "BCI")
    }
    report_curves(panels, "training rows labelled, %", folder / "game-unhelpful.png")


def candidates_run(name: str, trial: data.Trial, seed: int) -> tuple[dict, NDArray]:
    mapped, (naive_C, em_C) = (
        baselines.kernel_features(trial.X, seed=seed),
        TUNED_C.get(name, (10, 10)),
    )
    X, X_test = mapped(trial.X), mapped(trial.X_test)
    return game_predictions(trial, seed, refined={"n_refits": 5}) | {
        "discriminative EM": baselines.discriminative_em(X, trial.y, em_C)(X_test),
        "naive likelihood": baselines.naive_likelihood(X, trial.y, naive_C)(X_test),
    }, trial.truth


def lazy(folder: Path) -> None:
    def errors(name: str, share: float) -> Errors:
        trials = ((data.lazy_trial(name, share, seed), seed) for seed in data.REPORTED_SEEDS)
        return errors_of(candidates_run(name, *trial) for trial in trials)

    panels = {
        name: {share: errors(name, share) for share in SHARES} for name in ("faces", "digits")
    }
    report_curves(panels, "training rows labelled exactly, %", folder / "game-lazy.png")


def partial(_: Path) -> None:
    results = {
        name: errors_of(
            candidates_run(name, data.partial_trial(name, seed), seed)
            for seed in data.REPORTED_SEEDS
        )
        for name in data.PARTIAL
    }
    report("Real candidate sets, held-out rows", "data", results)


def official_run(name: str, split: int) -> tuple[dict, NDArray]:
    (X, truth), y = data.load(name), data.official_labels(name, split)
    features, known = baselines.kernel_features(X, seed=split)(X), y >= 0
    logistic = LogisticRegression(C=10, max_iter=1000)
    spreading = LabelSpreading("knn", n_neighbors=7, alpha=0.9, max_iter=1000)
    found = {
        "GAMEClassifierCV": GAMEClassifierCV(random_state=split).fit(X, y).transduction_,
        "GAME": GAMEClassifier(random_state=split).fit(X, y).transduction_,
        "logistic regression": logistic.fit(features[known], y[known]).predict(features),
        "SelfTrainingClassifier": SelfTrainingClassifier(logistic)
        .fit(features, y)
        .predict(features),
        "LabelSpreading": spreading.fit(X, y).transduction_,
        "graphlearning": baselines.laplace_learning(X, y),
    }
    return {method: classes[~known] for method, classes in found.items()}, truth[~known]


def official(_: Path) -> None:
    results = {
        name: errors_of(official_run(name, split) for split in data.REPORTED_SEEDS)
        for name in data.OFFICIAL
    }
    sets = list(results.values())
    results["mean"] = {name: np.mean([errors[name] for errors in sets], axis=0) for name in sets[0]}
    report("Official splits 4 to 11, 100 labels, unlabelled rows", "data", results)


def main() -> None:
    parts = {part.__name__: part for part in (official, unhelpful, lazy, partial)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=Path, default=result_path(""), help="the pictures' folder")
    arguments = data.parse_parts(parser, parts)
    arguments.images.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", UserWarning)
    for check in baselines.CHECKS:
        check()
    for name in arguments.parts:
        parts[name](arguments.images)


if __name__ == "__main__":
    main()
