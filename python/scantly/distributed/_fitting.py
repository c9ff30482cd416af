"""Fits a `Tagger` or a `Classifier` on a worker, so that the client holds only the model."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from scantly._labels.classes import read_labels
from scantly._labels.tags import read_tags
from scantly._support.validation import draw_seed
from scantly.distributed import _partitions
from scantly.distributed._cluster import (
    Heard,
    Parcel,
    import_dask,
    import_distributed,
    worker_threads,
)
from scantly.distributed._sample import Sample
from scantly.distributed._sharing import fit_sharing


def fit_in_task(model: Any, X: Any, y: Any, **arguments: Any) -> Any:
    """Fit a copy, since a task's inputs must stay as they are."""
    fitted = copy.copy(model).set_params(n_jobs=model.n_jobs or worker_threads(), verbose=False)
    with import_distributed().worker_client() as client:
        return fit_sharing(client, fitted, X, y, **arguments).set_params(n_jobs=model.n_jobs)


def fit_tagger(client: Any, model: Any, **columns: Any) -> Any:
    split = _partitions.in_parts(columns)
    lazy = _partitions.lazy_columns(columns, split)
    own = {name: rows for name, rows in columns.items() if name not in lazy}
    if "X" in own:
        computed = client.compute(import_dask().delayed(lazy)).result() if lazy else {}
        return fit_sharing(client, model, **_as_arguments(_partitions.whole(own | computed, split)))
    task = import_dask().delayed(_tagger_task)(Parcel((_portable(model), split, own)), lazy)
    return _adopt(model, client.compute(task).result())


def _as_arguments(columns: dict[str, Any]) -> dict[str, Any]:
    return {"y": columns.get("Y")} | {name: rows for name, rows in columns.items() if name != "Y"}


def _fit_here(model: Any, columns: dict[str, Any]) -> Heard:
    return Heard.of(lambda: fit_in_task(model, **_as_arguments(columns)))


def _tagger_task(parcel: Parcel, fetched: dict[str, Any]) -> Parcel:
    model, split, own = parcel.contents
    return Parcel(_fit_here(model, _partitions.whole(own | fetched, split)))


def fit_classifier(client: Any, model: Any, **columns: Any) -> Any:
    # The fit draws its own seed, and must get the same one as it would in memory.
    delayed = import_dask().delayed
    seed = draw_seed(copy.deepcopy(model.random_state))
    names = [name for name, rows in columns.items() if rows is not None]
    samples = [
        delayed(_sample_of)(dict(zip(names, parts, strict=True)), model.unlabeled, [seed, at])
        for at, parts in enumerate(_partitions.aligned(**columns))
    ]
    whole = _partitions.reduced(Sample.merged, samples)
    task = delayed(_classifier_task)(Parcel(_portable(model)), whole)
    return _adopt(model, client.compute(task).result())


def _sample_of(columns: dict[str, Any], unlabeled: Any, seed: list[int]) -> Sample:
    sizes = {name: _partitions.length(part) for name, part in columns.items()}
    _partitions.require_alike(sizes, f"partition {seed[1]} has these numbers of rows:")
    needed = np.zeros(sizes["X"], bool)
    if "Y" in columns and len(needed):
        needed = read_labels(columns["Y"], len(needed), unlabeled).labelled
    if "rejected" in columns and len(needed):
        needed = needed | (read_tags(columns["rejected"]).matrix.getnnz(axis=1) > 0)
    return Sample.of(columns, needed, seed)


def _classifier_task(parcel: Parcel, sample: Sample) -> Parcel:
    if not isinstance(parcel.contents.cv, int | None) and len(sample.keys) < sample.n_rows:
        raise ValueError(
            "With so many unlabelled rows, only a sample of them is used, so cv must be a number "
            "of folds. To hold rows out together, pass groups."
        )
    heard = _fit_here(parcel.contents, sample.columns)
    sample.renumber(heard.result)
    return Parcel(heard)


def _portable(model: Any) -> Any:
    """A generator of folds cannot be pickled."""
    if isinstance(model.cv, Iterator):
        return copy.copy(model).set_params(cv=list(model.cv))
    return model


def _adopt(model: Any, fitted: Parcel) -> Any:
    """The caller's own model, with its own arguments, takes the state that a worker fitted."""
    state = vars(fitted.contents.told()) | model.get_params(deep=False)
    vars(model).clear()
    vars(model).update(state)
    return model
