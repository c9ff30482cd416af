"""GAME's accuracy beside its peers.

    python benches/game_paper.py [--parts PART ...] [--sets NAME ...] [--seeds N ...] [--reuse]

"unhelpful" and "lazy" are the experiments in Syed and Taskar's slides, and draw a picture each.
"official" runs the splits of Chapelle, Schölkopf and Zien, and "partial" real candidate sets.
Every figure is a percentage of errors: the mean over the seeds, with its standard error.
Each peer first gets the settings that give it the fewest errors on that set, on seeds 0 to 3.
"""

import warnings
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from contenders.classes import Labelling, game, peers
from data import trials
from data.classes.official import SETS as OFFICIAL
from data.classes.partial_labels import SETS as PARTIAL
from measure.errors import Errors, errors_of
from measure.settings import best_settings
from options import add_choice, parser_for
from report.files import cached, result_path
from report.pictures import error_curves
from report.tables import print_errors

SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
Draw = Callable[..., trials.Trial]
"""From a seed to a trial."""


def field(
    labelling: Labelling, title: str, draws: Sequence[Draw], options: Namespace
) -> dict[str, Callable[[trials.Trial], np.ndarray]]:
    """Our fits, and each peer with its best settings for these kinds of trial."""
    methods = game.fits(labelling)
    seeds = cycle(trials.TUNING_SEEDS)
    tuning = [draw(next(seeds)) for draw in islice(cycle(draws), max(4, len(draws)))]
    for peer in (peer for peer in peers() if peer.labelling == labelling):
        search = partial(best_settings, peer, tuning)
        settings = cached(f"settings of {peer.label}, {title}", options.reuse, search)
        print(f"{title}, {peer.label}: {settings}", flush=True)
        methods[peer.label] = partial(peer.predict, **settings)
    return methods


def race(labelling: Labelling, title: str, draw: Draw, options: Namespace) -> Errors:
    return errors_of(field(labelling, title, [draw], options), map(draw, options.seeds))


def race_by_share(
    labelling: Labelling, title: str, draw: Draw, options: Namespace
) -> dict[float, Errors]:
    draws = {share: partial(draw, share=share) for share in SHARES}
    methods = field(labelling, title, list(draws.values()), options)
    return {share: errors_of(methods, map(own, options.seeds)) for share, own in draws.items()}


def report_curves(panels: dict[str, dict[float, Errors]], x_label: str, path: Path) -> None:
    for title, curves in panels.items():
        print_errors(title, "labelled", {f"{share:.0%}": found for share, found in curves.items()})
    error_curves(panels, x_label, path)


def official(names: list[str], options: Namespace) -> None:
    results = {
        name: race("random", name, partial(trials.official, name), options) for name in names
    }
    sets = list(results.values())
    results["mean"] = {name: np.mean([errors[name] for errors in sets], axis=0) for name in sets[0]}
    print_errors("Official splits, 100 labels, unlabelled rows", "data", results)


def unhelpful(names: list[str], options: Namespace) -> None:
    def errors(name: str, outliers: str) -> dict[float, Errors]:
        draw = partial(trials.unhelpful, name, outliers=outliers)
        return race_by_share("unhelpful", f"{name}, {outliers}", draw, options)

    panels = {
        f'{name}, outliers="{outliers}"': errors(name, outliers)
        for outliers in ("far", "disagree")
        for name in names
    }
    report_curves(panels, "training rows labelled, %", options.images / "game-unhelpful.png")


def lazy(names: list[str], options: Namespace) -> None:
    panels = {
        name: race_by_share("candidates", name, partial(trials.lazy, name), options)
        for name in names
    }
    report_curves(panels, "training rows labelled exactly, %", options.images / "game-lazy.png")


def real_candidates(names: list[str], options: Namespace) -> None:
    results = {
        name: race("candidates", name, partial(trials.partial, name), options) for name in names
    }
    print_errors("Real candidate sets, held-out rows", "data", results)


PARTS = {
    "official": (official, OFFICIAL),
    "unhelpful": (unhelpful, ["COIL2", "BCI"]),
    "lazy": (lazy, ["faces", "digits"]),
    "partial": (real_candidates, PARTIAL),
}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    add_choice(parser, "--sets", dict.fromkeys(name for _, sets in PARTS.values() for name in sets))
    parser.add_argument("--seeds", nargs="+", type=int, default=trials.REPORTED_SEEDS)
    parser.add_argument("--images", type=Path, default=result_path(""), help="the pictures' folder")
    parser.add_argument("--reuse", action="store_true", help="keep the settings of the last run")
    options = parser.parse_args()
    options.images.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", UserWarning)
    for peer in peers():
        if peer.check:
            peer.check()
    for part, sets in map(PARTS.get, options.parts):
        if names := [name for name in sets if name in options.sets]:
            part(names, options)


if __name__ == "__main__":
    main()
