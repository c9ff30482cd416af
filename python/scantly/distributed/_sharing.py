"""The parts of one fit that any worker can do: encoding texts, and the groups of a tag tree."""

import copy
from collections.abc import Sequence
from concurrent.futures import CancelledError
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import tree
from scantly._encoder import Encoder, Identity, TextEncoder, reopen
from scantly._ensemble.fitting import Workers
from scantly._support.ridge import Targets
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tasks import task_of
from scantly.distributed._cluster import Parcel, in_order
from scantly.distributed._partitions import batched

_GROUPS_PER_TASK = 4
_TEXTS_PER_TASK = 500
_MOST_LOSSES = 5


def fit_sharing(client: Any, model: Any, X: Any, y: Any, **arguments: Any) -> Any:
    """`model.fit` in this process, with the same result, while the workers do what they can."""
    workers = Workers(partial(_SharedEncoder, client), partial(_fit_chunks_on, client))
    return task_of(model).fit(model, X, y, workers, **arguments)


def _fit_some(shared: Parcel, tasks: Parcel, settings: dict[str, Any]) -> list[Any]:
    X, targets = shared.contents
    return tree.fit_chunks(X, targets, tasks.contents, Job(1), **settings)


def _fit_chunks_on(
    client: Any, X: Matrix, targets: Targets, tasks: Sequence[Any], job: Job, **settings: Any
) -> list[Any]:
    """`tree.fit_chunks` as tasks.

    The scheduler keeps no copy of scattered rows, and drops the workers' spare ones while tasks
    wait. So one lost worker may take the last copy with it, and then the rows are sent again.
    """
    chunks: list[Any] = []
    n_losses = 0
    while left := batched(tasks[len(chunks) :], _GROUPS_PER_TASK):
        try:
            [shared] = client.scatter([Parcel((X, targets))], broadcast=True, hash=False)
            submit = partial(client.submit, _fit_some, shared, pure=False)
            for future in [submit(Parcel(batch), settings) for batch in left]:
                chunks += future.result()
        except (CancelledError, OSError):
            n_losses += 1
            if n_losses > _MOST_LOSSES:
                raise
    return chunks


class _Copy:
    """An encoder that each worker opens once, and refuses if its weights are others there."""

    def __init__(self, parcel: Parcel, identity: Identity) -> None:
        self._parcel, self._identity = parcel, identity

    @cached_property
    def opened(self) -> TextEncoder:
        return reopen(self._identity, self._parcel.contents)


def _encode(texts: Parcel, encoder: _Copy) -> NDArray:
    return encoder.opened.transform(texts.contents)


class _SharedEncoder:
    def __init__(self, client: Any, own: TextEncoder) -> None:
        self._client, self.own = client, own

    @property
    def identity(self) -> Identity:
        return self.own.identity

    def transform(self, texts: list[str]) -> NDArray:
        if len(texts) <= _TEXTS_PER_TASK:
            return self.own.transform(texts)
        sent = copy.copy(self.own)
        if isinstance(sent, Encoder):
            # Each worker runs a task on each of its threads, so a task takes one.
            sent.set_params(n_jobs=1, verbose=False)
        shared = self._client.submit(_Copy, Parcel(sent), self.identity, pure=False)
        batches = map(Parcel, batched(texts, _TEXTS_PER_TASK))
        vectors = np.empty((len(texts), self.identity.width), np.float32)
        for at, some in enumerate(in_order(self._client, _encode, batches, shared)):
            vectors[at * _TEXTS_PER_TASK :][: len(some)] = some
        return vectors
