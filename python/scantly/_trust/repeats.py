"""Rows whose text equals that of labelled rows.

With n such rows, their labels get the share n / (n + doubt) and the model the rest. Where they
disagree about a class, the model chooses among their classes, since it also sees the other columns.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import Annotated

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.preprocessing import normalize

from scantly._features.block import Rows
from scantly._features.fingerprints import row_hashes
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._trust.guesses import Guesses, best_of

_USUAL_DOUBT, _DOUBT_SPREAD = 0.05, 1.5
_DOUBTS, _POWERS = np.geomspace(0.01, 30, 12).tolist(), (1.0, 0.0, 0.5, 2.0, 4.0)
_MOST_JUDGED = 1000
_LEAST_CHANCE = 1e-3


def text_hashes(rows: Rows, job: Job) -> NDArray:
    """Zero for a row with no text, which equals no other."""
    texts = rows.texts or rows.strings
    has_text = np.array([any(map(str.strip, cells)) for cells in zip(*texts, strict=True)], bool)
    return row_hashes(Rows.of(texts), job) * has_text if texts else np.zeros(len(rows), np.uint64)


@dataclass(frozen=True)
class Repeats(Record, stored_as="repeats"):
    hashes: Annotated[NDArray, Array(np.uint64, "texts")]
    """Of the labelled texts, rising."""
    sizes: Annotated[NDArray, Array(np.float64, "texts")]
    """How many labelled rows have each."""
    counts: Annotated[Matrix, Array(np.float32, "texts", "labels", sparse=True)]
    exclusive: bool
    doubt: float = _USUAL_DOUBT
    power: float = 1.0
    """How much it counts that one class is commoner than another among the equal rows."""

    @classmethod
    def of(
        cls, hashes: NDArray, truth: Matrix, known: NDArray, exclusive: bool
    ) -> "Repeats | None":
        """None if no text of the `known` rows recurs, so that later rows will hardly repeat one."""
        rows = np.flatnonzero(known & (hashes != 0))
        distinct, places, sizes = np.unique(hashes[rows], return_inverse=True, return_counts=True)
        if np.isin(hashes, distinct).sum() == len(distinct):
            return None
        groups = sp.csr_matrix((np.ones(len(rows)), (places, np.arange(len(rows)))))
        counts = sp.csr_matrix(groups @ truth[rows], dtype=np.float32).sorted_indices()
        return cls(distinct, sizes.astype(np.float64), counts, exclusive)

    def equals(self, hashes: NDArray, own: Matrix | None = None) -> tuple[NDArray, NDArray, Matrix]:
        """The rows that have labelled equals, how many, and their labels' counts.

        Rows that are labelled themselves give their `own` labels, which are then left out.
        """
        places = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        sizes = np.where(self.hashes[places] == hashes, self.sizes[places] - (own is not None), 0)
        rows = np.flatnonzero(sizes > 0)
        counts = self.counts[places[rows]].astype(np.float64)
        return rows, sizes[rows], counts if own is None else (counts - own[rows]).maximum(0)

    def blended(self, chances: Matrix, sizes: NDArray, counts: Matrix) -> Matrix:
        heeded = sizes / (sizes + self.doubt)
        if self.exclusive:
            support, raised = counts.sign(), counts.copy()
            raised.data **= self.power
            among = support.multiply(chances) + _LEAST_CHANCE * support
            theirs = normalize(raised.multiply(among), "l1")
        else:
            theirs = sp.diags(1 / sizes) @ counts
        return sp.csr_matrix(sp.diags(heeded) @ theirs + sp.diags(1 - heeded) @ chances)

    def applied(
        self, guesses: Guesses, hashes: NDArray, least: float | None, own: Matrix | None = None
    ) -> Guesses:
        """The guesses, given the equal rows. A tag is given from the chance `least`."""
        rows, sizes, counts = self.equals(hashes, own)
        if not len(rows):
            return guesses
        blended = self.blended(guesses.take(rows).matrix(counts.shape[1]), sizes, counts)
        n_given = np.ones(len(rows), int) if self.exclusive else (blended >= least).getnnz(axis=1)
        labels, chances, totals = guesses.widened(n_given.max())
        labels[rows], chances[rows] = best_of(blended, labels.shape[1])
        totals[rows] = n_given
        return Guesses(labels, chances, totals)

    def on_logits(self, logits: NDArray, hashes: NDArray) -> NDArray:
        """The same for rows that have a logit for every class."""
        rows, sizes, counts = self.equals(hashes)
        if not len(rows):
            return logits
        blended = self.blended(sp.csr_matrix(softmax(logits[rows], axis=1)), sizes, counts)
        logits = logits.copy()
        logits[rows] = np.log(blended.toarray().clip(min=1e-300))
        return logits

    def tuned(self, held: Guesses, hashes: NDArray, truth: Matrix) -> "Repeats":
        """With the settings under which each held-out row's equals best foretell its labels."""
        rows, sizes, counts = (part[:_MOST_JUDGED] for part in self.equals(hashes, truth))
        if not len(rows):
            return self
        chances, true = held.take(rows).matrix(truth.shape[1]), truth[rows]
        # The rows of one text err together, so they count as little more than one.
        weights = 1 / np.sqrt(sizes)

        @cache
        def loss(doubt: float, power: float = _POWERS[0]) -> float:
            blended = replace(self, doubt=doubt, power=power).blended(chances, sizes, counts)
            right = blended.multiply(true).tocsr()
            missed = true.getnnz(axis=1) * np.log(_LEAST_CHANCE)
            fits = np.ravel((right / _LEAST_CHANCE).log1p().sum(axis=1)) + missed
            if not self.exclusive:
                fits += np.ravel((-(blended - right) * (1 - _LEAST_CHANCE)).log1p().sum(axis=1))
            return float((np.log(doubt / _USUAL_DOUBT) / _DOUBT_SPREAD) ** 2 / 2 - weights @ fits)

        # The loss has one dip, so a bisection of its slope finds the least.
        steps = list(pairwise(_DOUBTS))
        rises = bisect_left(steps, True, key=lambda step: loss(step[0]) <= loss(step[1]))
        doubt = _DOUBTS[rises]
        power = min(_POWERS, key=partial(loss, doubt)) if self.exclusive else _POWERS[0]
        return replace(self, doubt=doubt, power=power)

    def _check_state(self) -> None:
        is_rising = len(self.hashes) and (self.hashes[1:] > self.hashes[:-1]).all()
        if not (is_rising and (self.sizes > 0).all() and self.doubt > 0 and 0 <= self.power < 9):
            raise ValueError("the record of repeated texts is inconsistent")
