"""Gathers from a fitted model what it takes to say how good its filled rows are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._ensemble.answers import Shortlist
from scantly._ensemble.fitting import Known
from scantly._features.block import Rows
from scantly._heads.likeness import kernel_of
from scantly._labels.ranking import look_up
from scantly._trust import constants
from scantly._trust.appraisal import Appraisal, Appraiser, Filled, Tested, withheld
from scantly._trust.guesses import Guesses
from scantly._trust.repeats import Repeats, text_hashes
from scantly._trust.standing import Standing, compare, uncovered

# A large model that fills no rows is spared a record of its texts.
_MOST_REMEMBERED = 20_000
_WIDTH = 20
_NONE = np.zeros(0, np.intp)


def remember_repeats(model: Any, rows: Rows, known: Known) -> Repeats | None:
    if not (rows.strings and (known.waiting.any() or len(rows) <= _MOST_REMEMBERED)):
        return None
    hashes = text_hashes(rows, model._job())
    if not (repeats := Repeats.of(hashes, known.truth, known.settled, known.exclusive)):
        return None
    held = model.out_of_fold()
    own = np.flatnonzero(known.settled[held.rows])
    guesses, numbers = _guesses_of(held, model._least_chance()).take(own), held.rows[own]
    return repeats.tuned(guesses, hashes[numbers], known.truth[numbers])


def _guesses_of(held: Shortlist, least: float | None) -> Guesses:
    chances = held.chances[:, :_WIDTH]
    counts = np.ones(len(chances), int) if least is None else (chances >= least).sum(axis=1)
    return Guesses(held.labels[:, :_WIDTH], chances, counts)


class Appraising:
    def __init__(self, model: Any, rows: Rows, known: Known) -> None:
        """`rows` are all those of the model's last fit."""
        self._model, self._rows, self._known = model, rows, known
        self._job, self._held = model._job(), model.out_of_fold()
        self._random = np.random.default_rng(known.seed)
        self._uses = known.truth[known.settled].getnnz(axis=0)
        # Without its one row, the model would not even know such a label's name.
        self._is_lone = (self._uses == 1) & ~self._are_listed()
        # As in a finished sheet, a row gets its nearest tag unless people left some rows with none.
        self._fewest = int(known.truth[known.settled].getnnz(axis=1).all())

    def appraise(self, chosen: Any = (), checked: Any = ()) -> Appraisal:
        known, exclusive = self._known, self._known.exclusive
        settled, waiting = np.flatnonzero(known.settled), np.flatnonzero(known.waiting)
        if not self._rows.matrices:
            cells = zip(*self._rows.take(waiting).strings, strict=True)
            waiting = waiting[np.array(list(map(any, cells)), bool)]
        if not len(settled):
            return withheld(exclusive, "no labels")
        if self._fewest and np.count_nonzero(self._uses) == 1:
            return withheld(exclusive, "only positives")
        chosen, checked = (np.intersect1d(np.intp(own), settled) for own in (chosen, checked))
        sample = checked if len(checked) else np.setdiff1d(settled, chosen)
        sample = self._testable(sample)
        n_held = np.isin(sample, self._held.rows).sum()
        if not n_held or (
            not len(checked) and n_held < max(constants.FEWEST_TESTED, len(sample) / 5)
        ):
            return withheld(exclusive, "too few")
        others = self._drawn(waiting, constants.MOST_WAITING)
        # Of a class that has one labelled row, as many more would be seen in as many more labels.
        unseen = float(self._is_lone.sum() / (len(settled) + 1)) if exclusive else 0.0
        removed = self._tested(self._testable(chosen))
        filled = self._filled(others, len(waiting))
        appraiser = Appraiser(exclusive, filled, removed, unseen, known.optimism)
        if len(checked):
            return appraiser.by_spot_check(self._tested(sample))
        return appraiser.by_held_out(self._tested(sample), self._standing(sample, chosen, others))

    def uncovered(self) -> NDArray:
        """The waiting rows that are unlike the labelled ones."""
        settled, waiting = np.flatnonzero(self._known.settled), np.flatnonzero(self._known.waiting)
        if min(len(settled), len(waiting)) < constants.FEWEST_TESTED:
            return _NONE
        labelled = self._drawn(settled, constants.MOST_LABELLED)
        others = self._drawn(waiting, constants.MOST_WAITING)
        mask = uncovered(self._kernel(self._rows), labelled, others, self._job)
        is_repeat = self._are_repeats(self._rows)
        return np.flatnonzero(mask & self._known.waiting & ~is_repeat)

    def _are_listed(self) -> NDArray:
        listed = set(map(str, () if self._model.vocabulary is None else self._model.vocabulary))
        return np.array([str(label) in listed for label in self._model.classes_.tolist()])

    def _testable(self, rows: NDArray) -> NDArray:
        """Those that were held out, and those bound to fail as their labels' only rows."""
        truth = self._known.truth[rows]
        is_lone = (truth @ (self._uses > 1) == 0) & (truth.getnnz(axis=1) > 0)
        is_held = np.isin(rows, self._held.rows)
        if is_held.sum() >= 0.8 * (~is_lone).sum():
            return rows
        # A large fit holds out only some rows, and the lone ones must keep their share.
        lone = rows[is_lone & ~is_held]
        n_lone = round(len(lone) * is_held.sum() / max((is_held | ~is_lone).sum(), 1))
        return np.union1d(rows[is_held], lone[:n_lone])

    def _drawn(self, rows: NDArray, most: int) -> NDArray:
        if len(rows) <= most:
            return rows
        return np.sort(self._random.choice(rows, most, replace=False))

    def _tested(self, rows: NDArray) -> Tested:
        """A row that could not be held out gets no label, and so counts as missed."""
        least, truth = self._model._least_chance(), self._known.truth[rows]
        held = _guesses_of(self._held, least)
        held = held._replace(counts=held.counts.clip(min=self._fewest))
        blank = Guesses(*(np.pad(part, [(0, 1), (0, 0)][: part.ndim]) for part in held))
        is_held = np.isin(rows, self._held.rows)
        guesses = blank.take(np.where(is_held, np.searchsorted(self._held.rows, rows), -1))
        is_own = self._is_lone[guesses.labels] & (look_up(truth, guesses.labels) > 0)
        guesses = guesses.without(is_own, exclusive=least is None)
        is_repeat = np.zeros(len(rows), bool)
        if (repeats := self._model._repeats_) and len(rows):
            hashes = text_hashes(self._rows.take(rows), self._job)
            guesses = repeats.applied(guesses, hashes, least, truth)
            is_repeat[repeats.equals(hashes, truth)[0]] = True
        return Tested(guesses, truth, is_repeat)

    def _filled(self, sample: NDArray, n_rows: int, k: int = _WIDTH) -> Filled:
        if not n_rows:
            return Filled(_guesses_of(self._held, None).take(_NONE), np.zeros(0, bool), 0)
        rows = self._rows.take(sample)
        labels, chances, counts, _ = self._model._assessed(rows, k)
        guesses = Guesses(labels, chances, counts.clip(min=self._fewest))
        return Filled(guesses, self._are_repeats(rows), n_rows)

    def _are_repeats(self, rows: Rows) -> NDArray:
        if not (repeats := self._model._repeats_):
            return np.zeros(len(rows), bool)
        return np.isin(text_hashes(rows, self._job), repeats.hashes)

    def _standing(self, sample: NDArray, chosen: NDArray, waiting: NDArray) -> Standing:
        if len(waiting) < constants.FEWEST_TESTED:
            return Standing()
        labelled = self._drawn(sample, constants.MOST_LABELLED)
        # The chosen rows came from among the waiting ones, so they are compared in their place.
        n_chosen = round(len(chosen) * len(waiting) / self._known.waiting.sum())
        others = np.append(waiting, self._drawn(chosen, min(n_chosen, constants.MOST_WAITING)))
        kernel = self._kernel(self._rows.take(np.append(labelled, others)))
        known = self._known
        return compare(kernel, known.truth[labelled], known.exclusive, known.seed, self._job)

    def _kernel(self, rows: Rows) -> Any:
        """Next month's rows all have later dates, which alone does not make them unlike."""
        kinds, names = self._model.column_kinds_, self._model._names().get("numbers", [])
        if "dates" in kinds.values() and set(kinds.values()) != {"dates"}:
            pairs = zip(rows.columns["numbers"], names, strict=True)
            kept = (X[:, [kinds[name] != "dates" for name in own]] for X, own in pairs)
            rows = rows.with_columns("numbers", [X for X in kept if X.shape[1]])
        rows = self._model._encoded(rows)
        return kernel_of(rows, self._model._opened or {}, constants.MEANING_SHARE, self._job)
