"""Table 3 and Figures 1 and 2 of Li, Yang, Xu and Zhang (2016).

    python benches/rmcv_paper.py [--sets NAME ...] [--parts PART ...]

Every setting is chosen by the paper's F1, cross-validated on the training rows. Bookmarks runs if
SCANTLY_DATA has bookmarks/bookmarks.arff and its XML file.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from sklearn.model_selection import KFold

from data import tagging
from data.split import Split
from measure import outer_loop
from options import add_choice, parser_for
from report.files import result_path
from report.pictures import f1_curves
from report.tables import print_table
from scantly import MCF, RMCV, FastTag, Moments, metrics
from scantly._core import rmcv
from scantly._support.ridge import Linear
from scantly._support.runtime import Job

RATES = [0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9]
PENALTIES = [{"alpha": alpha} for alpha in (10, 30, 100, 300, 1000)]
RIDGE = (MCF, [{"noise": None} | penalty for penalty in PENALTIES])
BLANKOUT = [{"noise_level": rate} for rate in RATES]
# Each method's model and its choices of noise.
METHODS: dict[str, tuple[type, list[dict[str, Any]]]] = {
    "Least squares": (MCF, [{"noise": None}]),
    "MCF (blankout)": (MCF, BLANKOUT),
    "MCF (Poisson)": (MCF, [{"noise": "poisson"}]),
    "FastTag": (FastTag, PENALTIES),
    "RMCV (Poisson)": (RMCV, [{"noise": "poisson"}]),
    "RMCV (blankout)": (RMCV, BLANKOUT),
}
PAPER_F1 = {
    "Bibtex": (0.3326, 0.3671, 0.3512, 0.3762, 0.3898, 0.4125),
    "Enron": (0.2263, 0.2301, 0.2313, 0.2342, 0.2389, 0.2524),
    "Bookmarks": (0.1931, 0.2098, 0.2080, 0.2492, 0.2624, 0.2693),
}
DENOISING = list(product((0.1, 1.0, 10.0), (0.01, 0.1, 0.3)))
MOST_LAYERS = 6


@dataclass(frozen=True)
class Trial:
    f1: float
    arguments: dict[str, Any]


class Validation:
    """Three folds of the training rows. One solve serves every setting of the enrichment."""

    def __init__(self, data: Split) -> None:
        self.data = data
        self.folds = list(KFold(3, shuffle=True, random_state=0).split(data.X))
        self.truth = data.Y[np.concatenate([held for _, held in self.folds])]
        self.moments = {
            rare: [self._moments(train, rare) for train, _ in self.folds] for rare in (False, True)
        }
        self._tried: dict[str, list[Trial]] = {}
        self._solved: dict[str, list[tuple[np.ndarray, ...]]] = {}

    def _moments(self, rows: np.ndarray, rare: bool) -> Moments:
        Y = self.data.Y[rows]
        return Moments().update(self.data.X[rows], Y, rmcv.rare_tag_weights(Y) if rare else None)

    def _plain(self, noise: dict[str, Any], rare: bool) -> list[tuple[np.ndarray, ...]]:
        """Each fold's held-out scores, S and M."""
        if (key := f"{noise} {rare}") not in self._solved:
            self._solved[key] = []
            for moments, (_, held) in zip(self.moments[rare], self.folds, strict=True):
                model = MCF(**({"noise": None} if "alpha" in noise else {}) | noise).fit_moments(
                    moments
                )
                linear = Linear(model.coef_.T, model.intercept_)
                explained = rmcv.explained_by_moments(moments._sums(), linear, Job(1))
                scores = self.data.X[held] @ linear.weights + linear.intercept
                self._solved[key].append((scores, moments._cooccurrence, explained))
        return self._solved[key]

    def _f1(self, scores: list[np.ndarray]) -> float:
        return metrics.tag_prf_at_k(self.truth, np.concatenate(scores)).f1

    def _trials(self, enriching: bool, noise: dict[str, Any], rare: bool) -> Iterator[Trial]:
        folds, base = self._plain(noise, rare), noise | {"rare_tag_weighting": rare}
        if not enriching:
            yield Trial(self._f1([fold[0] for fold in folds]), base)
            return
        for weight, dropout in DENOISING:
            last = -1.0
            for depth in range(1, MOST_LAYERS + 1):
                settings = (weight, dropout, depth, Job(1))
                f1 = self._f1([z @ rmcv.enrichment(S, M, *settings).T for z, S, M in folds])
                if f1 <= last:
                    break
                last = f1
                names = ("denoising_weight", "tag_dropout", "n_layers")
                yield Trial(f1, base | dict(zip(names, settings[:3], strict=True)))

    def best(self, model: type, noises: list[dict[str, Any]]) -> Trial:
        trials = []
        for noise, rare in product(noises, (False, True)):
            if (key := f"{model} {noise} {rare}") not in self._tried:
                self._tried[key] = list(self._trials(model is not MCF, noise, rare))
            trials += self._tried[key]
        return max(trials, key=lambda trial: trial.f1)


def on_test_rows(model: type, arguments: dict[str, Any], data: Split) -> metrics.TagPRF:
    return metrics.tag_prf_at_k(
        data.Y_test, model(**arguments).fit(data.X, data.Y).predict_top_k(data.X_test)
    )


def table(name: str, validation: Validation) -> None:
    rows = []
    for (method, (model, noises)), paper in zip(METHODS.items(), PAPER_F1[name], strict=True):
        chosen = validation.best(model, noises).arguments
        found = on_test_rows(model, chosen, validation.data)
        settings = ", ".join(f"{key}={value}" for key, value in chosen.items())
        rows.append([method, *(f"{value:.4f}" for value in (*found, paper)), settings])
    print_table(
        f"Table 3, {name}", ["method", "precision", "recall", "F1", "paper's F1", "chosen"], rows
    )


def loop(name: str, validation: Validation) -> None:
    """RMCV with FastTag's outer loop, beside ridge regression with its unsure places padded."""
    data = validation.data
    folds = outer_loop.Folds([data.fold(*rows) for rows in validation.folds])

    def scores_of(model: type, noises: list[dict[str, Any]]) -> tuple[np.ndarray, np.ndarray]:
        """On the folds, and on the test rows."""
        chosen = model(**validation.best(model, noises).arguments)
        *held, test = (
            chosen.fit(own.X, own.Y).decision_function(own.X_test) for own in (*folds.folds, data)
        )
        return np.vstack(held), test

    def row(label: str, held: np.ndarray, test: np.ndarray) -> list[str]:
        places = np.bincount(np.argsort(-test)[:, :5].ravel())
        values = (
            folds.f1(held),
            *metrics.tag_prf_at_k(data.Y_test, test),
            metrics.ndcg_at_k(data.Y_test, test),
            np.sort(places)[-10:].sum() / places.sum(),
        )
        return [label, *(f"{value:.4f}" for value in values)]

    held, test = scores_of(*METHODS["RMCV (blankout)"])
    rows = [row("RMCV (blankout)", held, test)]
    for chosen, improved in folds.rounds(held):
        test = outer_loop.refitted(test, data, chosen)
        rows.append(row(f"then {len(chosen.tags)} tags refitted", improved, test))
    counts = data.Y.getnnz(axis=0)
    for label, method in {"Ridge regression": RIDGE, "RMCV": METHODS["RMCV (blankout)"]}.items():
        plain = scores_of(*method)
        floor = folds.best_floor(plain[0], counts)
        padded = (outer_loop.padded(scores, counts, floor) for scores in plain)
        rows += [row(label, *plain), row(f"{label}, padded under {floor:.2f}", *padded)]
    header = ["model", "F1 on folds", "precision", "recall", "F1", "nDCG@5", "places of 10 tags"]
    print_table(f"FastTag's outer loop, {name}", header, rows)


def draw(
    file: str, title: str, label: str, places: list[Any], curves: dict[str, list[float]]
) -> None:
    rows = [
        [method, *(f"{value:.3f}" for value in np.broadcast_to(values, len(places)))]
        for method, values in curves.items()
    ]
    print_table(title, ["method", *map(str, places)], rows)
    f1_curves(curves, places, title, label, result_path(file))


def figure_1(name: str, validation: Validation) -> None:
    curves = {}
    for method, (model, noises) in list(METHODS.items())[1:]:
        choices = [[noise] for noise in noises] if noises is BLANKOUT else [noises]
        chosen = [validation.best(model, choice).arguments for choice in choices]
        curves[method] = [
            on_test_rows(model, arguments, validation.data).f1 for arguments in chosen
        ]
    draw(f"rmcv-noise-{name.lower()}.png", f"Figure 1, {name}", "Blankout rate q", RATES, curves)


def figure_2(name: str, validation: Validation) -> None:
    if name != "Bibtex":
        return
    limits, curves = [1, 2, 3, 4, 5], {method: [] for method in list(METHODS)[1:]}
    for limit in limits:
        sparser = Validation(validation.data.with_at_most(limit))
        for method, curve in curves.items():
            model, noises = METHODS[method]
            chosen = sparser.best(model, noises[2::2] if noises is BLANKOUT else noises).arguments
            curve.append(on_test_rows(model, chosen, sparser.data).f1)
    draw(
        "rmcv-sparsity.png", "Figure 2, Bibtex", "Most tags given to a training row", limits, curves
    )


PARTS = {"table": table, "loop": loop, "figure-1": figure_1, "figure-2": figure_2}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    add_choice(parser, "--sets", PAPER_F1)
    options = parser.parse_args()
    for name in options.sets:
        if name not in tagging.loaders():
            print(f"\n{name} is left out: its file was not supplied.")
            continue
        validation = Validation(tagging.load(name))
        for part in options.parts:
            PARTS[part](name, validation)


if __name__ == "__main__":
    main()
