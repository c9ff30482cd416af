"""Tagger, with default arguments, against tuned peers on public data.

    python benches/tagging_quality.py [--sets NAME ...] [--parts PART ...] [--reuse-peers]

The peers take most of an hour of one core. `make bench-tools` installs them.
"""

import warnings
from argparse import Namespace
from functools import partial

from matplotlib.figure import Figure

from contenders.tagging import available, tunable
from contenders.tagging.tagger import FittedTagger, fit_tagger
from data import tagging
from data.split import Split
from measure import isolated, missing, quality
from measure.tuning import Prediction, tuned, tuned_chances
from options import add_choice, parser_for
from report import pictures
from report.files import cached, result_path
from report.tables import print_table
from scantly import metrics, plot

STAGES = {
    "choice of features": ("scaling", "opening_weight", "character_share"),
    "tag names": ("tag_names",),
    "noise search": ("gaussian", "blankout"),
    "noise for each feature": ("per_feature_noise",),
    "enrichment": ("enrichment",),
}


def predictions(name: str, data: Split, options: Namespace) -> dict[str, Prediction]:
    found = {}
    for label, favor in [("Tagger", "overall"), ("Tagger, rare tags", "rare_tags")]:
        tagger = fit_tagger(data, options.threads, favor=favor)
        found[label] = Prediction(tagger.ranked(data.X_test), tagger.model.threshold_)
    for peer, tuning in tunable().items():
        if available(peer):
            tune = partial(tuned, peer, tuning, data, options.threads)
            found[tuning.label] = cached(f"{name}, {peer}, tuned", options.reuse_peers, tune)
    return found


def ranking_part(options: Namespace) -> None:
    for name in options.sets:
        data, rows = tagging.load(name), []
        found = predictions(name, data, options)
        ours = quality.row_ndcg(found["Tagger"].ranking[0], data.Y_test)
        for label, result in found.items():
            measures = quality.ranking_measures(data, result.ranking, result.threshold)
            leads = ours - quality.row_ndcg(result.ranking[0], data.Y_test)
            low, high = quality.bootstrap_interval(leads)
            cells = [f"{100 * value:.1f}" for value in measures.values()]
            lead = f"{leads.mean():+.1f} ({low:+.1f} to {high:+.1f})"
            rows.append([label, *cells, lead, result.setting])
        print_table(name, ["model", *measures, "Tagger's lead", "tuned to"], rows)


def missing_part(options: Namespace) -> None:
    rows = []
    for name in (name for name in options.sets if name.endswith("-thinned")):
        right = missing.on_thinned_set(name, options.threads).right
        rows.append([name, f"{right[:100].mean():.1%}", f"{right.mean():.1%}"])
    print_table("Suggested tags that had been dropped", ["set", "top 100", "top 1,000"], rows)


def calibration_part(options: Namespace) -> None:
    rows, measures = [], (quality.calibration_error, quality.brier)
    for name in (name for name in options.sets if name in ("Bibtex", "Cooking")):
        data = tagging.load(name)
        ours = fit_tagger(data, options.threads).chances(data.X_test)
        tune = partial(tuned_chances, data, options.threads)
        peer = cached(f"{name}, chances", options.reuse_peers, tune)
        for label, chances in [("Tagger", ours), ("logistic regression", peer)]:
            rows.append([name, label, *(f"{of(chances, data.Y_test):.3f}" for of in measures)])
    print_table("Probabilities", ["set", "model", "calibration error", "Brier score a row"], rows)


def ablation_row(name: str, threads: int) -> list[str]:
    def ndcg(tagger: FittedTagger) -> float:
        return quality.row_ndcg(tagger.ranked(data.X_test)[0], data.Y_test).mean()

    data = tagging.load(name)
    tagger = fit_tagger(data, threads)
    whole = ndcg(tagger)
    kept = {trial["setting"] for trial in tagger.model.report_["trials"] if trial["kept"]}
    gains = [
        f"{whole - ndcg(fit_tagger(data, threads, stage)):+.1f}" if kept & set(stage) else "–"
        for stage in STAGES.values()
    ]
    tagger.model._calibration_ = None
    return [name, f"{whole:.1f}", *gains, f"{whole - ndcg(tagger):+.1f}"]


def ablation_part(options: Namespace) -> None:
    print_table(
        "What each stage adds to nDCG@5 (– where it was not chosen)",
        ["set", "whole", *STAGES, "calibration"],
        (ablation_row(name, options.threads) for name in options.sets),
    )


def time_part(options: Namespace) -> None:
    counts, rows = tagging.load("Bibtex"), []
    runs = [
        ("scantly", {"model": "Tagger"}, counts),
        ("balanced_logistic", {}, counts.tfidf()),
        ("pecos", {}, counts.tfidf()),
    ]
    for threads in (1, 2):
        seconds = {
            name: isolated.run(name, arguments, data, threads, 3).fit_seconds
            for name, arguments, data in runs
            if available(name)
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


def plots_part(options: Namespace) -> None:
    data = tagging.load("Cooking")
    model, held = fit_tagger(data, options.threads).model, (data.X_test, data.named(data.Y_test))
    figure = Figure(figsize=(12, 8.5), layout="constrained")
    axes = figure.subplots(2, 2)
    plot.tuning_curve(model, ax=axes[0, 0])
    plot.reliability(model, *held, ax=axes[0, 1])
    plot.implications(model, ax=axes[1, 0])
    plot.quality_by_frequency(model, *held, ax=axes[1, 1])
    pictures.save(figure, result_path("tagger-plots.png"), dpi=80)


PARTS = {
    "ranking": ranking_part,
    "missing": missing_part,
    "calibration": calibration_part,
    "ablation": ablation_part,
    "time": time_part,
    "plots": plots_part,
}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    add_choice(parser, "--sets", tagging.loaders(), tagging.COMPARED)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--reuse-peers", action="store_true", help="keep the peers' last results")
    options = parser.parse_args()
    warnings.simplefilter("ignore", metrics.UnseenTagWarning)
    for part in options.parts:
        PARTS[part](options)


if __name__ == "__main__":
    main()
