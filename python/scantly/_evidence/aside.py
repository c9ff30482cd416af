"""The columns of X that rules and hints read, apart from those that a model learns from."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from scantly._features.columns import as_table

# Marks a column that is no feature. On its own, it is the key of all the features together.
_ASIDE = "\0aside "


def with_aside(X: Any, cells: Mapping[str, Sequence[Any]]) -> Any:
    """One table, so that the cells go wherever the rows go."""
    aside = {_ASIDE + name: column for name, column in cells.items()}
    return (X if isinstance(X, dict) else {_ASIDE: X}) | aside if aside else X


def has_aside(X: Any) -> bool:
    return isinstance(X, dict) and any(str(name).startswith(_ASIDE) for name in X)


def split(X: Any, no_features: Collection[str] = ()) -> tuple[Any, dict[str, Any]]:
    """X without the columns that are set aside or named, unless none is left; and all by name."""
    if (table := as_table(X)) is None:
        return X, {}
    cells = {name.removeprefix(_ASIDE): table[name] for name in table if name != _ASIDE}
    if isinstance(X, Mapping) and _ASIDE in X:
        return X[_ASIDE], cells
    dropped = {found for name in no_features if (found := find_column(name, table))}
    kept = {name: table[name] for name in table if not (name in dropped or name.startswith(_ASIDE))}
    return (kept if 0 < len(kept) < len(table) else X), cells


def find_column(name: str, names: Collection[str]) -> str | None:
    alike = (other for other in names if other.strip().casefold() == name.strip().casefold())
    return name if name in names else next(alike, None)
