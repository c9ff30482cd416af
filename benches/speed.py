"""The taggers' speed against their peers, side by side on equal threads.

    python benches/speed.py [--parts PART ...] [--threads 1 2]

Each contender runs in its own process, held to that many cores, with its library's defaults. Times
are medians. `make bench-tools` installs the peers.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import asdict, astuple, dataclass
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import contenders
import speed_scale
import tagging_data as sets
from common import print_table, result_path
from scantly import metrics

Entry = tuple[str, dict[str, Any]]
TREES: dict[str, Entry] = {
    "PECOS": ("pecos", {}),
    "napkinXC": ("napkinxc", {}),
    "Omikuji": ("omikuji", {}),
    "Omikuji, one tree": ("omikuji", {"n_trees": 1}),
    "LibMultiLabel": ("libmultilabel", {}),
}
TAGGER: dict[str, Entry] = {"Tagger": ("scantly", {"model": "Tagger"})}
# Each set's data, its rounds and its contenders. Ratios are to the first contender.
RACES: dict[str, tuple[Any, int, dict[str, Entry]]] = {
    "Bibtex": (
        lambda: sets.mulan("bibtex").tfidf(),
        3,
        {
            "RMCV": ("scantly", {"model": "RMCV"}),
            **TAGGER,
            "SciPy closed form": ("scipy_closed_form", {}),
            "SciPy, dense Gram": ("scipy_closed_form", {"dense_gram": True}),
            "scikit-learn Ridge": ("ridge", {}),
            **TREES,
        },
    ),
    "Cooking": (
        lambda: sets.cooking().tfidf(),
        3,
        {
            "MCF": ("scantly", {"model": "MCF", "noise": None, "alpha": 1, "tol": 1e-2}),
            **TAGGER,
            "scikit-learn LinearSVC": ("linear_svc", {"C": 0.3}),
            **TREES,
        },
    ),
    "TIB-SID": (lambda: sets.tib_sid().tfidf(min_df=3), 1, TAGGER | TREES),
}
# Short times are noisy, so these get three times the rounds, and this many fits in each.
_QUICK = {"RMCV": 7, "MCF": 7, "SciPy closed form": 5, "PECOS": 1}


@dataclass(frozen=True)
class Lap:
    ndcg: float
    fit: float
    predict: float
    megabytes: float


def run_lap(data: sets.Split, entry: Entry, threads: int, repeats: int) -> Lap:
    found = contenders.run(*entry, data.X, data.Y, data.X_test, threads, repeats)
    quality = 100 * metrics.ndcg_at_k(data.Y_test, (found.tags, found.scores))
    return Lap(quality, found.fit_seconds, found.predict_seconds, found.peak_bytes / 1e6)


def race(name: str, threads: int, only: list[str] | None) -> None:
    load, rounds, entries = RACES[name]
    data, runs = load(), defaultdict(list)
    # In turns, so that drift in the machine's speed hits every contender alike.
    for turn in range(rounds * (3 if rounds > 1 else 1)):
        for label, entry in entries.items():
            wanted = contenders.available(entry[0]) and (only is None or label in only)
            if wanted and (turn < rounds or label in _QUICK):
                runs[label].append(astuple(run_lap(data, entry, threads, _QUICK.get(label, 1))))
    laps = {label: Lap(*np.median(found, axis=0)) for label, found in runs.items()}
    first = next(iter(laps.values()))
    rows = [
        [
            label,
            f"{lap.ndcg:.1f}",
            f"{lap.fit:.3g}",
            f"{lap.fit / first.fit:.1f}×",
            f"{1e3 * lap.predict:,.1f}",
            f"{lap.predict / first.predict:.1f}×",
            f"{lap.megabytes:,.0f}",
        ]
        for label, lap in laps.items()
    ]
    header = ["model", "nDCG@5", "fit (s)", "ratio", "top 5 (ms)", "ratio", "peak MB"]
    print_table(f"{name}, {threads} thread{'s' * (threads > 1)}", header, rows)
    saved = {label: asdict(lap) for label, lap in laps.items()}
    result_path(f"speed, {name}, {threads}.json").write_text(json.dumps(saved))


def saved_laps(name: str, threads: int) -> dict[str, Lap]:
    path = result_path(f"speed, {name}, {threads}.json")
    saved = json.loads(path.read_text()) if path.exists() else {}
    return {label: Lap(**lap) for label, lap in saved.items()}


def draw() -> None:
    """Draws quality against time, from the last races."""
    figure, panels = plt.subplots(1, len(RACES), figsize=(11, 3.9), layout="constrained")
    styles: dict[str, tuple[str, str]] = {}
    for name, axes in zip(RACES, panels, strict=True):
        for label, lap in saved_laps(name, 2).items():
            if RACES[name][2][label][0] == "scantly":
                axes.plot(lap.fit, lap.ndcg, "o", color="#1f6fb4", markersize=9)
                axes.annotate(
                    label, (lap.fit, lap.ndcg), (7, -3), textcoords="offset points", weight="bold"
                )
            else:
                legend = None if label in styles else label
                marker, colour = styles.setdefault(
                    label, ("sD^vPX<>*h"[len(styles)], f"C{len(styles) + 1}")
                )
                axes.plot(lap.fit, lap.ndcg, marker, color=colour, label=legend)
        axes.set(title=name, xscale="log", xlabel="Seconds to fit, on two threads")
        axes.margins(0.15)
    panels[0].set_ylabel("nDCG@5")
    figure.legend(frameon=False, loc="outside lower center", ncols=5)
    figure.savefig(result_path("quality-against-time.png"), dpi=90)


if __name__ == "__main__":
    every = [*RACES, "plot", *speed_scale.PARTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=every, default=every)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--only", nargs="+", metavar="CONTENDER", help="leave the others out")
    options = parser.parse_args()
    for part in options.parts:
        if part in RACES:
            for count in options.threads:
                race(part, count, options.only)
        elif part == "plot":
            draw()
        else:
            speed_scale.PARTS[part]()
