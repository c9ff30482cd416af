"""The rows that a fit learns from, and the folds in which their labels are hidden."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._features.block import Rows
from scantly._heads.splits import Fold, make_splits
from scantly._labels.classes import Labels, informative, read_labels
from scantly._labels.vocabulary import Vocabulary
from scantly._support.memory import require_memory
from scantly._support.runtime import Job
from scantly._support.validation import check_count

_FOLDS = 5
# The graph compares all pairs of its rows, and GAME keeps several tables of rows by classes.
_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 20_000, 2_000, 4_000_000
_VALUES_AT_ONCE = 2**22
_ODD = np.uint64(0x9E3779B97F4A7C15)


def hash_rows(rows: Rows, job: Job) -> NDArray:
    """Equal for rows that differ only in case and spacing."""
    hashes = np.zeros(len(rows), np.uint64)
    if columns := rows.texts + rows.categories:
        texts = (
            " ".join(" \0 ".join(row).casefold().split()) for row in zip(*columns, strict=True)
        )
        digests = (hashlib.blake2b(t.encode(errors="replace"), digest_size=8) for t in texts)
        hashes += np.frombuffer(b"".join(digest.digest() for digest in digests), "<u8")
    for numbers in rows.numbers:
        step = max(1, _VALUES_AT_ONCE * len(rows) // max(numbers.size, 1))
        for batch in (slice(start, start + step) for start in range(0, len(rows), step)):
            # The hash reads float32, in which large numbers such as times can be equal.
            rounded = numbers[batch].astype(np.float32)
            for part in (rounded, (numbers[batch] - rounded).astype(np.float32)):
                part = np.ascontiguousarray(part) if isinstance(part, np.ndarray) else part
                hashes[batch] = hashes[batch] * _ODD + tagger.row_hashes(part, job)
    return hashes


def read_classes(
    y: Any, weights: NDArray, unlabeled: Any, vocabulary: Any
) -> tuple[Labels, Vocabulary]:
    """y with a column for each class that the vocabulary or a row of some weight names."""
    if y is None and vocabulary is None:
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
    known = Vocabulary.of(vocabulary, used)
    classes = used if vocabulary is None else np.array(known.labels.tolist())
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no labelled row"
        marker = (
            f" The value {unlabeled!r} was read as no label; if it is a class, pass unlabeled=None."
        )
        raise ValueError(
            f"y has {found}, and a classifier needs at least two classes. Label more rows, or name "
            f"the others in vocabulary=.{marker * labels.saw_marker}"
        )
    require_memory(
        24 * len(weights) * len(classes),
        f"A classifier for {len(weights):,} rows and {len(classes):,} classes",
        "Use fewer rows, and check that y holds classes and not identifiers.",
    )
    candidates = labels.among(classes)
    candidates[~candidates.any(axis=1)] = True
    return labels._replace(classes=classes, candidates=candidates), known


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
    def of(cls, hashes: NDArray, candidates: NDArray, weights: NDArray, seed: int) -> "Examples":
        kept = np.flatnonzero(weights)
        labelled = informative(candidates[kept])
        keys = [
            ~labelled[:, None],
            hashes[kept, None].view(np.uint8),
            np.packbits(candidates[kept], 1),
        ]
        packed = np.hstack(keys, dtype=np.uint8)
        _, firsts, places = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        rows, n_labelled = kept[firsts], int(labelled[firsts].sum())
        # An unlabelled copy of a labelled row adds nothing.
        others = np.flatnonzero(~np.isin(hashes[rows], hashes[rows[:n_labelled]]))
        room = int(np.clip(_MOST_CELLS // candidates.shape[1], _FEWEST_ROWS, _MOST_ROWS))
        drawn = np.random.default_rng(seed).permutation(others)[: max(0, room - n_labelled)]
        chosen = np.append(np.arange(n_labelled), np.sort(drawn))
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
    def ambiguous(self) -> bool:
        return bool(self.labels.sum() > self.n_labelled)

    @cached_property
    def copies(self) -> NDArray:
        """A number for each labelled example, equal where only the labels differ."""
        return np.unique(self.hashes[: self.n_labelled], return_inverse=True)[1]

    def lone(self, among: NDArray | bool = True) -> NDArray:
        """The labelled examples whose class, one of those that `among` marks, has no other."""
        only = (self.labels.sum(axis=0) == 1) & among
        return ~(self.labels & ~only).any(axis=1)

    def units(self, groups: Any) -> NDArray:
        """A number for each labelled example. Those with equal numbers are hidden together."""
        if groups is None:
            return self.copies
        groups = np.asarray(groups)
        if groups.shape != self.of_row.shape:
            raise ValueError(f"groups has shape {groups.shape}, but X has {len(self.of_row)} rows.")
        firsts = self.rows[np.unique(self.copies, return_index=True)[1]][self.copies]
        units = np.unique(groups[firsts].astype(str), return_inverse=True)[1]
        if len(units) > 1 and not units.any():
            raise ValueError("The labelled rows are all in one group, so none can be held out.")
        return units

    def folds(self, cv: Any, groups: Any, seed: int) -> list[Fold]:
        """Over the labelled examples. By default each class is shared evenly among the folds."""
        if cv is not None and not isinstance(cv, Integral):
            return self._given_folds(cv, groups, seed)
        n_folds = _FOLDS if cv is None else check_count("cv", cv, at_least=2)
        random, units = np.random.default_rng(seed), self.units(groups)
        firsts = np.unique(units, return_index=True)[1]
        order = np.lexsort((random.random(len(firsts)), self.labels[firsts].argmax(axis=1)))
        fold_of = (np.argsort(order) % n_folds)[units]
        held = (np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of))
        return [Fold(fold_of != fold_of[rows[0]], random.permutation(rows)) for rows in held]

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
