"""Pictures of a fitted tagger. They need the `plot` extra.

Each function draws on `ax`, or on a new figure, and returns the axes: save the picture with
``ax.figure.savefig("name.png")``.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from scantly._labels.ranking import compare
from scantly._support.runtime import import_extra
from scantly._support.validation import check_count

__all__ = [
    "implications",
    "quality_by_frequency",
    "quality_by_label",
    "reliability",
    "tuning_curve",
]

_STRONG, _FAINT, _SECOND = "#1f6fb4", "#9aa0a6", "#e08214"
_PAIRED_BARS = [(-0.2, "recall", _STRONG), (0.2, "precision", _SECOND)]
_LONGEST_LABEL = 28
_MOST_BARS = 25


def _axes(ax: Any, height: float = 4.0) -> Any:
    if ax is None:
        pyplot = import_extra("matplotlib.pyplot", "plot")
        ax = pyplot.subplots(figsize=(6.8, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _require_tagger(model: Any, what: str) -> None:
    check_is_fitted(model)
    if not hasattr(model, "predict_proba") or not hasattr(model, "predict_top_k"):
        raise TypeError(f"{what} needs a Tagger, not a {type(model).__name__}.")


def _label(tag: object) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in str(tag))
    # The end of a URI says more than its start.
    cut = "…" + text[-_LONGEST_LABEL:] if "://" in text else text[:_LONGEST_LABEL] + "…"
    return text if len(text) <= _LONGEST_LABEL else cut


def _label_rows(ax: Any, labels: list[str]) -> None:
    ax.set_yticks(range(len(labels)), labels, parse_math=False)
    ax.set_ylim(len(labels) - 0.4, -0.6)


def tuning_curve(model: Any, *, ax: Any = None) -> Any:
    """Each change that a `Tagger` tried, in order, as a step in held-out nDCG@5.

    A step may not start where the last ended: some are judged by folds and some by leave-one-out.
    """
    _require_tagger(model, "tuning_curve")
    trials = model.report_["trials"]
    if not trials:
        raise ValueError("This Tagger had too few rows to try any settings.")
    ax = _axes(ax, 1.3 + 0.27 * len(trials))
    for kept, colour, name in [(True, _STRONG, "kept"), (False, _FAINT, "rejected")]:
        rows = [row for row, trial in enumerate(trials) if trial["kept"] == kept]
        before, after = ([100 * trials[row][end] for row in rows] for end in ("before", "after"))
        ax.hlines(rows, before, after, color=colour)
        ax.plot(after, rows, "o", color=colour, label=name)
    _label_rows(ax, [f"{trial['setting'].replace('_', ' ')}: {trial['to']}" for trial in trials])
    ax.set(xlabel="Held-out nDCG@5 (%)", title="Settings tried")
    ax.legend(frameon=False, loc="lower left")
    return ax


def reliability(model: Any, X: Any, Y: Any, *, k: int = 5, n_bins: int = 10, ax: Any = None) -> Any:
    """How often each row's best `k` tags are true, against the probability that a `Tagger` gave.

    Use rows that the model did not train on. Larger dots hold more tags.
    """
    _require_tagger(model, "reliability")
    n_bins, ranking = check_count("n_bins", n_bins), model.predict_top_k(X, k)
    found = compare(Y, ranking, k, model.classes_)
    chances = model.assess(X, k).chances[:, : ranking[1].shape[1]]
    bins = np.minimum(chances.ravel() * n_bins, n_bins - 1).astype(int)
    sizes, given, true = (
        np.bincount(bins, part) for part in (None, chances.ravel(), found.hits.ravel())
    )
    error, used = np.abs(given - true).sum() / sizes.sum(), sizes > 0
    points = given[used] / sizes[used], true[used] / sizes[used]
    ax = _axes(ax, 4.8)
    ax.plot([0, 1], [0, 1], "--", color=_FAINT, label="perfect")
    ax.plot(*points, color=_STRONG, label=f"model (calibration error {error:.3f})")
    ax.scatter(*points, s=15 + 200 * sizes[used] / sizes.max(), color=_STRONG, zorder=3)
    ax.set(xlabel="Predicted probability", ylabel="Share that are true")
    ax.set_title(f"Reliability of each row's best {ranking[1].shape[1]} tags")
    ax.legend(frameon=False)
    return ax


def quality_by_frequency(model: Any, X: Any, Y: Any, *, k: int = 5, ax: Any = None) -> Any:
    """Precision and recall among each row's best `k`, for tags banded by their training counts.

    Use rows that the model did not train on. Works for every tagger.
    """
    found = compare(Y, model.predict_top_k(X, k), k, model.classes_)
    counts = np.pad(model.tag_counts_, (0, len(found.names) - len(model.classes_)))
    edges = np.concatenate([[0], np.outer(10 ** np.arange(10), [1, 3]).ravel()])
    bands = np.searchsorted(edges, counts, side="right") - 1
    ranked, wanted = bands[found.ranked.ravel()], found.truth.getnnz(axis=0)
    correct, offered, true, n_tags = (
        np.bincount(band, amounts, len(edges))
        for band, amounts in [
            (ranked, found.hits.ravel()),
            (ranked, None),
            (bands, wanted),
            (bands, None),
        ]
    )
    used, ax = np.flatnonzero(true + offered), _axes(ax)
    places = np.arange(len(used))
    for (shift, name, colour), total in zip(_PAIRED_BARS, (true, offered), strict=True):
        shares = correct[used] / np.maximum(total[used], 1)
        ax.bar(places + shift, shares, 0.4, color=colour, label=name)
    spans = [f"{edges[band]:,}+" if band else "0" for band in used]
    ax.set_xticks(
        places, [f"{span}\n({n_tags[band]:,})" for span, band in zip(spans, used, strict=True)]
    )
    ax.set(xlabel="Training rows with the tag (number of such tags)", ylim=(0, 1))
    ax.set_title(f"Quality of the best {found.ranked.shape[1]} tags, by tag frequency")
    ax.legend(frameon=False, ncols=2, loc="upper left")
    return ax


def quality_by_label(
    records: Sequence[Mapping[str, Any]], key: str = "tag", *, ax: Any = None
) -> Any:
    """Precision and recall of the first 25 labels that ``scantly evaluate --json`` lists.

    Each record has its label under `key`, "tag" or "class", and "rows", "precision" and "recall".
    """
    shown = records[:_MOST_BARS]
    ax, places = _axes(ax, 1.3 + 0.3 * max(len(shown), 3)), np.arange(len(shown))
    for shift, name, colour in _PAIRED_BARS:
        ax.barh(places + shift, [record[name] for record in shown], 0.4, color=colour, label=name)
    _label_rows(ax, [f"{_label(record[key])} ({record['rows']:,})" for record in shown])
    ax.set(xlim=(0, 1), title=f"Each {key}, commonest first (rows)")
    ax.figure.legend(frameon=False, ncols=2, loc="outside lower center")
    return ax


def _strengths(model: Any) -> tuple[NDArray, NDArray, NDArray, NDArray, str]:
    """For pairs of tags: the known one, the implied one, the strength, how to rank it, its name."""
    check_is_fitted(model)
    if hasattr(model, "enrichment_"):
        pairs = sp.coo_matrix(model.enrichment_.T)
        return pairs.row, pairs.col, pairs.data, pairs.data, "Enrichment weight"
    _require_tagger(model, "implications")
    pairs, counts = model.cooccurrence_.tocoo(), model.tag_counts_
    # Ranked by a cautious estimate of the rise over the usual rate, so that neither pairs seen
    # once nor tags that every row has crowd the list.
    rise = pairs.data / (counts[pairs.row] + 5) - counts[pairs.col] / model.n_samples_seen_
    name = "Share of rows with the first tag that have the second"
    return pairs.row, pairs.col, pairs.data / counts[pairs.row], rise, name


def implications(model: Any, *, limit: int = 15, ax: Any = None) -> Any:
    """The `limit` pairs in which one tag most implies another, for any tagger but `MCF`."""
    known, implied, strengths, keys, name = _strengths(model)
    pairs = np.flatnonzero((known != implied) & (keys > 0))
    best = pairs[np.argsort(-keys[pairs], kind="stable")[: check_count("limit", limit)]]
    best = best[np.argsort(-strengths[best], kind="stable")]
    ax, tags = _axes(ax, 1.3 + 0.27 * max(len(best), 3)), model.classes_
    ax.barh(range(len(best)), strengths[best], color=_STRONG)
    _label_rows(
        ax, [f"{_label(tags[known[pair]])} → {_label(tags[implied[pair]])}" for pair in best]
    )
    ax.set_title("Which tags imply which" if len(best) else "No tag implies another")
    ax.set_xlabel(name, loc="right")
    return ax
