"""Threads, progress bars and optional dependencies."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from numbers import Integral
from threading import Event
from types import ModuleType
from typing import NamedTuple, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Job(NamedTuple):
    """How a kernel should run: its threads, and a callback for the share of its work done."""

    threads: int
    progress: Callable[[float], None] | None = None

    def part(self, start: float, stop: float) -> "Job":
        """The job for the step that takes the bar from `start` to `stop`."""
        report = self.progress
        if report is None:
            return self
        report(start)
        return Job(self.threads, lambda share: report(start + share * (stop - start)))


@cache
def _usable_cores() -> int:
    import joblib

    return int(joblib.cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """None means every usable core, capped by OMP_NUM_THREADS; -2 means all but one."""
    if n_jobs is None:
        cap = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
        return min(_usable_cores(), int(cap)) if cap.isdecimal() and int(cap) else _usable_cores()
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}.")
    return min(int(n_jobs), 1024) if n_jobs > 0 else max(1, _usable_cores() + 1 + int(n_jobs))


@contextmanager
def running(n_jobs: int | None, verbose: bool | int, description: str) -> Iterator[Job]:
    """Yield the `Job` of a fit, with a progress bar on standard error if `verbose`."""
    threads = thread_count(n_jobs)
    if not verbose:
        yield Job(threads)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=1.0)

        def advance(share: float) -> None:
            bar.update(task, completed=max(share, bar.tasks[0].completed))

        yield Job(threads, advance)
        advance(1.0)


def side_by_side(
    work: Callable[[_Item, Job], _Result], items: Sequence[_Item], job: Job, at_once: int = 0
) -> list[_Result]:
    """Run `at_once` items at a time, or else one on each thread and those left over on all."""
    left_over = 0 if at_once else len(items) % job.threads
    at_once = min(at_once or job.threads, job.threads)
    whole = len(items) - left_over if at_once > 1 else 0
    shares, stopped = [0.0] * len(items), Event()

    def run(at: int) -> _Result:
        def watch(share: float) -> None:
            # Only the main thread sees Ctrl-C, so it passes the news to the others' kernels.
            if stopped.is_set():
                raise KeyboardInterrupt
            shares[at] = share
            if job.progress:
                job.progress(sum(shares) / len(shares))

        return work(items[at], Job(job.threads // at_once if at < whole else job.threads, watch))

    pool = ThreadPoolExecutor(at_once)
    try:
        futures = [pool.submit(run, at) for at in range(whole)]
        # A wait with no timeout would sleep through a signal that another thread received.
        while wait(futures, timeout=0.1).not_done:
            pass
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
    stopped.clear()
    return [future.result() for future in futures] + [run(at) for at in range(whole, len(items))]


def batches(n_rows: int, most: int) -> Iterator[slice]:
    """The rows in runs of `most`, or of one if that is less."""
    step = max(1, most)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def caller_level() -> int:
    """The `stacklevel` at which a warning names the first line outside this package."""
    package, frame, level = os.path.dirname(os.path.dirname(__file__)), sys._getframe(1), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    return level


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, from scantly's {extra!r} extra. "
            f'In a checkout of scantly, run: pip install ".[{extra}]"'
        ) from error
