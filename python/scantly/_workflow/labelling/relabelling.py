"""What a rename, a merge or a split does to one row. A review and `fill` must agree on it."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any


def renamed(labels: Collection[Any], old: Any, new: Any) -> list[Any]:
    return list(dict.fromkeys(new if label == old else label for label in labels))


def new_names(renames: Iterable[Sequence[Any]]) -> dict[Any, Any]:
    """Where a run of renames, each from an old name to a new one, leaves the old names."""
    names: dict[Any, Any] = {}
    for old, new, *_ in renames:
        names = {old: new} | {first: new if now == old else now for first, now in names.items()}
    return names


def rejected_after_renaming(
    rejected: Collection[Any], old: Any, new: Any, merges: bool
) -> list[Any]:
    """A merged label is ruled out only where both of its parts were."""
    if merges and not (old in rejected and new in rejected):
        return [label for label in rejected if label not in (old, new)]
    return renamed(rejected, old, new)


def split(labels: Collection[Any], old: Any, new: Any) -> list[Any]:
    """Whatever could be said of the old label holds for both of its parts."""
    return list(dict.fromkeys([*labels, new] if old in labels else labels))
