"""Tagger, with default arguments, against tuned peers on public data.

    python benches/tagging_quality.py [--sets NAME ...] [--parts PART ...] [--reuse-peers]

The peers take most of an hour of one core. `make bench-tools` installs them.
"""

import argparse
import pickle
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import contenders
import tagging_data as sets
from common import print_table, result_path
from scantly import Tagger, metrics, plot
from tagging_data import Split
from tuned_peers import PEERS, Prediction, tuned

SETS: dict[str, Callable[[], Split]] = {
    "Bibtex": lambda: sets.mulan("bibtex"),
    "Bibtex-thinned": lambda: sets.mulan("bibtex").thinned(),
    "Bibtex-500": lambda: sets.mulan("bibtex").few_rows(500),
    "Enron": lambda: sets.mulan("enron"),
    "Enron-thinned": lambda: sets.mulan("enron").thinned(),
    "Delicious": lambda: sets.mulan("delicious"),
    "Cooking": sets.cooking,
    "CiteULike": sets.citeulike,
    "Finnish": sets.finnish,
}
STAGES = {
    "choice of features": ["scaling", "character_share"],
    "tag names": ["tag_names"],
    "noise search": ["gaussian", "blankout"],
    "noise for each feature": ["per_feature_noise"],
    "enrichment": ["enrichment"],
}


def named(data: Split, Y: Any) -> list[list[str]]:
    return [[data.names[tag] for tag in row.indices] for row in Y]


def fit(
    data: Split, threads: int, without: tuple[str, ...] = (), **arguments: Any
) -> tuple[Tagger, np.ndarray]:
    """The model, and the column of the data set that each of its tags has."""
    model = Tagger(n_jobs=threads, **arguments)
    model._without = without
    model.fit(data.X, named(data, data.Y))
    columns = {name: column for column, name in enumerate(data.names)}
    return model, np.array([columns[name] for name in model.classes_])


def ranked(model: Tagger, columns: np.ndarray, X: Any) -> tuple[np.ndarray, np.ndarray]:
    tags, scores = model.predict_top_k(X)
    return columns[np.searchsorted(model.classes_, tags)], scores


def row_ndcg(data: Split, tags: np.ndarray) -> np.ndarray:
    """In points, for each test row that has a tag."""
    sizes, discounts = data.Y_test.getnnz(axis=1), 1 / np.log2(np.arange(2, 7))
    gains = np.take_along_axis(data.Y_test.toarray(), tags, axis=1) @ discounts
    return (100 * gains / np.cumsum(discounts)[np.clip(sizes, 1, 5) - 1])[sizes > 0]


def lead(differences: np.ndarray) -> str:
    """The mean, with a 95% interval from resampling the test rows."""
    draws = np.random.default_rng(0).choice(differences, (2000, len(differences))).mean(axis=1)
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(
        differences.mean(), *np.percentile(draws, [2.5, 97.5])
    )


def figures(data: Split, found: Prediction) -> list[str]:
    ranking, truth = (found.tags, found.scores), data.Y_test
    given = [set(tags[scores >= found.threshold]) for tags, scores in zip(*ranking, strict=True)]
    counts = {"train_counts": data.Y.getnnz(axis=0), "n_train": data.Y.shape[0]}
    values = [
        metrics.ndcg_at_k(truth, ranking),
        metrics.precision_at_k(truth, ranking, 1),
        metrics.psp_at_k(truth, ranking, **counts),
        metrics.micro_f1(truth, given),
        metrics.tag_prf_at_k(truth, ranking).f1,
    ]
    return [f"{100 * value:.1f}" for value in values]


def cached(name: str, reuse: bool, compute: Callable[[], Any]) -> Any:
    path = result_path(f"{name}.pickle")
    if not (reuse and path.exists()):
        path.write_bytes(pickle.dumps(compute()))
    return pickle.loads(path.read_bytes())


def peers_of(name: str, data: Split, options: argparse.Namespace) -> dict[str, Prediction]:
    return {
        peer: cached(
            f"{name}, {peer}",
            options.reuse_peers,
            lambda peer=peer: tuned(peer, data, options.threads),
        )
        for peer, (contender, _, _) in PEERS.items()
        if contenders.available(contender)
    }


def ranking_part(options: argparse.Namespace) -> None:
    for name in options.sets:
        data, found = SETS[name](), {}
        for label, favor in [("Tagger", "overall"), ("Tagger, rare tags", "rare_tags")]:
            model, columns = fit(data, options.threads, favor=favor)
            found[label] = Prediction(*ranked(model, columns, data.X_test), model.threshold_, "")
        ours = row_ndcg(data, found["Tagger"].tags)
        rows = [
            [
                label,
                *figures(data, result),
                lead(ours - row_ndcg(data, result.tags)),
                result.setting,
            ]
            for label, result in (found | peers_of(name, data, options)).items()
        ]
        header = [
            "model",
            "nDCG@5",
            "P@1",
            "PSP@5",
            "micro-F1",
            "paper's F1",
            "Tagger's lead",
            "tuned to",
        ]
        print_table(name, header, rows)


def missing_part(options: argparse.Namespace) -> None:
    rows = []
    for name in (name for name in options.sets if name.endswith("-thinned")):
        data, whole = SETS[name](), SETS[name.removesuffix("-thinned")]().Y
        found = (
            Tagger(n_jobs=options.threads).fit(data.X, data.Y).missing_tags(data.X, data.Y, 1000)
        )
        right = np.array([whole[row, tag] for row, tag, _ in found])
        rows.append([name, f"{right[:100].mean():.1%}", f"{right.mean():.1%}"])
    print_table("Suggested tags that had been dropped", ["set", "top 100", "top 1,000"], rows)


def logistic_chances(data: Split, threads: int) -> np.ndarray:
    """One-vs-rest logistic regression, with C chosen by the Brier score on a validation fifth."""

    def chances(split: Split, C: float) -> np.ndarray:
        estimator = LogisticRegression(C=C, solver="liblinear", intercept_scaling=10)
        weights, intercept = contenders.one_against_rest(split.X, split.Y, threads, estimator)
        return expit(split.X_test @ weights + intercept)

    held = data.validation().tfidf()
    best = min((10, 30, 100, 300), key=lambda C: brier(chances(held, C), held.Y_test))
    return chances(data.tfidf(), best)


def brier(chances: np.ndarray, truth: Any) -> float:
    return float(np.square(chances - truth.toarray()).sum(axis=1).mean())


def calibration_error(chances: np.ndarray, truth: Any) -> float:
    """Among each row's best five, in ten bins of equal width."""
    tags, best = contenders.best_of(chances)
    errors = (best - np.take_along_axis(truth.toarray(), tags, axis=1)).ravel()
    return float(
        np.abs(np.bincount(np.minimum(best.ravel() * 10, 9).astype(int), errors)).sum() / best.size
    )


def calibration_part(options: argparse.Namespace) -> None:
    rows = []
    for name in (name for name in options.sets if name in ("Bibtex", "Cooking")):
        data = SETS[name]()
        model, columns = fit(data, options.threads)
        ours = np.zeros(data.Y_test.shape)
        ours[:, columns] = model.predict_proba(data.X_test)
        peer = cached(
            f"{name}, chances",
            options.reuse_peers,
            lambda data=data: logistic_chances(data, options.threads),
        )
        for label, chances in [("Tagger", ours), ("logistic regression", peer)]:
            measures = (calibration_error(chances, data.Y_test), brier(chances, data.Y_test))
            rows.append([name, label, *(f"{measure:.3f}" for measure in measures)])
    print_table("Probabilities", ["set", "model", "calibration error", "Brier score a row"], rows)


def ablation_part(options: argparse.Namespace) -> None:
    rows = []
    for name in options.sets:
        data = SETS[name]()
        model, columns = fit(data, options.threads)
        whole = row_ndcg(data, ranked(model, columns, data.X_test)[0]).mean()
        lesser = []
        for settings in STAGES.values():
            kept = any(t["kept"] and t["setting"] in settings for t in model.report_["trials"])
            if kept:
                without = fit(data, options.threads, tuple(settings))
                lesser.append(row_ndcg(data, ranked(*without, data.X_test)[0]).mean())
            else:
                lesser.append(None)
        model._calibration_ = None
        lesser.append(row_ndcg(data, ranked(model, columns, data.X_test)[0]).mean())
        gains = ["–" if value is None else f"{whole - value:+.1f}" for value in lesser]
        rows.append([name, f"{whole:.1f}", *gains])
    print_table(
        "What each stage adds to nDCG@5 (– where it was not chosen)",
        ["set", "whole", *STAGES, "calibration"],
        rows,
    )


def time_part(options: argparse.Namespace) -> None:
    counts, rows = SETS["Bibtex"](), []
    runs = [
        ("scantly", {"model": "Tagger"}, counts),
        ("balanced_logistic", {}, counts.tfidf()),
        ("pecos", {}, counts.tfidf()),
    ]
    for threads in (1, 2):
        seconds = {
            name: contenders.run(
                name, arguments, data.X, data.Y, data.X_test, threads, 3
            ).fit_seconds
            for name, arguments, data in runs
            if contenders.available(name)
        }
        rows += [
            [threads, name, f"{time:.2f}", f"{seconds['scantly'] / time:.2f}"]
            for name, time in seconds.items()
        ]
    print_table(
        "A self-tuned Bibtex fit against one fit of a peer",
        ["threads", "model", "seconds", "Tagger's time over it"],
        rows,
    )


def plots_part(options: argparse.Namespace) -> None:
    data = SETS["Cooking"]()
    model, _ = fit(data, options.threads)
    held = data.X_test, named(data, data.Y_test)
    figure, axes = plt.subplots(2, 2, figsize=(12, 8.5), layout="constrained")
    plot.tuning_curve(model, ax=axes[0, 0])
    plot.reliability(model, *held, ax=axes[0, 1])
    plot.implications(model, ax=axes[1, 0])
    plot.quality_by_frequency(model, *held, ax=axes[1, 1])
    figure.savefig(result_path("tagger-plots.png"), dpi=80)


PARTS = {
    "ranking": ranking_part,
    "missing": missing_part,
    "calibration": calibration_part,
    "ablation": ablation_part,
    "time": time_part,
    "plots": plots_part,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--reuse-peers", action="store_true", help="keep the peers' last results")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore", metrics.UnseenTagWarning)
    for part in chosen.parts:
        PARTS[part](chosen)
