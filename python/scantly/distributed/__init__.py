"""Training and prediction on a Dask cluster. This needs the `dask` extra.

Rows come as a Dask array or DataFrame, or as a list of partitions: batches, or delayed objects or
futures that yield them. X and Y must be partitioned alike. Without a `client`, a function uses the
current one, or else runs its own `LocalCluster` for the length of the call.
"""

import copy
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from scantly._core import tree
from scantly._rmcv import Moments
from scantly._rmcv.linear import LinearTagger
from scantly._support.ridge import Targets
from scantly._support.runtime import Job, import_extra
from scantly._support.validation import Matrix, check_choice, check_count
from scantly._tagger import Tagger
from scantly.distributed._partitions import aligned, gathered, import_dask, is_empty, partitions

__all__ = ["fit", "moments", "predict", "predict_top_k"]

# Sums are large, so a task adds few of them, and a worker holds few at once.
_FAN_IN = 4
_GROUPS_PER_TASK = 4


class _Parcel:
    """Travels as one pickle. Dask would send its arrays apart, and they may arrive unaligned."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents

    def __getstate__(self) -> bytes:
        return pickle.dumps(self.contents)

    def __setstate__(self, state: bytes) -> None:
        self.contents = pickle.loads(state)


@contextmanager
def _connected(client: Any) -> Iterator[Any]:
    distributed = import_extra("distributed", "dask")
    if client is None:
        try:
            client = distributed.default_client()
        except ValueError:
            cluster = distributed.LocalCluster(
                host="127.0.0.1", threads_per_worker=1, dashboard_address="127.0.0.1:0"
            )
            with cluster, distributed.Client(cluster, set_as_default=False) as own:
                yield own
            return
    yield client


def _batched(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _moments_of(X: Any, Y: Any, sample_weight: Any = None) -> Moments:
    return Moments() if is_empty(X) else Moments(n_jobs=1).update(X, Y, sample_weight)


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
    delayed = import_dask().delayed
    sums = [
        delayed(_moments_of)(*batch) for batch in aligned(X=X, Y=Y, sample_weight=sample_weight)
    ]
    while len(sums) > 1:
        sums = [delayed(_total)(*batch) for batch in _batched(sums, _FAN_IN)]
    with _connected(client) as connection:
        total = connection.compute(sums[0]).result()
    total.n_jobs = None
    return total


def _fit_some(shared: _Parcel, tasks: _Parcel, settings: dict[str, Any]) -> list[Any]:
    X, targets = shared.contents
    return tree.fit_chunks(X, targets, tasks.contents, Job(1), **settings)


def _fit_chunks_on(
    client: Any, X: Matrix, targets: Targets, tasks: Sequence[Any], job: Job, **settings: Any
) -> list[Any]:
    """`tree.fit_chunks` as tasks. Every worker gets a copy of X, so any but one may be lost."""
    [shared] = client.scatter([_Parcel((X, targets))], broadcast=True, hash=False)
    batches = [_Parcel(batch) for batch in _batched(tasks, _GROUPS_PER_TASK)]
    futures = [client.submit(_fit_some, shared, batch, settings, pure=False) for batch in batches]
    return [chunk for part in client.gather(futures) for chunk in part]


def fit(
    model: Any, X: Any, Y: Any, sample_weight: Any = None, *, groups: Any = None, client: Any = None
) -> Any:
    """Train `model` on the cluster, and return it. The result equals that of `model.fit`.

    Parameters
    ----------
    model : RMCV, MCF, FastTag or Tagger
        The first three are for tall data: they train from `moments`, so the rows never meet.
        A `Tagger` is for wide data with many tags: its rows are in memory here, and the groups of
        its tag tree become tasks. A `Tagger` that builds no tree trains here.
    X, Y, sample_weight
        As for `moments`. A `Tagger` also takes them whole, as its own `fit` does.
    groups : array-like, optional
        For a `Tagger` only.
    client : distributed.Client, optional
    """
    if isinstance(model, LinearTagger):
        if groups is not None:
            raise ValueError(f"groups is for a Tagger; a {type(model).__name__} holds out no rows.")
        # Refuse bad arguments before the long pass over the rows.
        model._settings()
        model._check_streamable()
        return model.fit_moments(moments(X, Y, sample_weight, client=client))
    if not isinstance(model, Tagger):
        raise TypeError(
            f"model must be an RMCV, MCF, FastTag or Tagger, not a {type(model).__name__}."
        )
    with _connected(client) as connection:
        rows = gathered(connection, X=X, Y=Y, sample_weight=sample_weight, groups=groups)
        X, Y, sample_weight, groups = rows.values()
        return model._fit(X, Y, sample_weight, groups, partial(_fit_chunks_on, connection))


def _call(model: _Parcel, method: str, X: Any, *arguments: Any) -> Any:
    return None if is_empty(X) else getattr(model.contents, method)(X, *arguments)


def _map(model: Any, method: str, X: Any, client: Any, *arguments: Any) -> list[Any]:
    check_is_fitted(model)
    if not hasattr(model, method):
        raise TypeError(f"A {type(model).__name__} has no method {method}.")
    # Each worker runs a task on each of its threads, so a task takes one.
    light = copy.copy(model).set_params(n_jobs=1)
    if isinstance(light, LinearTagger):
        light._moments_ = None
    delayed = import_dask().delayed
    shared = delayed(_Parcel(light), traverse=False)
    results = [delayed(_call)(shared, method, part, *arguments) for part in partitions(X, "X")]
    with _connected(client) as connection:
        return connection.gather(connection.compute(results))


def predict(model: Any, X: Any, *, method: str = "predict", client: Any = None) -> list[Any]:
    """Apply any fitted scantly model to each partition of X.

    Parameters
    ----------
    method : {"predict", "predict_proba", "decision_function"}, default="predict"

    Returns
    -------
    list
        What the method returns for each partition, in order; None for an empty one.
    """
    check_choice("method", method, ("predict", "predict_proba", "decision_function"))
    return _map(model, method, X, client)


def predict_top_k(model: Any, X: Any, k: int = 5, *, client: Any = None) -> tuple[NDArray, NDArray]:
    """A tagger's `predict_top_k` over all the partitions of X: (tags, scores), each (n_rows, k)."""
    parts = [part for part in _map(model, "predict_top_k", X, client, check_count("k", k)) if part]
    if not parts:
        raise ValueError("X has no rows in any partition.")
    tags, scores = map(np.concatenate, zip(*parts, strict=True))
    return tags, scores
