from collections.abc import Sequence

from numpy.typing import NDArray

def tag_separator(
    cells: dict[str, int],
    *,
    listed: list[str],
    exclusive: bool | None,
    is_plural: bool,
    has_decimal_commas: bool,
) -> str | None:
    """Where cells with these counts are split: "" for nowhere, and None where `io.read` would."""

def is_placeholder(name: str) -> bool:
    """Whether it stands where a label is still to come."""

def find_tree(columns: dict[str, list[str | None]]) -> list[list[str]]:
    """The chains of columns in which each determines the one before it, from the top down."""

def paths_of(columns: Sequence[Sequence[str | None]], separator: str) -> list[str | None]:
    """Each row's path, from the columns of a chain."""

def close(chances: NDArray, parents: list[int]) -> None:
    """Raises each node's chance, in place, to that of its likeliest descendant."""
