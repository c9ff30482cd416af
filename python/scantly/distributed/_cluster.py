"""Connects to a cluster, and carries work to it and results and warnings back."""

import pickle
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from scantly._support.runtime import import_extra

# Python has one list of warnings for all threads, so a worker's short tasks take turns with it.
_TURNS = threading.Lock()


def import_distributed() -> Any:
    return import_extra("distributed", "dask")


def import_dask() -> Any:
    import_distributed()
    return import_extra("dask", "dask")


class Parcel:
    """Travels as one pickle. Dask would send its arrays apart, and they may arrive unaligned."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents

    def __getstate__(self) -> bytes:
        return bytes(import_extra("cloudpickle", "dask").dumps(self.contents))

    def __setstate__(self, state: bytes) -> None:
        self.contents = pickle.loads(state)


@contextmanager
def connected(client: Any) -> Iterator[Any]:
    distributed = import_distributed()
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


def worker_threads() -> int:
    return int(import_distributed().get_worker().state.nthreads)


def in_order(client: Any, function: Callable[..., Any], items: Iterable[Any], *shared: Any) -> Any:
    """Each item's result. Few are under way at once, so that neither they nor the items pile up."""
    most = 2 * max(1, sum(client.nthreads().values()))
    waiting: deque[Any] = deque()
    for item in items:
        waiting.append(client.submit(function, item, *shared, pure=False))
        if len(waiting) > most:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


class Heard(NamedTuple):
    """A result, and the warnings on the way to it, which would end in a worker's log."""

    result: Any
    warnings: list[tuple[str, type[Warning]]]

    @classmethod
    def of(cls, work: Callable[..., Any], *arguments: Any) -> "Heard":
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            result = work(*arguments)
        ours = (each for each in caught if issubclass(each.category, UserWarning))
        return cls(result, list(dict.fromkeys((str(w.message), w.category) for w in ours)))

    @classmethod
    def in_turn(cls, work: Callable[..., Any], *arguments: Any) -> "Heard":
        """For work of which a worker may have several at once. It must wait for no other task."""
        with _TURNS:
            return cls.of(work, *arguments)

    def told(self) -> Any:
        """The result, once the warnings have been raised here."""
        for message, category in self.warnings:
            warnings.warn(message, category, stacklevel=5)
        return self.result
