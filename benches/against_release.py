"""This checkout's quality and time beside another's, such as the last release's.

    python benches/against_release.py OTHER/python [--sets NAME ...] [--rounds N] [--quality]

Both folders need their extension built. The two take turns on the same inputs, each in its own
process on the same cores. Quality is nDCG@5 or accuracy, in points; a ratio is this checkout's time
over the other's. Each side's results are saved under a digest of its code, and --quality runs only
what has no saved result.

"dense-against-text" stays within this checkout: Cooking with 384 dense columns beside the text,
against the text alone. "Cooking-dense" compares the checkouts on those columns, and runs only when
named. The "graph-" sets time the neighbour search alone, and their quality is its recall.
"""

import statistics
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import make_classification
from sklearn.preprocessing import normalize

from data import imdb, queries, tagging, trials
from data.classes import official, partial_labels
from data.tagging.cooking import with_dense_columns
from measure import workloads
from measure.checkouts import Checkout
from measure.processes import BENCHES
from measure.workloads import Lap
from options import add_choice, parser_for
from report.files import cached, result_path
from report.tables import print_table

PRESENT = (BENCHES.parent / "python").resolve()
SPLITS = trials.REPORTED_SEEDS[:2]


class Case(NamedTuple):
    workload: Callable[..., Lap]
    load: Callable[[], Any]


def _official(names: list[str]) -> list[trials.Trial]:
    return [trials.official(name, split) for name in names for split in SPLITS]


def _tib_sid() -> Any:
    """Its tf-idf takes longer than its fit, so it is kept."""
    return cached("TIB-SID, tf-idf", True, lambda: tagging.load("TIB-SID").tfidf(min_df=3))


def _generated(n_rows: int, n_columns: int) -> Any:
    shape = {"n_informative": 16, "n_redundant": 32, "n_classes": 20, "class_sep": 2}
    return make_classification(n_rows, n_columns, **shape, random_state=1)[0]


def _words() -> list[Any]:
    """Cooking's tf-idf, and 384 dense columns that are made from it."""
    X = tagging.load("Cooking").tfidf().X.sorted_indices()
    return [X, normalize(X @ np.random.default_rng(0).normal(size=(X.shape[1], 384)))]


def _intents(folder: str, labels_a_class: int) -> list[queries.Queries]:
    """The same split several times, since the folds' seed moves its accuracy by some tenths."""
    return [queries.intents(folder, labels_a_class)] * 5


def _candidates(name: str) -> list[trials.Trial]:
    return [trials.partial(name, seed, raw=True) for seed in trials.REPORTED_SEEDS]


def _all_splits(name: str) -> list[trials.Trial]:
    return [trials.official(name, seed) for seed in trials.REPORTED_SEEDS]


_TEXTS = {
    "Banking77-5": partial(_intents, "banking77", 5),
    "Banking77-10": partial(_intents, "banking77", 10),
    "CLINC150": partial(_intents, "clinc150", 5),
    "TREC": lambda: list(map(queries.trec, trials.REPORTED_SEEDS[:5])),
}
_CLASSIFIER = partial(workloads.classify, model="Classifier")
_TAGGER = partial(workloads.tag, model="Tagger")
CASES = {
    **{name: Case(_TAGGER, partial(tagging.load, name)) for name in tagging.COMPARED},
    "RMCV": Case(partial(workloads.tag, model="RMCV"), lambda: tagging.load("Bibtex").tfidf()),
    "TIB-SID": Case(_TAGGER, _tib_sid),
    "TIB-SID-text": Case(_TAGGER, partial(tagging.load, "TIB-SID")),
    "GAME": Case(
        partial(workloads.classify, model="GAMEClassifier"), partial(_official, [*official.SETS])
    ),
    **{
        name: Case(
            partial(workloads.classify, model="GAMEClassifierCV"), partial(_official, [name])
        )
        for name in official.SETS
    },
    **{name: Case(workloads.sort, load) for name, load in _TEXTS.items()},
    **{
        f"{name}-words": Case(partial(workloads.sort, encoder=None), load)
        for name, load in _TEXTS.items()
    },
    **{
        f"{name}-Classifier": Case(_CLASSIFIER, partial(_all_splits, name))
        for name in official.SETS
    },
    **{name: Case(_CLASSIFIER, partial(_candidates, name)) for name in partial_labels.SETS},
    "graph-exact": Case(workloads.graph, partial(_generated, 30_000, 64)),
    "graph-sparse": Case(workloads.graph, lambda: _words()[0]),
    "graph-long": Case(workloads.graph, partial(_generated, 300_000, 64)),
    "graph-wide": Case(workloads.graph, partial(_generated, 60_000, 384)),
    "graph-classes": Case(workloads.class_graph, _words),
    "ARFF": Case(workloads.read, lambda: imdb.unpack(result_path(""))),
    "ARFF-bzip2": Case(workloads.read, lambda: imdb.COMPRESSED),
    "Cooking-dense": Case(_TAGGER, with_dense_columns),
}


@lru_cache(2)
def input_of(case: str) -> Any:
    return CASES[case].load()


def run(checkout: Checkout, case: str) -> Lap:
    return checkout.run(case, CASES[case].workload, input_of(case))


def quality_cells(before: Lap, after: Lap) -> list[str]:
    if before.quality is None or after.quality is None:
        return ["", "", ""]
    return [
        f"{before.quality:.2f}",
        f"{after.quality:.2f}",
        f"{after.quality - before.quality:+.2f}",
    ]


def time_cells(before: list[float | None], after: list[float | None]) -> list[str]:
    """The median times, and the median of the rounds' ratios."""
    if None in before:
        return ["", ""]
    ratio = statistics.median(ours / theirs for theirs, ours in zip(before, after, strict=True))
    return [f"{statistics.median(before):.3g} → {statistics.median(after):.3g}", f"{ratio:.2f}×"]


def compare(name: str, other: Checkout, present: Checkout, rounds: int) -> list[str]:
    """With no rounds, only the quality."""
    if name == "dense-against-text":
        sides = [(present, "Cooking"), (present, "Cooking-dense")]
    else:
        sides = [(other, name), (present, name)]
    if not rounds:
        pair = (checkout.laps.get(case) or run(checkout, case) for checkout, case in sides)
        return [name, *quality_cells(*pair)]
    laps: list[list[Lap]] = [[], []]
    for turn in range(rounds):
        # Each side goes first in every other round.
        for side in (turn % 2, 1 - turn % 2):
            laps[side].append(run(*sides[side]))
    return [
        name,
        *quality_cells(laps[0][0], laps[1][0]),
        *time_cells(*([lap.seconds for lap in own] for own in laps)),
        *time_cells(*([lap.predict_seconds for lap in own] for own in laps)),
    ]


def main() -> None:
    names = [*CASES, "dense-against-text"]
    parser = parser_for(__doc__)
    parser.add_argument("other", type=Path, help="the folder that holds the other scantly package")
    add_choice(parser, "--sets", names, [name for name in names if name != "Cooking-dense"])
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--quality", action="store_true", help="no times; reuse saved results")
    options = parser.parse_args()
    options.other = options.other.resolve()
    if not (options.other / "scantly").is_dir():
        parser.error(f"{options.other} holds no scantly package. Name a checkout's python folder.")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1. For quality alone, use --quality.")
    header = ["set", "quality before", "after", "change"]
    if options.quality:
        options.rounds = 0
        options.sets = [name for name in options.sets if not name.startswith("ARFF")]
    else:
        header += ["fit or read, s", "ratio", "top 5, s", "ratio"]
    sides = [Checkout(folder, options.threads) for folder in (options.other, PRESENT)]
    rows = (compare(name, *sides, options.rounds) for name in options.sets)
    print_table(f"Against {options.other}, {options.threads} thread(s)", header, rows)


if __name__ == "__main__":
    main()
