"""Where a copy of the user's own file goes, once it has its new columns."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from scantly import io
from scantly._support.wording import listing
from scantly._workflow.trained import Trained
from scantly._workflow.writeback import Original
from scantly._workflow.writeback.cells import Columns
from scantly.cli._opening import source_of
from scantly.cli._reading import Reading
from scantly.cli._terminal import say, show_notes


class Copy:
    """Checked before the work starts, when it also says what it cannot keep."""

    def __init__(
        self,
        path: Path,
        data: io.Dataset,
        reading: Reading,
        output: Path | None,
        labels: Sequence[str],
    ) -> None:
        original = Original(path, data, reading.get("limits"))
        if not output and (sys.stdout.isatty() or not original.is_text):
            raise ValueError(f"Name the copy with -o, such as -o predicted{original.ending}.")
        self._original, self._output = original, output
        say(*original.check(output, labels), label="Warning")

    def write(self, columns: Columns) -> None:
        if not self._output:
            sys.stdout.buffer.write(self._original.with_columns(columns))
            return
        names = self._original.write(self._output, columns)
        say(f"Wrote {self._output}, with the new columns {listing(names)}.")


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
    model: Trained, path: Path | None, output: Path | None, reading: Reading
) -> tuple[io.Dataset, Copy]:
    """Rows to predict, and the copy that will take the predictions."""
    with as_file(path) as place:
        data = io.read(place, **reading | model.reading_new_rows())
        say(f"Reading {path or 'standard input'}.")
        show_notes(data.notes)
        # The file's own tags were not split, so the training file shows how to join new ones.
        data.layout["tag_separators"] = model.layout.get("tag_separators", [])
        return data, Copy(place, data, reading, output, model.names)
