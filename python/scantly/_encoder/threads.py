"""Runs whole batches on each thread, while the caller's thread makes the next and sees Ctrl-C.

A model therefore has no threads of its own, which lets it serve any `n_jobs` and survive a fork.
"""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from numpy.typing import NDArray

from scantly._encoder.texts import Batches

_Batch = TypeVar("_Batch")
_WAITING_A_THREAD = 4


def on_threads(
    encode: Callable[[_Batch], tuple[list[int], NDArray]],
    batches: Iterable[_Batch],
    threads: int,
    stop: Callable[[], None],
) -> Batches:
    """After Ctrl-C or an error, `stop` must end the batches that have already begun."""
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[tuple[list[int], NDArray]]] = deque()
    try:
        for batch in batches:
            waiting.append(pool.submit(encode, batch))
            if len(waiting) > _WAITING_A_THREAD * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        stop()
        pool.shutdown(cancel_futures=True)
