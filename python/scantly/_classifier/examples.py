"""The rows that a fit learns from, and the folds in which their labels are hidden."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._evidence.told import Told
from scantly._heads.splits import Fold, make_splits, read_groups, stratified_folds
from scantly._labels.classes import class_array, informative, read_labels, too_few_classes
from scantly._labels.vocabulary import Vocabulary
from scantly._support.memory import require_memory
from scantly._support.runtime import caller_level
from scantly._support.validation import check_count
from scantly._support.wording import counted, listing

_FOLDS = 5
# The graph compares all pairs of its rows, and GAME keeps several tables of rows by classes.
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 20_000, 2_000, 4_000_000
_ENOUGH_TESTED, _MOST_TESTED_CELLS = 1500, 1_000_000
# A designed sample with one row for each class cannot say how good the model is.
_MOSTLY = 0.8


def read_classes(y: Any, weights: NDArray, model: Any, told: Told) -> tuple[NDArray, Vocabulary]:
    """Each row's candidates among the classes that the vocabulary or a row of some weight names."""
    unlabeled, vocabulary = model.unlabeled, model.vocabulary
    if y is None and vocabulary is None and not told.has_voters:
        raise ValueError(
            "Classifier requires y to be passed, but the target y is None. To start with no "
            "labels, give the classes as vocabulary=."
        )
    labels = read_labels([None] * len(weights) if y is None else y, len(weights), unlabeled)
    used = labels.take(np.flatnonzero(weights)).classes
    if labels.from_matrix and not hasattr(y, "columns") and vocabulary is not None:
        raise ValueError(
            "With a vocabulary, y must name its classes. Give a class or a set of classes for each "
            "row, or a table whose columns are named."
        )
    if told:
        Y = sp.csr_matrix(labels.candidates & labels.labelled[:, None])
        Y, known = told.line_up(Y, labels.classes, used, weights, exclusive=True)
        classes = class_array(known.labels.tolist())
        labels = labels._replace(classes=classes, candidates=Y.toarray() > 0)
    else:
        known = Vocabulary.of(vocabulary, used)
        classes = used if vocabulary is None else class_array(known.labels.tolist())
    if len(classes) < 2:
        need = "a classifier needs at least two classes."
        remedy = "Label more rows, or name the others in vocabulary=."
        raise too_few_classes(classes, f"{need} {remedy}", labels, unlabeled)
    require_memory(
        24 * len(weights) * len(classes),
        f"A classifier for {len(weights):,} rows and {len(classes):,} classes",
        "Use fewer rows, and check that y holds classes and not identifiers.",
    )
    candidates = labels.among(classes)
    candidates[~candidates.any(axis=1)] = True
    return candidates, replace(known, labels=classes)


def check_taught(classes: NDArray, labels: NDArray, named: NDArray, voted: NDArray) -> None:
    """Refuse, or warn of, classes that have neither a labelled row nor a name to go by."""
    taught = labels.any(axis=0) | np.isin(np.arange(len(classes)), np.append(named, voted))
    # One class can be told by the silence of the rules.
    taught |= len(voted) > 0 and taught.sum() == len(classes) - 1
    remedy = "Label some rows or, if X has text, describe the classes in vocabulary=."
    if taught.sum() < 2:
        raise ValueError(
            "A classifier needs at least two classes with a labelled row or a name that says what "
            f"they mean, but there is {'one class' if taught.any() else 'none'}. {remedy}"
        )
    if unknown := list(map(str, classes[~taught].tolist())):
        warnings.warn(
            f"Nothing is known of {counted(len(unknown), 'class')}, such as "
            f"{listing(unknown[:3])}, so the model cannot recognise them. {remedy}",
            stacklevel=caller_level(),
        )


@dataclass(frozen=True)
class Examples:
    """The labelled rows, then as many unlabelled ones as the graph has room for.

    Copies with equal labels are one example with the sum of their weights. The order comes from
    the rows' content, so the order of X has no effect.
    """

    rows: NDArray
    """Each example's first row in X."""
    of_row: NDArray
    """Each row's example, or −1."""
    hashes: NDArray
    candidates: NDArray
    weights: NDArray
    """For the labelled examples. Their median is 1."""
    room: int
    """The most rows in a graph."""

    @classmethod
    def of(
        cls, hashes: NDArray, candidates: NDArray, labelled: NDArray, weights: NDArray, seed: int
    ) -> "Examples":
        kept = np.flatnonzero(weights)
        labelled = labelled[kept]
        content = hashes[kept, None].view(np.uint8), np.packbits(candidates[kept], 1)
        packed = np.hstack([~labelled[:, None], *content], dtype=np.uint8)
        _, firsts, places = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        rows, n_labelled = kept[firsts], int(labelled[firsts].sum())
        # An unlabelled copy of a labelled row adds nothing.
        others = np.flatnonzero(~np.isin(hashes[rows], hashes[rows[:n_labelled]]))
        room = int(np.clip(_MOST_CELLS // candidates.shape[1], _FEWEST_ROWS, _MOST_ROWS))
        drawn = np.random.default_rng(seed).permutation(others)
        # A row with rejected classes teaches something, so it comes before the others.
        drawn = drawn[np.argsort(~informative(candidates[rows[drawn]]), kind="stable")]
        chosen = np.append(np.arange(n_labelled), np.sort(drawn[: max(0, room - n_labelled)]))
        numbers, of_row = np.full(len(rows), -1), np.full(len(hashes), -1)
        numbers[chosen] = np.arange(len(chosen))
        of_row[kept] = numbers[places]
        sums: NDArray = np.bincount(places, weights[kept])[:n_labelled]
        sums = sums / (np.median(sums) if n_labelled else 1)
        rows = rows[chosen]
        return cls(rows, of_row, hashes[rows], candidates[rows], sums, room)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def n_labelled(self) -> int:
        return len(self.weights)

    @property
    def n_classes(self) -> int:
        return int(self.candidates.shape[1])

    @cached_property
    def labels(self) -> NDArray:
        """The labelled examples' candidates."""
        return self.candidates[: self.n_labelled]

    @cached_property
    def copies(self) -> NDArray:
        """A number for each labelled example, equal where only the labels differ."""
        return np.unique(self.hashes[: self.n_labelled], return_inverse=True)[1]

    def lone(self, among: NDArray | bool = True) -> NDArray:
        """The labelled examples whose class, one of those that `among` marks, has no other."""
        only = (self.labels.sum(axis=0) == 1) & among
        return ~(self.labels & ~only).any(axis=1)

    def testable(self, named: NDArray) -> NDArray:
        """The labelled examples that may be hidden: those whose class would still be known."""
        if not self.n_labelled or self.lone().mean() > _MOSTLY:
            return np.zeros(self.n_labelled, bool)
        return ~self.lone(~np.isin(np.arange(self.n_classes), named))

    def tested(self, folds: list[Fold], named: NDArray) -> list[Fold]:
        """As many of the folds as it takes to hide enough testable examples."""
        chosen, total, testable = [], 0, self.testable(named)
        most = max(_ENOUGH_TESTED, _MOST_TESTED_CELLS // self.n_classes)
        for trains, held in folds:
            trains = trains.copy()
            trains[held[~testable[held]]] = True
            held = held[testable[held]][:most]
            if len(held) and total < _ENOUGH_TESTED and (trains.any() or len(named)):
                chosen.append(Fold(trains, held))
                total += len(held)
        return chosen

    def units(self, groups: Any) -> NDArray:
        """A number for each labelled example. Those with equal numbers are hidden together."""
        if (groups := read_groups(groups, len(self.of_row))) is None:
            return self.copies
        firsts = self.rows[np.unique(self.copies, return_index=True)[1]][self.copies]
        units = np.unique(groups[firsts], return_inverse=True)[1]
        if len(units) > 1 and not units.any():
            raise ValueError("The labelled rows are all in one group, so none can be held out.")
        return units

    def folds(self, cv: Any, groups: Any, seed: int) -> list[Fold]:
        """Over the labelled examples. By default each class is shared evenly among the folds."""
        if cv is not None and not isinstance(cv, Integral):
            return self._given_folds(cv, groups, seed)
        n_folds = _FOLDS if cv is None else check_count("cv", cv, at_least=2)
        return stratified_folds(self.units(groups), self.labels.argmax(axis=1), n_folds, seed)

    def _given_folds(self, cv: Any, groups: Any, seed: int) -> list[Fold]:
        every, folds = np.arange(self.n_labelled), []
        if hasattr(cv, "split") and not isinstance(cv, str | Mapping):
            strata = np.append(self.labels.argmax(axis=1), -1)[np.minimum(self.of_row, len(every))]
            cv = list(cv.split(self.of_row[:, None], strata, groups))
        for trains, held in make_splits(cv, groups, np.arange(len(self.of_row)), seed).folds:
            hidden = np.flatnonzero(np.isin(every, self.of_row[held]))
            apart = ~np.isin(self.copies, self.copies[hidden])
            folds.append(Fold(np.isin(every, self.of_row[trains]) & apart, hidden))
        return folds
