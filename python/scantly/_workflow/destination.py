"""Whether a file may be written."""

from pathlib import Path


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
