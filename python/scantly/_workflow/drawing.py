"""The pictures of an evaluation, as files."""

import warnings
from functools import partial
from pathlib import Path

from scantly import plot
from scantly._support.runtime import import_extra
from scantly._workflow.evaluating import Evaluation
from scantly._workflow.trained import Trained
from scantly.metrics import UnseenTagWarning


def prepare(folder: Path) -> None:
    """Fail before the work if there will be nothing to draw with, or nowhere to draw."""
    import_extra("matplotlib", "plot").use("agg")
    folder.mkdir(parents=True, exist_ok=True)


def draw(folder: Path, model: Trained, result: Evaluation) -> list[str]:
    """Draw every picture that suits the model, and return the files' names."""
    from matplotlib import pyplot

    estimator = model.estimator
    pictures = {f"each-{model.noun}.png": partial(plot.quality_by_label, result.each, model.noun)}
    if hasattr(estimator, "tag_counts_"):
        known = estimator, model.features(result.rows), result.truth
        pictures["quality-by-frequency.png"] = partial(plot.quality_by_frequency, *known)
        if hasattr(estimator, "missing_tags"):
            pictures["reliability.png"] = partial(plot.reliability, *known)
            pictures["implications.png"] = partial(plot.implications, estimator)
            if estimator.report_["trials"]:
                pictures["tuning.png"] = partial(plot.tuning_curve, estimator)
    for name, picture in pictures.items():
        with warnings.catch_warnings(action="ignore", category=UnseenTagWarning):
            figure = picture().figure
        figure.savefig(folder / name, dpi=150)
        pyplot.close(figure)
    return list(pictures)
