"""The taggers' speed against their peers, side by side on equal threads.

    python benches/speed.py [--parts PART ...] [--threads 1 2]

Each contender runs in its own process, held to that many cores, with its library's defaults. Times
are medians. `make bench-tools` installs the peers.
"""

import json
from collections import defaultdict
from dataclasses import asdict, astuple, dataclass
from typing import Any

import numpy as np

import speed_scale
from contenders.tagging import available
from data import tagging
from data.split import Split
from measure import isolated
from options import parser_for
from report.files import result_path
from report.pictures import quality_against_time
from report.tables import print_table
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
        lambda: tagging.load("Bibtex").tfidf(),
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
        lambda: tagging.load("Cooking").tfidf(),
        3,
        {
            "MCF": ("scantly", {"model": "MCF", "noise": None, "alpha": 1, "tol": 1e-2}),
            **TAGGER,
            "scikit-learn LinearSVC": ("linear_svc", {"C": 0.3}),
            **TREES,
        },
    ),
    "TIB-SID": (lambda: tagging.load("TIB-SID").tfidf(min_df=3), 1, TAGGER | TREES),
}
# Short times are noisy, so these get three times the rounds, and this many fits in each.
_QUICK = {"RMCV": 7, "MCF": 7, "SciPy closed form": 5, "PECOS": 1, "Tagger": 1}


@dataclass(frozen=True)
class Lap:
    ndcg: float
    fit: float
    predict: float
    megabytes: float


def run_lap(data: Split, entry: Entry, threads: int, repeats: int) -> Lap:
    found = isolated.run(*entry, data, threads, repeats)
    quality = 100 * metrics.ndcg_at_k(data.Y_test, found.ranking)
    return Lap(quality, found.fit_seconds, found.predict_seconds, found.peak_bytes / 1e6)


def race(name: str, threads: int, only: list[str] | None) -> None:
    load, rounds, entries = RACES[name]
    data, runs = load(), defaultdict(list)
    # In turns, so that drift in the machine's speed hits every contender alike.
    for turn in range(rounds * (3 if rounds > 1 else 1)):
        for label, entry in entries.items():
            wanted = available(entry[0]) and (only is None or label in only)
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
    panels = {
        name: {label: (lap.fit, lap.ndcg) for label, lap in saved_laps(name, 2).items()}
        for name in RACES
    }
    entries = (entry for _, _, own in RACES.values() for entry in own.items())
    ours = {label for label, (name, _) in entries if name == "scantly"}
    quality_against_time(panels, ours, result_path("quality-against-time.png"))


def main() -> None:
    parser = parser_for(__doc__, [*RACES, "plot", *speed_scale.PARTS])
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


if __name__ == "__main__":
    main()
