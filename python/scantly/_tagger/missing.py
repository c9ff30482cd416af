"""Finds the tags that rows most likely lack, from their features and from their other tags."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._heads.tag_constants import SCORE_SCALE
from scantly._labels.ranking import best_first, look_up
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.combining import Combination
from scantly._tagger.unseen import Portion, in_batches

# Candidates that the known tags add to those from the features.
_IMPLIED = 6
# (candidate, known tag) pairs to learn from, which is what the time grows with.
_MOST_PAIRS = 1_500_000
# Under the calibrator's own ceiling, the surest guesses would all look alike.
_HEADROOM = 1.3
# Whoever asks for missing tags expects some to be missing, however complete the tags look.
_MOST_GIVEN = 0.75
_BATCH_PAIRS = 2**20

_Table = Annotated[Matrix, Array(np.float32, "labels", "labels", sparse=True)]


class MissingTag(NamedTuple):
    row: int
    tag: Any
    score: float


def _table(left: Matrix, right: Matrix) -> Matrix:
    # Turning the product from columns to rows leaves its indices sorted.
    return sp.csc_matrix(left.T @ right, dtype=np.float32).tocsr()


@dataclass(frozen=True)
class Finder(Record, stored_as="finder"):
    together: _Table
    """How many training rows have both tags."""
    observed: _Table
    expected: _Table
    """The same over the held-out rows, and how many their features alone would predict."""
    counts: Annotated[NDArray, Array(np.float32, "labels")]
    n_rows: float
    scale: float
    weights: Annotated[NDArray, Array(np.float32, "labels", len(tagger.FINDER_WEIGHTS))]
    given: float = 0.0
    """The share of the tags that apply which people give; 0 if it is not known."""

    @classmethod
    def fit(cls, Y: Matrix, combination: Combination, job: Job) -> "Finder":
        """Hide each held-out row's tags one at a time, and learn to find them again."""
        counts, n_tags = Y.getnnz(axis=0).astype(np.float32), Y.shape[1]
        empty = sp.csr_matrix((n_tags, n_tags), dtype=np.float32)
        weights = np.tile(np.array(tagger.FINDER_WEIGHTS, np.float32), (n_tags, 1))
        self = cls(_table(Y, Y), empty, empty, counts, Y.shape[0] or 1, SCORE_SCALE, weights)
        scored, chances = combination.best, combination.chances
        if scored is None or chances is None:
            return self
        [held], truth = scored.heads, scored.rows.truth
        places = held.labels.ravel(), np.arange(len(held.labels) + 1) * held.labels.shape[1]
        # Copied, because dropping the negligible chances works in place.
        predicted = sp.csr_matrix(
            (chances.ravel() * (chances.ravel() > 0.005), *places), truth.shape, copy=True
        )
        predicted.eliminate_zeros()
        observed = self.together if truth.nnz == Y.nnz else _table(truth, truth)
        expected = _table(truth, predicted)
        self = replace(self, observed=observed, expected=expected, scale=scored.scales[0])
        work = np.cumsum(truth.getnnz(axis=1) + 1) * (held.labels.shape[1] + _IMPLIED)
        rows = slice(max(1, int(np.searchsorted(work, _MOST_PAIRS))))
        best = held.labels[rows], held.scores[rows], chances[rows]
        candidates = tagger.describe_candidates(self, truth[rows], *best, _IMPLIED, job)
        ceiling = min(1.0, _HEADROOM * combination.ceiling)
        weights = tagger.fit_finder(candidates, self.scale, scored.rows, chances, ceiling, job)
        return replace(self, weights=weights, given=min(combination.ceiling, _MOST_GIVEN))

    def _chances(self, portion: Portion, known: Matrix, width: int) -> tuple[NDArray, NDArray]:
        """Each row's candidates, and the chance that it lacks them; 0 for those to pass over."""
        scorer, job = portion.scorer, portion.scorer.job
        scorer = replace(scorer, calibrations=None) if len(scorer.heads) == 1 else scorer
        tags, scores = scorer.top_k(width)
        if portion.in_sample:
            # A training row's own tags score far higher than any that the finder learnt from.
            others = np.where(look_up(known, tags) > 0, self.scale, scores)
            rival = others.max(axis=1, keepdims=True, initial=self.scale)
            tags, scores = best_first(tags, np.minimum(scores, rival))
        candidates = tagger.describe_candidates(self, known, tags, scores, None, _IMPLIED, job)
        chances = tagger.missing_chances(self, candidates, known)
        tags = np.where(chances > 0, candidates[0], 0)
        if scorer.banned is not None:
            chances[look_up(scorer.banned, tags) > 0] = 0
        return tags, chances

    def find(
        self,
        portions: Iterable[Portion],
        known: Matrix,
        predictable: NDArray,
        limit: int,
        excluded: set[tuple[int, int]],
    ) -> list[tuple[int, int, float]]:
        """The likeliest (row, tag, chance) but for the `excluded` (row, tag) pairs."""
        spare = max(Counter(row for row, _ in excluded).values(), default=0)
        wanted, limit = limit, limit + len(excluded)
        width = 24 + spare + int(known.getnnz(axis=1).max(initial=0))
        width += 2 * limit // max(known.shape[0], 1)
        rows, tags, chances = np.zeros(0, np.intp), np.zeros(0, np.uint32), np.zeros(0)
        for portion in in_batches(portions, _BATCH_PAIRS // min(width, known.shape[1])):
            found, scores = self._chances(portion, known[portion.rows], width)
            lacking = (scores > 0) & predictable[found]
            rows = np.append(rows, portion.rows[np.nonzero(lacking)[0]])
            tags, chances = np.append(tags, found[lacking]), np.append(chances, scores[lacking])
            floor = np.partition(chances, -limit)[-limit] if 0 < limit < len(chances) else 0
            likely = np.flatnonzero(chances >= floor)
            kept = likely[np.lexsort((tags[likely], rows[likely], -chances[likely]))[:limit]]
            rows, tags, chances = rows[kept], tags[kept], chances[kept]
        best = zip(rows.tolist(), tags.tolist(), chances.tolist(), strict=True)
        return [entry for entry in best if entry[:2] not in excluded][:wanted]

    def _check_state(self) -> None:
        if min(self.scale, self.n_rows) <= 0 or self.counts.min() < 0 or not 0 <= self.given < 1:
            raise ValueError("the state for missing tags is inconsistent")
