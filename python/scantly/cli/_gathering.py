"""Opens a sheet that is to be learnt from, and says which labels were found where."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from scantly import io
from scantly._workflow import tasks, training
from scantly._workflow.labelling.copies import holds_lists
from scantly._workflow.labelling.gathering import Gatherer, task_of_earlier_work
from scantly._workflow.rows import require_alike, require_labels, together
from scantly.cli._opening import announce, source_of
from scantly.cli._reading import Reading
from scantly.cli._terminal import say, show_notes
from scantly.io._tags import notes_on_twins


class Opened(NamedTuple):
    data: io.Dataset
    """With the label column's own labels, tidied."""
    task: str
    gatherer: Gatherer
    remembered: dict[str, Any]
    """What a model must know of the tidying."""


def open_sheet(
    path: Path,
    name: Path,
    task: str | None,
    reading: Reading,
    unlabeled: Sequence[str],
    vocabulary: Collection[str],
) -> Opened:
    """For `fill` and `review`, which go by what the columns hold. Messages call the file `name`."""

    def read(task: str | None) -> tuple[io.Dataset, str]:
        return tasks.read_for(task, source_of(path), reading, True, unlabeled, vocabulary)

    data, found = read(task)
    if not task and not any(data.tags):
        earlier = task_of_earlier_work(path) or ("tag" if holds_lists(data) else found)
        data, found = (data, found) if earlier == found else read(earlier)
    # Tidying joins most labels that look alike, and tells of the rest.
    untrue = notes_on_twins(data.tag_names)
    data.notes = [note for note in data.notes if note not in untrue]
    data, remembered, notes = training.tidy_labels(data, unlabeled, vocabulary)
    announce(data, name, tasks.NOUNS[found])
    if not task:
        kind = "one class" if found == "classify" else "any number of tags"
        show_notes([f"Each row is taken to have {kind}; see `task=`."])
    say(*notes)
    gatherer = Gatherer(data, found, path, reading, vocabulary, remembered["unlabeled"])
    return Opened(data, found, gatherer, remembered)


def read_together(
    paths: Sequence[Path],
    task: str,
    reading: Reading,
    journals: Sequence[Path],
    labelled: bool,
) -> io.Dataset:
    """For `train`. Later files are read as the first labelled one is, and need have no labels."""
    files: list[io.Dataset] = []
    for path in paths:
        like = {"like": _leading(files).layout} if files else {}
        data, _ = tasks.read_for(task, source_of(path), like | reading, by_content=False)
        announce(data, path, tasks.NOUNS[task])
        require_alike({paths[0]: type((files or [data])[0].X), path: type(data.X)})
        gatherer = Gatherer(data, task, None if str(path) == "-" else path, reading)
        gatherer.add_reviews(journals)
        if summary := gatherer.summary():
            say(*summary)
            data = gatherer.found.on(data)
        files.append(data)
    whole = together(files)
    whole.layout = _leading(files).layout
    if labelled:
        require_labels(whole, ", ".join(map(str, paths)), tasks.NOUNS[task])
    return whole


def _leading(files: list[io.Dataset]) -> io.Dataset:
    return next((data for data in files if data.Y.nnz), files[0])
