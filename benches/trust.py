"""Whether the figures that Tagger gives about itself can be believed.

    python benches/trust.py [--parts PART ...] [--seeds N ...] [--sizes N ...] [--no-peers]

"reported" sets the P@1 in `report_` against that on the test rows. "catalogue" and "bibtex" count
the suggestions of `missing_tags` that are right, beside what their scores claim. The manual's
figures are for seed 0, so make any choice on other seeds.
"""

from argparse import Namespace

import numpy as np

from contenders.tagging import left_out
from contenders.tagging.tagger import fit_tagger
from data import tagging
from data.split import Split
from data.tagging.tib_sid import catalogue
from measure import missing, quality
from options import parser_for, run_parts
from report.tables import print_table

N_SETS = 20
PEERS = {"leave-one-out ridge": left_out.ridge, "vote of ten neighbours": left_out.neighbor_vote}


def reported_and_true(data: Split, threads: int) -> list[float]:
    """In points: the reported P@1, the two ends of its interval, and the P@1 on the test rows."""
    tagger = fit_tagger(data, threads)
    report, (tags, _) = tagger.model.report_, tagger.ranked(data.X_test)
    # Releases before the intervals can be measured too.
    interval = report["intervals"]["precision_at_1"] if "intervals" in report else (np.nan, np.nan)
    true = quality.hits(tags[:, :1], data.Y_test).mean()
    return [100 * value for value in (report["held_out"]["precision_at_1"], *interval, true)]


def reported_row(data: Split, size: int, seed: int, threads: int) -> list[object]:
    order = np.random.default_rng(seed).permutation(data.Y.shape[0])
    sets = (
        data.training_on(np.sort(rows)) for rows in order[: N_SETS * size].reshape(N_SETS, size)
    )
    reported, low, high, true = np.transpose([reported_and_true(few, threads) for few in sets])
    excess = reported - true
    return [
        size,
        seed,
        f"{reported.mean():.1f}",
        f"{true.mean():.1f}",
        f"{excess.mean():+.1f} ± {excess.std(ddof=1) / np.sqrt(N_SETS):.1f}",
        f"{np.sum((low <= true) & (true <= high))} of {np.isfinite(low).sum()}",
        f"{np.mean(high - low):.1f}",
    ]


def reported_part(options: Namespace) -> None:
    data = tagging.load("Cooking")
    print_table(
        f"P@1 over {N_SETS} disjoint sets of Cooking rows",
        ["rows", "seed", "reported", "on test rows", "excess", "intervals that cover", "width"],
        (
            reported_row(data, size, seed, options.threads)
            for size in options.sizes
            for seed in options.seeds
        ),
    )


def counted(found: missing.Suggestions, limit: int) -> list[object]:
    return [found.right[:limit].sum(), f"{found.scores[:limit].sum():.1f}"]


def catalogue_part(options: Namespace) -> None:
    rows = []
    for seed in options.seeds:
        data = catalogue(seed)
        whole = data.Y_test
        found = {"Tagger": missing.from_tagger(data, whole, 100, options.threads, by_name=True)}
        if not options.no_peers:
            X = data.tfidf().X
            for label, score in PEERS.items():
                found[label] = missing.from_scores(score(X, data.Y), data, whole, 100)
        rows += [[seed, label, *counted(own, 100)] for label, own in found.items()]
    header = ["seed", "method", "right", "sum of scores"]
    print_table("The first 100 suggestions for 5,000 catalogue records", header, rows)


def bibtex_part(options: Namespace) -> None:
    found = missing.on_thinned_set("Bibtex-thinned", options.threads)
    rows = [[f"{limit:,}", *counted(found, limit)] for limit in (100, 1000)]
    print_table("Suggestions for thinned Bibtex", ["first", "right", "sum of scores"], rows)


PARTS = {"reported": reported_part, "catalogue": catalogue_part, "bibtex": bibtex_part}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--sizes", nargs="+", type=int, default=[50, 300], help="rows in a set")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--no-peers", action="store_true")
    run_parts(PARTS, parser.parse_args())


if __name__ == "__main__":
    main()
