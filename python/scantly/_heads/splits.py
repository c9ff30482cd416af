"""Which rows are held out, and which may train the model that scores them."""

from dataclasses import dataclass
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._support.validation import check_count

_FEW_ROWS = 1000
_MOST_SPLITS = 50


class Fold(NamedTuple):
    trains: NDArray
    """A mask over all rows."""
    held: NDArray
    """Row numbers, in random order."""


def rows_of(folds: list[Fold]) -> NDArray:
    return np.concatenate([np.zeros(0, np.intp), *(fold.held for fold in folds)])


@dataclass(frozen=True)
class Splits:
    folds: list[Fold]
    copies: NDArray
    """A number for each row, equal for rows with equal features."""
    independent: bool
    """Whether any row but its copies may train for a row, which allows leave-one-out."""

    def draw(self, share: float, seed: int) -> NDArray:
        """A mask of about this share of the rows, in which copies stay together."""
        chosen = np.random.default_rng(seed).random(len(self.copies) + 1) < share
        return chosen[np.unique(self.copies, return_inverse=True)[1]]

    def covering(self, enough: int, most: int) -> list[Fold]:
        """The first folds, until they hold `enough` rows, cut to at most `most` rows."""
        chosen, total = [], 0
        for trains, held in self.folds:
            if total < min(enough, most):
                chosen.append(Fold(trains, held[: most - total]))
                total += len(held)
        return chosen

    def take(self, rows: NDArray, has_tags: NDArray) -> "Splits":
        """The splits of some rising `rows`, less the folds with no tags on one side."""
        places = np.full(len(self.copies), -1)
        places[rows] = np.arange(len(rows))
        tagged, folds = has_tags[rows], []
        for trains, held in self.folds:
            fold = Fold(trains[rows], places[held][places[held] >= 0])
            if tagged[fold.trains].any() and len(fold.held):
                folds.append(fold)
        useful = any(tagged[fold.held].any() for fold in folds)
        return Splits(folds if useful else [], self.copies[rows], self.independent)


def read_groups(groups: Any, n_rows: int) -> NDArray | None:
    """Numbered in the order of their spellings."""
    if groups is None:
        return None
    groups = np.asarray(groups, dtype=object)
    if groups.shape != (n_rows,):
        raise ValueError(f"groups has shape {groups.shape}, but X has {n_rows} rows.")
    return np.unique(np.array(list(map(str, groups)), dtype=object), return_inverse=True)[1]


def stratified_folds(units: NDArray, strata: NDArray, n_folds: int, seed: int) -> list[Fold]:
    """Rows of one unit are held out together, and each stratum is shared evenly among the folds."""
    random, firsts = np.random.default_rng(seed), np.unique(units, return_index=True)[1]
    order = np.lexsort((random.random(len(firsts)), strata[firsts]))
    fold_of = (np.argsort(order) % n_folds)[units]
    held = (np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of))
    return [Fold(fold_of != fold_of[rows[0]], random.permutation(rows)) for rows in held]


def make_splits(cv: Any, groups: Any, hashes: NDArray, seed: int) -> Splits:
    """Folds in which no row trains beside a held-out copy of itself."""
    n_rows, random = len(hashes), np.random.default_rng(seed)
    _, firsts, copies = np.unique(hashes, return_index=True, return_inverse=True)
    # Numbered by first appearance, so that the folds do not depend on the hash function.
    copies = np.argsort(np.argsort(firsts))[copies]
    numbered = read_groups(groups, n_rows)
    if cv is None or isinstance(cv, Integral):
        default = 10 if n_rows < _FEW_ROWS else 5
        n_folds = default if cv is None else check_count("cv", cv, at_least=2)
        units = copies if numbered is None else numbered
        if groups is not None and not units.any():
            raise ValueError("groups has only one group, so no group can be held out.")
        fold_of = (random.permutation(units.max() + 1) % n_folds)[units]
        pairs = [
            (np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold))
            for fold in range(min(n_folds, _MOST_SPLITS))
        ]
    else:
        # The last splits of a time series train on the most rows, so they are the best guide.
        pairs = _given_splits(cv, groups, n_rows)[::-1]
    folds = []
    for train, held in pairs:
        trains, is_held = np.zeros((2, n_rows), dtype=bool)
        trains[train], is_held[copies[held]] = True, True
        folds.append(Fold(trains & ~is_held[copies], random.permutation(held)))
    return Splits(folds, copies, cv is None and groups is None)


def _given_splits(cv: Any, groups: Any, n_rows: int) -> list[tuple[NDArray, NDArray]]:
    every = np.arange(n_rows)
    try:
        splitter = hasattr(cv, "split") and not isinstance(cv, str)
        pairs = cv.split(every[:, None], None, groups) if splitter else cv
        found = [(every[train], every[held]) for train, held in islice(pairs, _MOST_SPLITS)]
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(
            "cv must be None, a number of folds, a splitter that needs no classes (such as "
            f"GroupKFold or TimeSeriesSplit) or (train, test) pairs of row numbers: {error}"
        ) from None
    if not found:
        raise ValueError("cv gave no splits. A generator can be used only once; pass a list.")
    return found
