"""--scheduler: reaches a Dask cluster, and says what its workers have read."""

import logging
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from scantly._core.labels import find_tree
from scantly._support.arguments import Separate
from scantly._support.wording import counted, listing
from scantly._workflow import remote
from scantly._workflow.grouping import cells_of, settings_for
from scantly._workflow.questions import Opener
from scantly._workflow.records import Record
from scantly._workflow.trained import Trained
from scantly._workflow.training import plan_training
from scantly.cli._reading import Reading
from scantly.cli._terminal import say, show_notes
from scantly.cli._training import timed
from scantly.distributed._cluster import import_distributed

_SECONDS_TO_CONNECT = 10


@contextmanager
def connection(address: str) -> Iterator[Any]:
    distributed = import_distributed()
    # Dask logs a traceback for what is reported here in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        n_workers = len(client.nthreads())
        waiting = "" if n_workers else " Waiting for one; Ctrl-C stops."
        say(f"Connected to {address}, which has {counted(n_workers, 'worker')}.{waiting}")
        try:
            yield client
        except distributed.KilledWorker:
            raise MemoryError(
                "Several workers died on the same task, most likely for lack of memory. See their "
                "logs, and give them more."
            ) from None
        except CancelledError as error:
            raise OSError(f"The cluster at {address} gave up the work: {error}") from None


def _as_workers_see(paths: Sequence[Path], reading: Reading) -> tuple[list[Path], Reading]:
    """A worker has its own current folder, and not our standard input."""
    if Path("-") in paths:
        raise ValueError("With --scheduler the workers read DATA, so it must be files.")
    whole = {k: v.expanduser().absolute() for k, v in reading.items() if isinstance(v, Path)}
    return [path.expanduser().absolute() for path in paths], reading | whole


def _each_column(
    paths: Sequence[Path], opener: Opener, settings: dict[str, Any]
) -> list[tuple[str, Reading, dict[str, Any]]]:
    """Each label column's name, its arguments of `io.read`, and its task and settings.

    With several, the first file is read here too, so that no column becomes another's feature.
    """
    named = opener.reading.get("tag_columns")
    if not isinstance(named, Separate) or not re.search("[,*]", ",".join(named)):
        return [("", opener.reading, settings | {"task": str(opener.usual_task)})]
    questions = opener._replace(source=paths[0]).questions()
    if chains := find_tree(cells_of([(question, question.data) for question in questions])):
        raise ValueError(
            f"The columns {listing(chains[0])} form a tree, and on a cluster each would be trained "
            "alone and contradict the others. Leave out --scheduler, or join them into one column "
            "of paths such as 'Food > Bakery'."
        )
    return [
        (own.column, own.reading, settings_for(own, questions, settings) | {"task": own.task})
        for own in questions
    ]


def train(
    client: Any, paths: Sequence[Path], opener: Opener, settings: dict[str, Any], labelled: bool
) -> dict[str, Any]:
    """The model of each label column."""
    if settings["encoder"] not in (None, "auto") and Path(settings["encoder"]).is_dir():
        settings = settings | {"encoder": str(Path(settings["encoder"]).absolute())}
    models = {}
    for column, reading, own in _each_column(paths, opener, settings):
        # Several columns may be labelled on different rows.
        own["skip_untagged"] |= bool(column)
        work, shown = remote.Training(client, own["task"]), set[str]()
        files = work.read(*_as_workers_see(paths, reading), own["unlabeled"], own["random_state"])
        for file in files:
            say(f"Read {file.path}: {file.summary}.")
            show_notes([note for note in file.notes if note not in shown])
            shown.update(file.notes)
        say(*work.plan(partial(plan_training, **own), ", ".join(map(str, paths)), labelled))
        models[column] = timed(work.train)
    return models


def predict(
    client: Any,
    models: dict[str, Trained],
    paths: Sequence[Path],
    reading: Reading,
    size: int,
    choose: remote.Chooser,
) -> Iterator[list[list[Record]]]:
    """For each file, each model's records."""
    files, reading = _as_workers_see(paths, reading)
    each = [remote.predict(client, own, files, reading, size, choose) for own in models.values()]
    for path, *results in zip(paths, *each, strict=True):
        say(f"Read {path}.")
        show_notes(list(dict.fromkeys(note for _, notes in results for note in notes)))
        yield [records for records, _ in results]
