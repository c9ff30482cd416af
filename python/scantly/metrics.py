"""Measures of tagging quality, and scorers for scikit-learn's model selection.

The measures share these arguments:

Y_true
    A 0/1 matrix, or one collection of tags a row.
ranking
    A (rows, tags) matrix of scores, or the pair that `predict_top_k` returns.
k
    How many of each row's best tags count. It is clipped to the number of tags.
labels
    The tag that each column of a matrix stands for, usually `model.classes_`. A true tag that is
    not among them counts as missed and raises an `UnseenTagWarning`.
sample_weight
    How much each row counts. A weight of 2 equals a repeated row.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils.metadata_routing import MetadataRequest

from scantly._labels.ranking import Comparison, UnseenTagWarning, compare, compare_sets, ndcg
from scantly._support.validation import check_choice, check_count, check_number, check_weights

__all__ = [
    "TagPRF",
    "UnseenTagWarning",
    "inverse_propensity",
    "macro_f1",
    "micro_f1",
    "ndcg_at_k",
    "precision_at_k",
    "psp_at_k",
    "recall_at_k",
    "scorer",
    "tag_prf_at_k",
]


class TagPRF(NamedTuple):
    """Precision and recall averaged over tags, and the harmonic mean of those two averages."""

    precision: float
    recall: float
    f1: float


def _ratio(top: Any, bottom: Any) -> Any:
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=np.asarray(bottom) > 0)


def _mean_over_tagged(found: NDArray, possible: NDArray, sample_weight: Any) -> float:
    weights = check_weights(sample_weight, len(found)) * (possible > 0)
    return float(_ratio(weights @ _ratio(found, possible), weights.sum()))


def precision_at_k(
    Y_true: Any, ranking: Any, k: int = 5, labels: Any = None, *, sample_weight: Any = None
) -> float:
    """The share of each row's best k tags that are true, averaged over all rows."""
    hits = compare(Y_true, ranking, k, labels).hits
    return _mean_over_tagged(hits.sum(axis=1), np.full(len(hits), hits.shape[1]), sample_weight)


def recall_at_k(
    Y_true: Any, ranking: Any, k: int = 5, labels: Any = None, *, sample_weight: Any = None
) -> float:
    """The share of each row's true tags among its best k, averaged over rows that have a tag."""
    found = compare(Y_true, ranking, k, labels)
    return _mean_over_tagged(found.hits.sum(axis=1), found.truth.getnnz(axis=1), sample_weight)


def ndcg_at_k(
    Y_true: Any, ranking: Any, k: int = 5, labels: Any = None, *, sample_weight: Any = None
) -> float:
    """Normalised discounted cumulative gain, averaged over rows that have a tag."""
    found = compare(Y_true, ranking, k, labels)
    sizes = found.truth.getnnz(axis=1)
    return _mean_over_tagged(ndcg(found.hits, sizes, k), sizes > 0, sample_weight)


def inverse_propensity(train_counts: Any, n_train: int, a: float = 0.55, b: float = 1.5) -> NDArray:
    """How much each tag counts in PSP@k (Jain, Prabhu and Varma 2016): the rarer, the more.

    Parameters
    ----------
    train_counts : array-like of shape (n_tags,)
        The number of training rows that have each tag.
    n_train : int
        The number of training rows.
    a, b : float
        The constants of the propensity model.
    """
    a, b = check_number("a", a, at_least=0), check_number("b", b, above=0)
    counts = np.asarray(train_counts, dtype=np.float64)
    if not (counts >= 0).all():
        raise ValueError("train_counts must hold counts, none negative or NaN.")
    size = max(np.log(check_count("n_train", n_train)) - 1, 0)
    return 1 + size * ((b + 1) / (counts + b)) ** a


def psp_at_k(
    Y_true: Any,
    ranking: Any,
    k: int = 5,
    labels: Any = None,
    *,
    train_counts: Any,
    n_train: int,
    a: float = 0.55,
    b: float = 1.5,
    sample_weight: Any = None,
) -> float:
    """Propensity-scored precision, as a share of the best that any ranking could reach.

    Parameters
    ----------
    train_counts : mapping from tag to count, or array-like with one count for each of `labels`
        How many training rows have each tag. A fitted tagger has this as `tag_counts_`.
    n_train : int
        The number of training rows.
    a, b : float
        As in `inverse_propensity`.
    """
    found = compare(Y_true, ranking, k, labels)
    gains = inverse_propensity(_counts_of(found, train_counts, labels), n_train, a, b)
    truth = sp.csr_matrix(found.truth.multiply(gains))
    rows = np.repeat(np.arange(truth.shape[0]), truth.getnnz(axis=1))
    descending = truth.data[np.lexsort((-truth.data, rows))]
    weights = check_weights(sample_weight, truth.shape[0])
    ideal = (weights[rows] * descending)[np.arange(truth.nnz) - truth.indptr[rows] < k].sum()
    return float(_ratio(weights @ (found.hits * gains[found.ranked]).sum(axis=1), ideal))


def _counts_of(found: Comparison, train_counts: Any, labels: Any) -> NDArray:
    if not isinstance(train_counts, Mapping):
        counts = np.asarray(train_counts, dtype=np.float64).ravel()
        if labels is None and found.names.dtype.kind in "OU":
            raise ValueError("Pass labels= to say which tag each of train_counts belongs to.")
        known = found.ranked.max(initial=0) + 1 if labels is None else len(labels)
        if len(counts) < known or (labels is not None and len(counts) > known):
            raise ValueError(f"train_counts has {len(counts)} counts, but there are {known} tags.")
        names = range(len(counts)) if labels is None else list(labels)
        train_counts = dict(zip(names, counts, strict=True))
    return np.array([train_counts.get(name, 0) for name in found.names.tolist()])


def tag_prf_at_k(
    Y_true: Any, ranking: Any, k: int = 5, labels: Any = None, *, sample_weight: Any = None
) -> TagPRF:
    """The RMCV paper's measure: every row gets its best k tags, and each tag is scored alone.

    An undefined precision or recall counts as 0. This F1 rewards padding unsure places with common
    tags, so prefer `ndcg_at_k` or `psp_at_k` for choosing a model.
    """
    found = compare(Y_true, ranking, k, labels)
    ranked = found.ranked.ravel()
    width = len(found.names)
    weights = check_weights(sample_weight, len(found.ranked))
    each = np.repeat(weights, found.ranked.shape[1])
    correct = np.bincount(ranked, each * found.hits.ravel(), width)
    precision = _ratio(correct, np.bincount(ranked, each, width)).mean()
    recall = _ratio(correct, _tag_totals(found.truth, weights)).mean()
    f1 = _ratio(2 * precision * recall, precision + recall)
    return TagPRF(float(precision), float(recall), float(f1))


def _tag_totals(tags: Any, weights: NDArray) -> NDArray:
    return tags.astype(bool).T @ weights


def _f1_terms(Y_true: Any, Y_pred: Any, labels: Any, sample_weight: Any) -> tuple[NDArray, NDArray]:
    truth, chosen = compare_sets(Y_true, Y_pred, labels)
    weights = check_weights(sample_weight, truth.shape[0])
    total = _tag_totals(truth, weights) + _tag_totals(chosen, weights)
    return 2 * _tag_totals(truth.multiply(chosen), weights), total


def micro_f1(Y_true: Any, Y_pred: Any, labels: Any = None, *, sample_weight: Any = None) -> float:
    """F1 over all (row, tag) pairs. `Y_pred` is what `predict` returns."""
    doubled, total = _f1_terms(Y_true, Y_pred, labels, sample_weight)
    return float(_ratio(doubled.sum(), total.sum()))


def macro_f1(Y_true: Any, Y_pred: Any, labels: Any = None, *, sample_weight: Any = None) -> float:
    """The mean of each tag's F1, 0 where it is undefined. `Y_pred` is what `predict` returns."""
    scores = _ratio(*_f1_terms(Y_true, Y_pred, labels, sample_weight))
    return float(_ratio(scores.sum(), len(scores)))


_RANKED: dict[str, Callable[..., Any]] = {
    "precision": precision_at_k,
    "recall": recall_at_k,
    "ndcg": ndcg_at_k,
    "psp": psp_at_k,
    "tag_f1": tag_prf_at_k,
}
_DECIDED = {"micro_f1": micro_f1, "macro_f1": macro_f1}


@dataclass(frozen=True)
class _Scorer:
    name: str
    k: int
    weights_request: bool | str | None = True

    def set_score_request(self, *, sample_weight: bool | str | None) -> "_Scorer":
        """Under metadata routing: whether to take the weights, or the name that they go by."""
        object.__setattr__(self, "weights_request", sample_weight)
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self.weights_request)
        return request

    def _accept_sample_weight(self) -> bool:
        """A search with several scorers asks this of each."""
        return True

    def __call__(self, estimator: Any, X: Any, Y: Any, sample_weight: Any = None) -> float:
        while hasattr(estimator, "steps") or hasattr(estimator, "best_estimator_"):
            if hasattr(estimator, "steps"):
                X = estimator[:-1].transform(X) if len(estimator) > 1 else X
                estimator = estimator[-1]
            else:
                estimator = estimator.best_estimator_
        labels = estimator.classes_
        if self.name in _DECIDED:
            return _DECIDED[self.name](Y, estimator.predict(X), labels, sample_weight=sample_weight)
        counts = {}
        if self.name == "psp":
            counts = {"train_counts": estimator.tag_counts_, "n_train": estimator.n_samples_seen_}
        ranking = estimator.predict_top_k(X, self.k)
        value = _RANKED[self.name](
            Y, ranking, self.k, labels, sample_weight=sample_weight, **counts
        )
        return float(value.f1 if self.name == "tag_f1" else value)


def scorer(name: str = "ndcg", k: int = 5) -> Callable[..., float]:
    """A `scoring=` for `GridSearchCV` and `cross_validate`, for a tagger or a pipeline with one.

    It weighs the test rows by any `sample_weight` that scikit-learn passes it.

    Parameters
    ----------
    name : {"ndcg", "precision", "recall", "psp", "tag_f1", "micro_f1", "macro_f1"}
    k : int, default=5
        Unused by micro- and macro-F1, which judge `predict`.
    """
    check_choice("name", name, [*_RANKED, *_DECIDED])
    return _Scorer(name, check_count("k", k))
