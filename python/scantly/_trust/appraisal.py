"""The quality of the filled rows, from the labelled rows that may speak for them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._support.intervals import mean_interval, share_interval
from scantly._support.validation import Matrix
from scantly._trust import constants
from scantly._trust.confidence import Confidence, slope_for
from scantly._trust.guesses import Guesses
from scantly._trust.standing import Standing

SPOT_CHECK, HELD_OUT = "spot check", "held-out labels"
REASONS = {
    "no labels": "No row has a person's definite label to measure against.",
    "too few": "Too few labelled rows could be held out to measure against.",
    "only positives": "Every labelled row has the same label, so nothing shows where it is wrong.",
    "apart": "The labelled rows differ from the others, as they do when a sheet was sorted or only "
    "some kinds of row were labelled.",
    "easier": "The labelled rows are easier than the others, so a figure from them would flatter.",
    "harder": "The labelled rows are harder than the others, so a figure from them would be low.",
    "repeats": "Too few labelled rows repeat one another as the other rows repeat them, or the "
    "other way round.",
}
# A kind of row that is rarer than this may go unmeasured.
_NEGLIGIBLE = 0.1
_FEWEST_OF_A_KIND = 3


class Tested(NamedTuple):
    """Labelled rows, as a model that did not know their labels saw them."""

    guesses: Guesses
    truth: Matrix
    is_repeat: NDArray


class Filled(NamedTuple):
    """A random sample of the rows that had no label."""

    guesses: Guesses
    is_repeat: NDArray
    n_rows: int
    """Of which it is a sample."""


class Appraisal(NamedTuple):
    measure: str
    confidence: Confidence | None = None
    """None if nothing supports one."""
    value: float | None = None
    interval: list[float] | None = None
    basis: str | None = None
    cause: str | None = None
    """Why there is no figure: a key of `REASONS`."""
    tested: Tested | None = None
    """The rows behind the figure."""
    uncovered: NDArray = np.zeros(0, np.intp)
    """The rows of X that are unlike every labelled one, if the labels are plainly biased."""

    def report(self) -> dict[str, Any]:
        quality = {name: getattr(self, name) for name in ("measure", "value", "interval", "basis")}
        quality["rows"] = len(self.tested.is_repeat) if self.tested else 0
        quality["reason"] = self.cause and REASONS[self.cause]
        return {"quality": quality, "confidence": self.confidence and self.confidence._asdict()}


def measure_of(exclusive: bool) -> str:
    return "accuracy" if exclusive else "micro_f1"


def withheld(exclusive: bool, cause: str, standing: Standing | None = None) -> Appraisal:
    """Where the signs of bias are faint, a lowered confidence still says more than none."""
    lowered = Confidence(constants.DOUBTED_SLOPE, constants.DOUBTED_SHIFT)
    is_faint = standing is not None and not standing.is_plain
    return Appraisal(measure_of(exclusive), lowered if is_faint else None, cause=cause)


class Appraiser(NamedTuple):
    exclusive: bool
    filled: Filled
    removed: Tested
    """Rows that were drawn with the filled ones, and then labelled for being hard or wrong."""
    unseen: float
    """The share of the rows whose class no labelled row has."""
    optimism: float
    """How much of a held-out figure is due to choosing the settings on the same rows."""

    def by_held_out(self, sample: Tested, standing: Standing) -> Appraisal:
        if standing.bias:
            return withheld(self.exclusive, standing.bias, standing)
        weights = np.ones(len(sample.is_repeat))
        for kind in (False, True) if self.filled.n_rows else ():
            own, share = sample.is_repeat == kind, (self.filled.is_repeat == kind).mean()
            if own.sum() < _FEWEST_OF_A_KIND and share > _NEGLIGIBLE:
                return withheld(self.exclusive, "repeats", standing)
            weights[own] = share / own.mean() if own.any() else 0
        # The filled rows are a sample too, so their own luck adds to the doubt.
        luck = len(weights) / self.filled.n_rows if self.filled.n_rows else 0
        worth = 1 / (1 / constants.HELD_OUT_WORTH + luck)
        return self._appraisal(sample, weights, HELD_OUT, worth)

    def by_spot_check(self, checked: Tested) -> Appraisal:
        return self._appraisal(checked, np.ones(len(checked.is_repeat)), SPOT_CHECK, 1)

    def _appraisal(self, tested: Tested, weights: NDArray, basis: str, worth: float) -> Appraisal:
        guesses, truth, _ = tested
        marks, sizes = guesses.marks(truth, self.exclusive)
        if not (weights * sizes).any():
            return withheld(self.exclusive, "too few")
        measured = float(np.average(marks, weights=weights * sizes))
        # The figure is of the filled and the removed rows together, and the latter's is known.
        removed = self.removed.guesses.marks(self.removed.truth, self.exclusive)[0]
        n_others = max(self.filled.n_rows, len(removed), 1)
        change = float((measured - removed).sum()) / n_others
        change -= self.optimism if basis == HELD_OUT else 0
        value = float(np.clip(measured + change, 0, 1))
        worth *= 1 if self.exclusive else constants.TAGGED_WORTH
        interval = mean_interval(marks, weights * sizes, worth, centre=value)
        if basis == SPOT_CHECK:
            # Marks between 0 and 1 never spread more than those of 0 and 1 do.
            interval = np.clip(interval, *share_interval(value, len(marks))).tolist()
        else:
            # A model that has learned from the removed rows does well on them when they are held
            # out, which hides some of what their going does for the rest.
            interval[1] = min(1.0, interval[1] + float(removed.sum()) / n_others)

        hits, chosen = guesses.hits(truth), guesses.chosen & (guesses.chances > 0)
        slope = slope_for(guesses.chances[chosen], hits[chosen])
        given = weights * (guesses.counts > 0)
        right = np.average(hits.sum(axis=1) / guesses.counts.clip(min=1), weights=given + 1e-12)
        confidence = Confidence(slope, 0, 1 - constants.UNSEEN_AMONG_SURE * self.unseen).meeting(
            self.filled.guesses,
            np.clip(right + change, 0, 1),
            int(np.count_nonzero(given)),
            constants.OWN_ROWS[basis],
            constants.MOST_SHIFT[basis] + constants.SHIFT_AN_ERROR * float((1 - marks).sum()),
        )
        measure = measure_of(self.exclusive)
        return Appraisal(measure, confidence, value, interval, basis, tested=tested)
