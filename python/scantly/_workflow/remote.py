"""Training and prediction on files that a cluster's workers read for themselves."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scantly import io
from scantly._tasks import TASKS
from scantly._workflow import tasks, training
from scantly._workflow.records import Record
from scantly._workflow.rows import require_alike, require_labels, summarise
from scantly._workflow.trained import Trained
from scantly.distributed._cluster import Heard, Parcel, import_dask, in_order, worker_threads
from scantly.distributed._fitting import fit_in_task
from scantly.distributed._partitions import reduced
from scantly.distributed._sample import Sample

Planner = Callable[[io.Dataset], training.Plan]
Chooser = Callable[[Trained, Iterable[io.Dataset]], Iterable[Record]]


class File(NamedTuple):
    """What the client learns of a file."""

    path: Path
    summary: str
    notes: list[str]
    layout: dict[str, Any]
    feature_names: Any
    kind: type
    is_labelled: bool


class _Files(NamedTuple):
    sample: Sample
    files: list[Heard]


class _Planned(NamedTuple):
    sample: Sample
    plan: training.Plan
    notes: Heard


def _read(
    path: Path, task: str, reading: dict[str, Any], unlabeled: set[str], seed: list[int]
) -> _Files:
    heard = Heard.in_turn(tasks.read_for, task, path, reading, False)
    data = heard.result[0]
    facts = data.notes, data.layout, data._feature_names, type(data.X), bool(data.Y.nnz)
    file = File(path, summarise(data, TASKS[task].noun), *facts)
    pairs = zip(data.tags, data.rejected, strict=True)
    needed = [task == "tag" or bool(set(tags) - unlabeled or wrong) for tags, wrong in pairs]
    columns = {"X": data.X, "tags": data.tags, "rejected": data.rejected, "aside": data.aside}
    return _Files(Sample.of(columns, np.array(needed, bool), seed), [heard._replace(result=file)])


def _merged(*parts: _Files) -> _Files:
    files = [file for part in parts for file in part.files]
    require_alike({heard.result.path: heard.result.kind for heard in files})
    return _Files(Sample.merged(*(part.sample for part in parts)), files)


def _plan(planner: Planner, name: str, noun: str | None, whole: _Files) -> _Planned:
    sample, files = whole.sample, [heard.result for heard in whole.files]
    first = next((file for file in files if file.is_labelled), files[0])
    facts = {key: getattr(first, key) for key in ("feature_names", "notes", "layout")}
    data = io.Dataset(**sample.columns, **facts)
    if noun:
        require_labels(data, name, noun)
    notes, heard = training.check_features(data, name), Heard.in_turn(planner, data)
    if len(data) < sample.n_rows:
        notes.append(f"Of {sample.n_rows:,} rows, it takes the labelled ones and a sample.")
    return _Planned(sample, heard.result, heard._replace(result=notes + heard.result.notes))


def _train(planned: _Planned) -> Parcel:
    heard = Heard.of(training.train, planned.plan, fit_in_task)
    planned.sample.renumber(heard.result)
    return Parcel(heard)


class Training:
    """The steps of one fit, in order. The rows stay on the cluster throughout."""

    def __init__(self, client: Any, task: str) -> None:
        self._client, self._task = client, str(task)
        self._held: Any = None

    def _ask(self, question: Callable[[Any], Any], about: Any) -> Any:
        return self._client.submit(question, about, pure=False).result()

    def read(
        self, paths: Sequence[Path], reading: dict[str, Any], unlabeled: Sequence[str], seed: int
    ) -> Iterator[File]:
        """Later files are read as the first labelled one is, so only they are read at once."""
        like: dict[str, Any] = {}
        parts, settled = [], False
        for at, path in enumerate(paths):
            read = partial(
                _read, path, self._task, like | reading, {*unlabeled}, [seed % 2**32, at]
            )
            part = import_dask().delayed(read)()
            if not settled:
                part = self._client.compute(part)
                file = self._ask(attrgetter("files"), part)[0].result
                settled = file.is_labelled
                like = {"like": file.layout} if settled or not at else like
            parts.append(part)
        self._held = self._client.compute(reduced(_merged, parts)) if parts[1:] else parts[0]
        return (heard.told() for heard in self._ask(attrgetter("files"), self._held))

    def plan(self, planner: Planner, name: str, labelled: bool) -> list[str]:
        """The plan's notes. Messages call the data `name`."""
        plan = partial(_plan, planner, name, TASKS[self._task].noun if labelled else None)
        self._held = self._client.submit(plan, self._held, pure=False)
        return self._ask(attrgetter("notes"), self._held).told()

    def train(self) -> Any:
        return self._ask(_train, self._held).contents.told()


def _predict(path: Path, order: Parcel) -> Parcel:
    model, reading, size, choose = order.contents
    notes: list[str] = []
    model.estimator.n_jobs = model.estimator.n_jobs or worker_threads()

    def batches() -> Iterator[io.Dataset]:
        for batch in io.read_batches(path, size, **reading | model.reading_new_rows()):
            notes[:] = batch.notes
            yield batch

    return Parcel(Heard.in_turn(lambda: (list(choose(model, batches())), notes)))


def predict(
    client: Any,
    model: Trained,
    paths: Sequence[Path],
    reading: dict[str, Any],
    size: int,
    choose: Chooser,
) -> Iterator[tuple[list[Record], list[str]]]:
    """Each file's records and the reader's notes, in order."""
    # As a task's result, it is sent once to each worker, and can be made again if they are lost.
    order = client.submit(copy.copy, Parcel((model, reading, size, choose)), pure=False)
    return (done.contents.told() for done in in_order(client, _predict, paths, order))
