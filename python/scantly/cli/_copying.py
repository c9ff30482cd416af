"""Where a copy of the user's own file goes, once it has our columns."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from scantly import io
from scantly._support.wording import listing
from scantly._workflow.copying import Copier, version_of
from scantly._workflow.destination import check_destination, free_names
from scantly._workflow.labelling.gathering import Gatherer
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.notation import NOTATION
from scantly._workflow.rows import relabelled
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import Verdict
from scantly.cli._opening import source_of
from scantly.cli._reading import Reading
from scantly.cli._terminal import say, show_notes
from scantly.io._read import read_sheet


class Copy:
    """Checked before the work starts, when it also says what it cannot keep."""

    def __init__(
        self,
        copier: Copier,
        found: Labelling,
        output: Path | None,
        labels: Sequence[str],
        overwrite: bool,
    ) -> None:
        original = copier.original
        if not output and (sys.stdout.isatty() or not original.is_text):
            raise ValueError(f"Name the copy with -o, such as -o predicted{original.ending}.")
        self._copier, self._found, self._output, self._labels = copier, found, output, labels
        if output:
            # A copy holds all that its own earlier version did, so it may take that one's place.
            check_destination(output, None if overwrite and original.ours else original.path)
        notices = original.check(output, labels)
        if output and not overwrite and (loss := copier.would_lose(output, found)):
            raise ValueError(
                f"{output} {loss}. To go on from that file, give it as DATA and name a new copy. "
                "To replace it all the same, pass --overwrite."
            )
        self._version = output and version_of(output)
        say(*notices, label="Warning")

    def write(self, verdicts: Sequence[Verdict], lists: bool | None = None) -> None:
        copier, output = self._copier, self._output
        content = copier.content(verdicts, self._found, self._labels, lists)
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
    model: Trained, path: Path | None, output: Path | None, reading: Reading, overwrite: bool
) -> tuple[io.Dataset, Labelling, Copy]:
    """Rows to predict, any labels that people gave them, and the copy that will take the rest."""
    task, layout = "classify" if model.classifies else "tag", model.layout
    with as_file(path) as place:
        data = read_sheet(place, **reading | model.reading_new_rows())
        say(f"Reading {path or 'standard input'}.")
        show_notes(data.notes)
        names = reading.get("tag_columns") or layout.get("tag_columns")
        if names and (reading.get("tag_columns") or data.cells.keys() >= set(names)):
            # Labels that cannot be read are no reason to refuse a prediction.
            with suppress(ValueError):
                data = read_sheet(place, **model.reading() | reading)
        if not any(data.tags):
            data.layout |= {key: layout[key] for key in NOTATION if key in layout}
        marks = layout.get("unlabeled", [])
        data = relabelled(data, layout.get("spellings", {}) | dict.fromkeys(marks))
        gatherer = Gatherer(data, task, place, reading, model.names, marks)
        gatherer.add_reviews()
        say(*gatherer.summary())
        copier = Copier(place, data, task, reading)
        return data, gatherer.found, Copy(copier, gatherer.found, output, model.names, overwrite)
