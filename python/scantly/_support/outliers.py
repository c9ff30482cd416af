"""Finds the few values, such as a mistyped number, that would swamp the rest of their column."""

import warnings
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from scantly._core import numbers
from scantly._support.runtime import caller_level
from scantly._support.validation import Matrix, row_major
from scantly._support.wording import counted, excerpt

_MOST_NAMED = 3


def warn_of_wild_values(X: Matrix, names: Sequence[object] | NDArray | None = None) -> None:
    """Warn once, naming the columns and values. X is an array or CSR matrix, and may hold NaN."""
    found = numbers.wild_values(row_major(X))
    if not found:
        return
    sentences = [_describe(wild, names) for wild in found[:_MOST_NAMED]]
    if len(found) > _MOST_NAMED:
        sentences.append("Other columns hold such values too.")
    warnings.warn(
        f"{' '.join(sentences)} An outlier like this can ruin the model. Correct it if it is a "
        "mistake or a code for a missing value; if it is real, clip the column or use a log scale.",
        stacklevel=caller_level(),
    )


def _describe(wild: Any, names: Sequence[object] | NDArray | None) -> str:
    column = (
        f"Column {wild.column} of X" if names is None else f"Column {excerpt(names[wild.column])}"
    )
    row = wild.row + 1
    ending = "th" if row % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(row % 10, "th")
    more = f" and {counted(wild.n_values - 1, 'more outlier')}" if wild.n_values > 1 else ""
    return (
        f"{column} holds the extreme value {wild.value:.12g} in the {row:,}{ending} row{more}, "
        f"while its other values run from {wild.low:.6g} to {wild.high:.6g}."
    )
