"""Whether a file may be written."""

import os
from itertools import chain, count
from pathlib import Path

_OF_PEOPLE = {".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".xlsm", ".journal"}


def check_destination(output: Path, *inputs: Path | None) -> None:
    """Fail before the work, rather than after it."""
    target = output.expanduser()
    if target.is_dir():
        raise ValueError(f"{output} is a folder. Name a file to write.")
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write {output}: there is no folder {output.parent}.")
    paths = [path.expanduser() for path in inputs if path]
    is_linked = target.is_file() and any(path.exists() and target.samefile(path) for path in paths)
    if is_linked or target.resolve() in map(Path.resolve, paths):
        raise ValueError(f"{output} is also an input, and would be overwritten. Name another file.")
    if not os.access(target.parent, os.W_OK) and (target.is_file() or not target.exists()):
        raise ValueError(f"Cannot write {output}: you may not add files to {output.parent}.")


def check_model_destination(output: Path, overwrite: bool) -> None:
    """A slip of the hand must not put a model in the place of a sheet or a journal."""
    target = output.expanduser()
    if target.suffix.lower() in _OF_PEOPLE and target.is_file() and not overwrite:
        raise ValueError(
            f"{output} looks like a file of labels, and not a model. Name another file, or pass "
            "`overwrite=` to replace it."
        )


def free_names(path: Path, *endings: str) -> list[Path]:
    """`path` with each ending, and with the lowest number that leaves every file alone."""
    stems = (f"{path.name}{end}" for end in chain([""], (f"-{number}" for number in count(2))))
    choices = ([path.with_name(stem + ending) for ending in endings] for stem in stems)
    return next(paths for paths in choices if not any(os.path.lexists(each) for each in paths))
