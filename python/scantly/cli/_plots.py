"""The pictures of `scantly evaluate --plots`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from scantly import io, plot
from scantly._support.runtime import import_extra
from scantly.cli._records import Record
from scantly.cli._terminal import say
from scantly.cli._trained import Trained
from scantly.io._dataset import join

_MOST_BARS = 25


def prepare(folder: Path) -> None:
    """Fail before the work if there will be nothing to draw with, or nowhere to draw."""
    import_extra("matplotlib", "plot").use("agg")
    folder.mkdir(parents=True, exist_ok=True)


def draw(folder: Path, model: Trained, data: io.Dataset, each: list[Record]) -> None:
    from matplotlib import pyplot

    estimator = model.estimator
    pictures: dict[str, Callable[[], Any]] = {f"each-{model.noun}": partial(_bars, model, each)}
    if not model.classifies:
        truth = model.truth(data)
        rows = [row for row, tags in enumerate(truth) if tags]
        known = (estimator, model.features(join([data], rows)), [truth[row] for row in rows])
        pictures["quality-by-frequency"] = partial(plot.quality_by_frequency, *known)
        if hasattr(estimator, "missing_tags"):
            pictures["reliability"] = partial(plot.reliability, *known)
            pictures["implications"] = partial(plot.implications, estimator)
            if estimator.report_["trials"]:
                pictures["tuning"] = partial(plot.tuning_curve, estimator)
    for name, picture in pictures.items():
        figure = picture().figure
        figure.savefig(folder / f"{name}.png", dpi=150)
        pyplot.close(figure)
    say(f"Drew {', '.join(f'{name}.png' for name in pictures)} in {folder}.")


def _bars(model: Trained, each: list[Record]) -> Any:
    shown = each[:_MOST_BARS]
    ax = plot._axes(None, 1.3 + 0.3 * max(len(shown), 3))
    for shift, name, colour in [(-0.2, "recall", plot._STRONG), (0.2, "precision", plot._SECOND)]:
        places = [place + shift for place in range(len(shown))]
        ax.barh(places, [record[name] for record in shown], 0.4, color=colour, label=name)
    plot._label_rows(ax, [f"{plot._label(r[model.noun])} ({r['rows']:,})" for r in shown])
    ax.set(xlim=(0, 1), title=f"Each {model.noun}, commonest first (rows)")
    ax.figure.legend(frameon=False, ncols=2, loc="outside lower center")
    return ax
