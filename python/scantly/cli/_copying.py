"""Where a copy of the user's own file goes, once it has our columns."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from scantly._support.wording import listing
from scantly._workflow.copying import Copier, version_of
from scantly._workflow.destination import check_destination, free_names
from scantly._workflow.finishing import Column, Finished
from scantly._workflow.labelling.gathering import Gatherer
from scantly._workflow.notation import NOTATION
from scantly._workflow.questions import Question
from scantly._workflow.rows import relabelled
from scantly._workflow.trained import Trained
from scantly.cli._opening import source_of
from scantly.cli._reading import Reading
from scantly.cli._terminal import say, show_notes
from scantly.io._read import read_sheet


class Copy:
    """Checked before the work starts, when it also says what it cannot keep."""

    def __init__(
        self,
        copier: Copier,
        output: Path | None,
        labels: Sequence[str],
        overwrite: bool,
    ) -> None:
        original = copier.original
        if not output and (sys.stdout.isatty() or not original.is_text):
            raise ValueError(f"Name the copy with -o, such as -o predicted{original.ending}.")
        self._copier, self._output = copier, output
        if output:
            # A copy holds all that its own earlier version did, so it may take that one's place.
            check_destination(output, None if overwrite and original.ours else original.path)
        notices = original.check(output, labels)
        if output and not overwrite and (loss := copier.would_lose(output)):
            raise ValueError(
                f"{output} {loss}. To go on from that file, give it as DATA and name a new copy. "
                "To replace it all the same, pass --overwrite."
            )
        self._version = output and version_of(output)
        say(*notices, label="Warning")

    def write(self, finished: Finished, lists: bool = False) -> None:
        copier, output = self._copier, self._output
        content = copier.content(finished, lists)
        if not output:
            sys.stdout.buffer.write(copier.original.with_columns(*content))
            return
        if output.is_file() and version_of(output) != self._version:
            say(f"{output} was saved again meanwhile, so it is left alone.", label="Warning")
            (output,) = free_names(output.with_suffix(""), output.suffix)
        names = copier.write(output, content)
        which = "its columns brought up to date:" if copier.original.ours else "the new columns"
        say(f"Wrote {output}, with {which} {listing(names)}.")


@contextmanager
def as_file(path: Path | None) -> Iterator[Path]:
    """The path, or else a file with what standard input held, since a copy reads it again."""
    if isinstance(source := source_of(path), Path):
        yield source
        return
    with TemporaryDirectory() as folder:
        with (place := Path(folder, "standard input")).open("wb") as file:
            shutil.copyfileobj(source, file)
        yield place


def open_for_copy(
    models: dict[str, Trained],
    path: Path | None,
    output: Path | None,
    reading: Reading,
    overwrite: bool,
) -> tuple[list[Column], Copy]:
    """Rows to predict, any labels that people gave them, and the copy that will take the rest."""
    with as_file(path) as place:
        questions = [_question(name, model, place, reading) for name, model in models.items()]
        say(f"Reading {path or 'standard input'}.")
        show_notes(questions[0].data.notes)
        for question in questions:
            question.gatherer.add_reviews()
            say(*question.gatherer.summary())
        labels = [name for model in models.values() for name in model.names]
        copy = Copy(Copier(place, questions), output, labels, overwrite)
    return [Column(own.column, own.data, own.found, models[own.column]) for own in questions], copy


def _question(column: str, model: Trained, path: Path, reading: Reading) -> Question:
    layout = model.layout
    reading = reading | {"tag_columns": None} if column else reading
    data = read_sheet(path, **reading | model.reading_new_rows())
    names = layout.get("tag_columns")
    if reading.get("tag_columns") or (names and data.cells.keys() >= set(names)):
        # Labels that cannot be read are no reason to refuse a prediction.
        with suppress(ValueError):
            data = read_sheet(path, **model.reading() | reading)
    if not any(data.tags):
        data.layout |= {key: layout[key] for key in NOTATION if key in layout}
        data.layout |= {"tag_columns": [column]} if column else {}
    marks = layout.get("unlabeled", [])
    data = relabelled(data, layout.get("spellings", {}) | dict.fromkeys(marks))
    gatherer = Gatherer(data, model.task.name, path, reading, model.names, marks)
    return Question(column, data, model.task.name, reading, gatherer, {}, [])
