"""Turns a model's chances into the chance that a filled row is right."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, root
from scipy.special import expit, logit

from scantly._trust import constants
from scantly._trust.guesses import Guesses

_LARGEST_SHIFT = 12.0


class Confidence(NamedTuple):
    """ceiling × sigmoid(slope × log-odds + shift). The default changes nothing."""

    slope: float = 1.0
    shift: float = 0.0
    ceiling: float = 1.0
    """Even the surest row may be of a class that no labelled row has."""

    def __call__(self, chances: NDArray) -> NDArray:
        return self.ceiling * expit(self.slope * _log_odds(chances) + self.shift)

    def of_rows(self, guesses: Guesses) -> NDArray:
        """The mean over the labels that each row is given."""
        return (self(guesses.chances) * guesses.chosen).sum(axis=1) / guesses.counts.clip(min=1)

    def meeting(
        self, guesses: Guesses, right: float, n_rows: float, steadied: float, most: float
    ) -> "Confidence":
        """Shifted, so that its mean over `guesses` is the share `right` that `n_rows` showed.

        A model is surer of the rows that it filled than of held-out ones, so a curve that is
        fitted to those would not be level here. Its own mean counts as `steadied` rows, and
        the shift is `most` at most.
        """
        guesses = guesses.take(np.flatnonzero(guesses.counts))
        if not len(guesses.counts):
            return self
        own = self.of_rows(guesses).mean()
        wanted = (n_rows * right + steadied * own) / (n_rows + steadied)

        def excess(shift: float) -> float:
            return float(self._replace(shift=shift).of_rows(guesses).mean() - wanted)

        if excess(most) <= 0:
            return self._replace(shift=most)
        if excess(-_LARGEST_SHIFT) >= 0:
            return self._replace(shift=-_LARGEST_SHIFT)
        return self._replace(shift=float(brentq(excess, -_LARGEST_SHIFT, most, xtol=1e-4)))


def _log_odds(chances: NDArray) -> NDArray:
    return logit(np.clip(chances, 1e-6, 1 - 1e-6).astype(np.float64))


def slope_for(chances: NDArray, hits: NDArray) -> float:
    """By logistic regression on held-out chances, from which few rows hardly move it."""
    table = np.column_stack([_log_odds(chances), np.ones(len(chances))])
    usual, spreads = np.array([constants.SLOPE, 0]), np.array([constants.SLOPE_SPREAD, 1])

    def gradient(terms: NDArray) -> NDArray:
        return table.T @ (expit(table @ terms) - hits) + (terms - usual) / spreads**2

    return float(root(gradient, usual).x[0].clip(0.2, 1.5))


def acceptable(confidences: NDArray, precision: float) -> NDArray:
    """A mask of the most rows, surest first, of which the share `precision` should be right."""
    order = np.argsort(-confidences, kind="stable")
    means = np.cumsum(confidences[order]) / np.arange(1, len(order) + 1)
    accepted = np.zeros(len(order), bool)
    accepted[order[means >= precision]] = True
    return accepted


def strangers(novelty: NDArray, threshold: float | None, sure: NDArray, unseen: float) -> NDArray:
    """A mask of the rows that may need a new label.

    Some rows pass the threshold in any sheet. So only as many are marked as pass it beyond that,
    or as belong to classes that no row has yet, and a few that are far stranger than the rest.
    """
    if threshold is None:
        return np.zeros(len(novelty), bool)
    passing = novelty > threshold
    # The threshold is itself an estimate, so the excess must be clear.
    n_new = max(passing.sum() - 2 * constants.FAMILIAR_SHARE * len(novelty), unseen * len(novelty))
    is_strangest = np.argsort(np.argsort(-novelty, kind="stable")) < int(n_new)
    is_strange = is_strangest | (novelty > constants.STRANGE)
    return passing & is_strange & (sure < constants.BEYOND_DOUBT)
