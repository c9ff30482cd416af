"""The manual's pictures."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from measure.errors import Errors, standard_error


def save(figure: Figure, path: Path, dpi: int) -> None:
    figure.savefig(path, dpi=dpi)
    print(f"\nDrew {path}")


def error_curves(panels: Mapping[str, Mapping[float, Errors]], x_label: str, path: Path) -> None:
    """A panel for each set, with each method's error against the share labelled."""
    n_rows = (len(panels) + 1) // 2
    figure = Figure(figsize=(9, 0.6 + 2.9 * n_rows), layout="constrained")
    grid = figure.subplots(n_rows, 2, sharex=True)
    for axes, (title, curves) in zip(grid.flat, panels.items(), strict=False):
        for name, marker in zip(next(iter(curves.values())), "osD^vxP*", strict=False):
            runs = [errors[name] for errors in curves.values()]
            style = {"marker": marker, "linestyle": "-" if "GAME" in name else "--", "label": name}
            means, bars = [run.mean() for run in runs], [standard_error(run) for run in runs]
            axes.errorbar(100 * np.array([*curves]), means, bars, capsize=2, markersize=4, **style)
        axes.set(title=title, ylabel="error on held-out rows, %")
        axes.grid(alpha=0.3)
    for axes in grid.flat[-2:]:
        axes.set_xlabel(x_label)
    figure.legend(*grid.flat[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    save(figure, path, dpi=85)


def f1_curves(
    curves: Mapping[str, Sequence[float]],
    places: Sequence[float],
    title: str,
    x_label: str,
    path: Path,
) -> None:
    """A method with a single value is drawn as a level line."""
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for method, values in curves.items():
        style = "--" if len(values) == 1 else "o-"
        axes.plot(places, np.broadcast_to(values, len(places)), style, label=method)
    axes.set(title=title, xlabel=x_label, ylabel="F1 on the test rows", xticks=places)
    figure.legend(frameon=False, loc="outside right center")
    save(figure, path, dpi=90)


def quality_against_time(
    panels: Mapping[str, Mapping[str, tuple[float, float]]], ours: Collection[str], path: Path
) -> None:
    """A panel for each set, with a point (seconds, nDCG@5) for each contender."""
    figure = Figure(figsize=(11, 3.9), layout="constrained")
    grid = figure.subplots(1, len(panels))
    styles: dict[str, tuple[str, str]] = {}
    for axes, (title, points) in zip(grid, panels.items(), strict=True):
        for label, point in points.items():
            if label in ours:
                axes.plot(*point, "o", color="#1f6fb4", markersize=9)
                axes.annotate(label, point, (-4, 7), textcoords="offset points", weight="bold")
            else:
                legend = None if label in styles else label
                marker, colour = styles.setdefault(
                    label, ("sD^vPX<>*h"[len(styles)], f"C{len(styles) + 1}")
                )
                axes.plot(*point, marker, color=colour, label=legend)
        axes.set(title=title, xscale="log", xlabel="Seconds to fit, on two threads")
        axes.tick_params(which="minor", labelbottom=False)
        axes.set_xlim(0.05, 200)
        axes.margins(y=0.15)
    grid[0].set_ylabel("nDCG@5")
    figure.legend(frameon=False, loc="outside lower center", ncols=5)
    save(figure, path, dpi=90)


def answer_curves(panels: Mapping[str, Mapping[str, Mapping[int, np.ndarray]]], path: Path) -> None:
    """A panel for each set, with each way's mean and range against the number of answers."""
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    grid = figure.subplots(1, len(panels), squeeze=False)[0]
    for axes, (title, curves) in zip(grid, panels.items(), strict=True):
        for (way, scores), style in zip(curves.items(), ("o-", "s--", "^:"), strict=False):
            counts, runs = list(scores), np.array([*scores.values()])
            axes.plot(counts, runs.mean(axis=1), style, markersize=4, label=way)
            axes.fill_between(counts, runs.min(axis=1), runs.max(axis=1), alpha=0.2)
        axes.set(title=title, xlabel="answers")
        axes.grid(alpha=0.3)
    grid[0].legend(frameon=False)
    save(figure, path, dpi=85)
