"""GAME's accuracy beside its peers.

    python benches/game_paper.py [--parts PART ...] [--sets NAME ...] [--seeds N ...]

"unhelpful" and "lazy" are the experiments in Syed and Taskar's slides, and draw a picture each.
"official" runs the splits of Chapelle, Schölkopf and Zien, and "partial" real candidate sets.
Every figure is a percentage of errors: the mean over the seeds, with its standard error.
"""

import warnings
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from contenders.classes import Labelling, game, peers
from data import trials
from data.classes.official import SETS as OFFICIAL
from data.classes.partial_labels import SETS as PARTIAL
from measure.errors import Errors, errors_of
from options import add_choice, parser_for
from report.files import result_path
from report.pictures import error_curves
from report.tables import print_errors

SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)


def race(labelling: Labelling, draw: Callable[[int], trials.Trial], options: Namespace) -> Errors:
    methods = game.fits(labelling)
    methods |= {peer.label: peer.predict for peer in peers() if peer.labelling == labelling}
    return errors_of(methods, map(draw, options.seeds))


def report_curves(panels: dict[str, dict[float, Errors]], x_label: str, path: Path) -> None:
    for title, curves in panels.items():
        print_errors(title, "labelled", {f"{share:.0%}": found for share, found in curves.items()})
    error_curves(panels, x_label, path)


def official(names: list[str], options: Namespace) -> None:
    results = {name: race("random", partial(trials.official, name), options) for name in names}
    sets = list(results.values())
    results["mean"] = {name: np.mean([errors[name] for errors in sets], axis=0) for name in sets[0]}
    print_errors("Official splits, 100 labels, unlabelled rows", "data", results)


def unhelpful(names: list[str], options: Namespace) -> None:
    def errors(name: str, outliers: str, share: float) -> Errors:
        draw = partial(trials.unhelpful, name, outliers=outliers, share=share)
        return race("unhelpful", draw, options)

    panels = {
        f'{name}, outliers="{outliers}"': {share: errors(name, outliers, share) for share in SHARES}
        for outliers in ("far", "disagree")
        for name in names
    }
    report_curves(panels, "training rows labelled, %", options.images / "game-unhelpful.png")


def lazy(names: list[str], options: Namespace) -> None:
    def errors(name: str, share: float) -> Errors:
        return race("candidates", partial(trials.lazy, name, share=share), options)

    panels = {name: {share: errors(name, share) for share in SHARES} for name in names}
    report_curves(panels, "training rows labelled exactly, %", options.images / "game-lazy.png")


def real_candidates(names: list[str], options: Namespace) -> None:
    results = {name: race("candidates", partial(trials.partial, name), options) for name in names}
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
