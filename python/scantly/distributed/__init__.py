"""Training and prediction on a Dask cluster. This needs the `dask` extra.

Rows come as a Dask array or DataFrame, or as a list of partitions: batches, or delayed objects or
futures that yield them. X and Y must be partitioned alike. Without a `client`, a function uses the
current one, or else runs its own `LocalCluster` for the length of the call.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from scantly._rmcv import Moments
from scantly._rmcv.linear import fit_from_pass, without_moments
from scantly._support.validation import check_choice, check_count
from scantly._tasks import task_of
from scantly.distributed._cluster import Parcel, connected, import_dask
from scantly.distributed._fitting import fit_classifier, fit_tagger
from scantly.distributed._partitions import aligned, length, partitions, reduced

__all__ = ["fit", "moments", "predict", "predict_top_k"]

_FITS: dict[str, Any] = {"tag": fit_tagger, "classify": fit_classifier}
_METHODS = ("predict", "predict_proba", "decision_function", "predict_set", "novelty")


def _moments_of(X: Any, Y: Any, sample_weight: Any = None) -> Moments:
    return Moments(n_jobs=1).update(X, Y, sample_weight) if length(X) else Moments()


def _total(*parts: Moments) -> Moments:
    return sum(parts[1:], parts[0])


def moments(X: Any, Y: Any, sample_weight: Any = None, *, client: Any = None) -> Moments:
    """Sum each partition's `Moments` where it lies, and add those up in a tree.

    Parameters
    ----------
    X, Y : Dask arrays or DataFrames, or lists of partitions
        Each partition is what `Moments.update` takes, and may have its own tags.
    sample_weight : partitioned like X, optional
    client : distributed.Client, optional
    """
    if Y is None:
        raise ValueError("Y must hold the tags of each partition, but it is None.")
    batches = aligned(X=X, Y=Y, sample_weight=sample_weight)
    sums = [import_dask().delayed(_moments_of)(*batch) for batch in batches]
    [total] = _gathered([reduced(_total, sums)], client)
    total.n_jobs = None
    return total


def fit(
    model: Any,
    X: Any,
    Y: Any = None,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    rejected: Any = None,
    client: Any = None,
) -> Any:
    """Train `model` on the cluster, and return it. The result equals that of `model.fit`.

    The one exception is a `Classifier` with over 50,000 unlabelled rows, which gets a sample of
    those. Its ``transduction_`` is then empty, so use `predict`.

    Parameters
    ----------
    model : Tagger, Classifier, RMCV, MCF or FastTag
        The last three train from `moments`, so the rows never meet. For the first two, the rows
        meet on one worker, which runs the fit and shares out the encoding and a tag tree's groups.
        If a tagger's X is in memory here, this process takes that worker's place.
    X, Y, sample_weight
        As for `moments`. A `Tagger` also takes them whole, as its own `fit` does. With a
        vocabulary, Y may be None.
    groups, rejected : partitioned like X, optional
        For a `Tagger` or a `Classifier`.
    client : distributed.Client, optional
    """
    kind = type(model).__name__
    if hasattr(model, "fit_moments"):
        if rejected is not None:
            raise ValueError(f"rejected is for a Tagger or a Classifier, not for a {kind}.")
        if groups is not None:
            raise ValueError(f"groups is for a Tagger; a {kind} holds out no rows.")
        return fit_from_pass(model, lambda: moments(X, Y, sample_weight, client=client))
    if not hasattr(model, "out_of_fold"):
        raise TypeError(f"model must be an RMCV, MCF, FastTag, Tagger or Classifier, not a {kind}.")
    columns = {"X": X, "Y": Y, "sample_weight": sample_weight, "groups": groups}
    with connected(client) as connection:
        return _FITS[task_of(model).name](connection, model, **columns, rejected=rejected)


def _call(model: Parcel, method: str, X: Any, *arguments: Any) -> Any:
    return getattr(model.contents, method)(X, *arguments) if length(X) else None


def _map(model: Any, method: str, X: Any, *arguments: Any) -> list[Any]:
    check_is_fitted(model)
    if not hasattr(model, method):
        raise TypeError(f"A {type(model).__name__} has no method {method}.")
    # Each worker runs a task on each of its threads, so a task takes one.
    light = without_moments(model).set_params(n_jobs=1)
    delayed = import_dask().delayed
    shared = delayed(Parcel(light), traverse=False)
    return [delayed(_call)(shared, method, part, *arguments) for part in partitions(X, "X")]


def _gathered(results: list[Any], client: Any) -> list[Any]:
    with connected(client) as connection:
        return connection.gather(connection.compute(results))


def predict(
    model: Any, X: Any, *, method: str = "predict", client: Any = None, compute: bool = True
) -> list[Any]:
    """Apply any fitted scantly model to each partition of X.

    Parameters
    ----------
    method : str, default="predict"
        "predict", "predict_proba", "decision_function" or "novelty"; for a `Classifier`, also
        "predict_set".
    compute : bool, default=True
        False returns delayed results, which the workers can write out without sending them here.

    Returns
    -------
    list
        What the method returns for each partition, in order; None for an empty one.
    """
    check_choice("method", method, _METHODS)
    results = _map(model, method, X)
    return _gathered(results, client) if compute else results


def predict_top_k(model: Any, X: Any, k: int = 5, *, client: Any = None) -> tuple[NDArray, NDArray]:
    """`predict_top_k` over all the partitions of X: (labels, scores), each (n_rows, k)."""
    results = _map(model, "predict_top_k", X, check_count("k", k))
    parts = list(filter(None, _gathered(results, client)))
    if not parts:
        raise ValueError("X has no rows in any partition.")
    tags, scores = map(np.concatenate, zip(*parts, strict=True))
    return tags, scores
