"""What tells one encoder from another, and the error for one that cannot be had."""

from dataclasses import dataclass


class EncoderUnavailable(OSError):
    """The model cannot be found, downloaded or read."""


@dataclass(frozen=True)
class Identity:
    """What a model file records of its encoder."""

    name: str
    """A hub name, an absolute folder, or "object:" and the name of a class."""
    revision: str | None
    """The hub's commit. For an object, it holds what the object made of some probe texts."""
    sha256: str
    """Of the files that decide the vectors, wherever they are kept."""
    width: int
