"""Lines up true tags with a ranking or a prediction, whatever form each is in."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import rank, tagger
from scantly._labels.tags import Tags, name_array, positions, read_tags
from scantly._support.runtime import Job
from scantly._support.validation import check_count


class UnseenTagWarning(UserWarning):
    """The true tags include some that the model does not know. They count as missed."""


@dataclass(frozen=True)
class Comparison:
    truth: Any
    """CSR, with a column for each of `names`."""
    ranked: NDArray
    """Columns of `truth`, (rows, at most k), best first."""
    names: NDArray

    @property
    def hits(self) -> NDArray:
        return look_up(self.truth, self.ranked)


def look_up(matrix: Any, columns: NDArray) -> NDArray:
    """`matrix[i, columns[i, j]]` for a canonical CSR matrix."""
    return rank.look_up(
        matrix.astype(np.float64, copy=False), columns.astype(np.uint32, copy=False)
    )


def best_first(labels: NDArray, scores: NDArray, k: int | None = None) -> tuple[NDArray, NDArray]:
    """Each row's labels and float32 scores in order of those scores, and only `k` if given."""
    scores = np.ascontiguousarray(scores, np.float32)
    order, scores = tagger.top_k(scores, k or scores.shape[1], Job(1))
    return np.take_along_axis(labels, order, axis=1), scores


def spread(labels: NDArray, scores: NDArray, n_labels: int) -> NDArray:
    """Rows × labels, with each row's scores at its labels and 0 elsewhere."""
    matrix = np.zeros((len(labels), n_labels), scores.dtype)
    np.put_along_axis(matrix, labels, scores, axis=1)
    return matrix


def ndcg(hits: NDArray, sizes: NDArray, k: int) -> NDArray:
    """Each row's, from whether its best `k` labels are true and how many true ones it has."""
    discounts = 1 / np.log2(np.arange(max(1, min(k, max(hits.shape[1], sizes.max(initial=0))))) + 2)
    ideal = np.cumsum(discounts)[sizes.clip(1, len(discounts)) - 1]
    return (hits * discounts[: hits.shape[1]]).sum(axis=1) / ideal


def _is_text(names: NDArray) -> bool:
    return names.dtype.kind in "OU"


def align(truth: Tags, names: NDArray, *, complete: bool) -> tuple[Any, NDArray]:
    """The true tags as columns for `names` and then for any others, and all of those names.

    `complete` says that `names` lists every tag that the model knows.
    """
    if truth.unnamed and complete:
        width = truth.matrix.shape[1]
        if width == len(names):
            return truth.matrix, names
        if not np.array_equal(names, np.arange(len(names))) or width < len(names):
            raise ValueError(f"Y_true has {width} columns, but there are {len(names)} tags.")
    if len(names) and len(truth.names) and _is_text(names) != _is_text(truth.names):
        raise ValueError(
            f"The true tags are like {truth.names.tolist()[0]!r}, but the predicted ones are like "
            f"{names.tolist()[0]!r}. Pass labels= to name the columns of a matrix."
        )
    matrix, others = truth.onto(names)
    if complete and len(others):
        shown = ", ".join(map(repr, others[:3].tolist()))
        warnings.warn(
            f"{len(others)} true tags are unknown to the model (such as {shown}). "
            "They count as missed.",
            UnseenTagWarning,
            stacklevel=4,
        )
    return matrix, np.concatenate([names, others]) if len(others) else names


def compare(Y_true: Any, ranking: Any, k: int, labels: Any) -> Comparison:
    k, truth = check_count("k", k), read_tags(Y_true)
    names = None if labels is None else name_array(labels)
    if isinstance(ranking, tuple) and len(ranking) == 2 and np.ndim(ranking[0]) == 2:
        ranked, names, complete = _from_top_k(np.asarray(ranking[0]), k, names, truth)
    else:
        ranked, names, complete = _from_scores(ranking, k, names, truth)
    if len(ranked) != truth.matrix.shape[0] or not len(ranked):
        raise ValueError(
            f"Y_true has {truth.matrix.shape[0]} rows and the ranking has {len(ranked)}. "
            "They must have the same number, and at least one."
        )
    matrix, names = align(truth, names, complete=complete)
    return Comparison(matrix, ranked, names)


def _from_top_k(
    tags: NDArray, k: int, names: NDArray | None, truth: Tags
) -> tuple[NDArray, NDArray, bool]:
    flat, complete = tags[:, :k].ravel().tolist(), names is not None
    if names is None:
        names = np.sort(name_array(set(flat)))
        if _is_text(names) == _is_text(truth.names):
            names = np.union1d(names, truth.names)
    if tags.shape[1] < min(k, len(names)) and (complete or len(set(flat)) > tags.shape[1]):
        raise ValueError(f"The ranking has {tags.shape[1]} tags a row, fewer than k={k}.")
    ranked = positions(flat, names)
    if (ranked < 0).any():
        raise ValueError(f"The ranking has the tag {flat[ranked.argmin()]!r}, which labels lacks.")
    return ranked.reshape(len(tags), min(k, tags.shape[1])), names, complete


def _from_scores(
    ranking: Any, k: int, names: NDArray | None, truth: Tags
) -> tuple[NDArray, NDArray, bool]:
    if names is None and hasattr(ranking, "columns"):
        names = name_array(ranking.columns)
    try:
        scores = np.require(ranking, np.float64, ["C", "A"])
    except (TypeError, ValueError):
        scores = np.empty(0)
    if scores.ndim != 2 or np.isnan(scores).any():
        raise ValueError(
            "ranking must be a dense matrix of scores without NaN, or the pair that "
            "predict_top_k returns."
        )
    if names is None:
        names = np.arange(scores.shape[1])
        if truth.form == "frame" and len(truth.names) == len(names):
            names = truth.names
    if len(names) != scores.shape[1] or len(set(names.tolist())) < len(names):
        raise ValueError(
            f"The scores have {scores.shape[1]} columns, but labels names "
            f"{len(set(names.tolist()))} distinct tags."
        )
    return rank.top_k(scores, k, Job(1))[0].astype(np.intp), names, True


def compare_sets(Y_true: Any, Y_pred: Any, labels: Any) -> tuple[Any, Any]:
    """True and predicted tags as CSR matrices with the same columns."""
    truth, predicted = read_tags(Y_true), read_tags(Y_pred)
    if truth.matrix.shape[0] != predicted.matrix.shape[0]:
        raise ValueError(
            f"Y_true has {truth.matrix.shape[0]} rows, but Y_pred has {predicted.matrix.shape[0]}."
        )
    names = predicted.names if labels is None else name_array(labels)
    if predicted.unnamed:
        chosen = align(predicted, names, complete=True)[0]
    else:
        chosen, names = align(predicted, names, complete=False)
    matrix, _ = align(truth, names, complete=labels is not None or predicted.unnamed)
    chosen = chosen.copy()
    chosen.resize(matrix.shape)
    return matrix, chosen
