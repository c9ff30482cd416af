"""Rules and hints as voters. Each rule is one, and so is each label of each column of hints."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._evidence.aside import find_column
from scantly._evidence.rules import Rules, in_words, place_of
from scantly._evidence.tree import Spelling
from scantly._features.block import Rows
from scantly._labels.tags import ones_at
from scantly._modelfile.schema import Array, Record
from scantly._support.frames import is_missing
from scantly._support.runtime import Job, caller_level
from scantly._support.validation import Matrix
from scantly._support.wording import excerpt, listing
from scantly.io._cells import as_seen

RULES = -1
"""The source of the voters that are rules. Any other source is a column of hints."""
_NO_GUESS = re.compile(r"(?i)[-?\s]*|nan|null|#?n/a")
_LIST_MARKS = " \t[]{}'\""


def guesses_in(cell: Any, find: Callable[[Any], Any], exclusive: bool) -> list[Any]:
    """The names in a cell of hints. `find` gives None for a name that is no known label."""
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return [name for part in cell for name in guesses_in(part, find, exclusive)]
    if is_missing(cell):
        return []
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if not isinstance(cell, str) or find(cell) is not None:
        return [cell]
    parts = re.split(r"\|" if exclusive else r"[|,;\n]", cell)
    # A language model's answer often comes in quotes, or with a full stop.
    names = (part.strip(_LIST_MARKS) for part in parts)
    names = (name.rstrip(".") if find(name) is None else name for name in names)
    return [name for name in names if not _NO_GUESS.fullmatch(name)]


def guesses_of(column: Any, find: Callable[[Any], Any], exclusive: bool) -> list[list[Any]]:
    cells = column.tolist() if isinstance(column, np.ndarray) else column
    read = {text: guesses_in(text, find, exclusive) for text in {*filter(_is_text, cells)}}
    return [read[cell] if _is_text(cell) else guesses_in(cell, find, exclusive) for cell in cells]


def renamed_guesses(
    column: Any, renames: Mapping[Any, Any], spelling: Spelling, exclusive: bool
) -> list[list[Any]]:
    """The guesses under their labels' new names. `spelling` knows the old names too."""
    rows = guesses_of(column, spelling.find, exclusive)
    return [[renames.get(spelling.find(guess), guess) for guess in row] for row in rows]


def _is_text(cell: Any) -> bool:
    return isinstance(cell, str)


@dataclass(frozen=True)
class Voters(Record, stored_as="voters"):
    """The rules come first, and then each column of hints with a voter for each of `names`.

    A column has one more voter, with no reach, for the guesses that are none of those.
    """

    rules: Rules
    hint_columns: list[str]
    names: list[Any]
    """The labels, or the nodes of their tree."""
    reach: Annotated[Matrix, Array(np.float64, "voters", "labels", sparse=True)]
    """The labels that each votes for. Among classes, a parent stands for its leaves."""
    exclusive: bool
    separator: str | None

    @property
    def sources(self) -> NDArray:
        hints = np.arange(len(self.hint_columns)).repeat(len(self.names) + 1)
        return np.append(np.full(len(self.rules), RULES), hints)

    def lifts(self, votes: Matrix, weights: NDArray) -> Matrix:
        """Rows × labels: the sums of the weights of the votes."""
        return sp.csr_matrix(votes.multiply(weights)) @ self.reach

    def describe(self, voter: int) -> str:
        if voter < len(self.rules):
            return f"rule: {in_words(self.rules.rules[voter])}"
        return f"hint: {self.hint_columns[self.sources[voter]]}"

    def votes(self, rows: Rows, cells: Mapping[str, Any], job: Job) -> Matrix:
        """Rows × voters."""
        parts = [self._of_rules(rows, cells, job)]
        spelling = Spelling(self.names if self.hint_columns else [], self.separator)
        places = {name: at for at, name in enumerate([*self.names, None])}
        for name in self.hint_columns:
            if (found := find_column(name, cells)) is None:
                warnings.warn(
                    f"The rows have no column {excerpt(name)}, so the model goes without its "
                    "hints, and will be right less often.",
                    stacklevel=caller_level(),
                )
            column = _of_length(cells[found], name, len(rows)) if found else [None] * len(rows)
            guesses = guesses_of(column, spelling.find, self.exclusive)
            flat = list(chain.from_iterable(guesses))
            voter = {one: places[spelling.find(one)] for one in set(flat)}
            offsets = np.cumsum([0, *map(len, guesses)])
            parts.append(ones_at(offsets, list(map(voter.get, flat)), len(places)))
        return sp.hstack(parts, "csr")

    def _of_rules(self, rows: Rows, cells: Mapping[str, Any], job: Job) -> Matrix:
        if not len(self.rules):
            return sp.csr_matrix((len(rows), 0))
        named: dict[str, list[str]] = {}
        for rule in self.rules.rules:
            if (name := rule.get("column")) is None and not rows.strings:
                raise ValueError(f"{place_of(rule)} names no column, and X has no text to search.")
            if name is None or name in named:
                continue
            if (found := find_column(name, cells)) is None:
                has = f"has only {listing(list(cells))}" if cells else "is no table"
                raise ValueError(
                    f"{place_of(rule)} reads the column {excerpt(name)}, but X {has}. Give a table "
                    "with that column, or correct the rule."
                )
            column = _of_length(cells[found], name, len(rows))
            named[name] = ["" if is_missing(cell) else as_seen(cell) for cell in column]
        matches = self.rules.matches(rows.strings, named, job)
        overruled = matches @ self.rules.exceptions() if self.exclusive else 0 * matches
        return sp.csr_matrix(matches > overruled, dtype=np.float64)

    def _check_state(self) -> None:
        if self.reach.shape[0] != len(self.sources):
            raise ValueError("the rules and hints do not match their labels")


def _of_length(column: Any, name: str, n_rows: int) -> Any:
    if len(column) != n_rows:
        raise ValueError(f"Column {name!r} of X has {len(column):,} rows, and not {n_rows:,}.")
    return column
