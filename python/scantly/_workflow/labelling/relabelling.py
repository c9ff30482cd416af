"""What a rename, a merge or a split does to one row. A review and `fill` must agree on it."""

from collections.abc import Collection
from typing import Any


def renamed(labels: Collection[Any], old: Any, new: Any) -> list[Any]:
    return list(dict.fromkeys(new if label == old else label for label in labels))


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
