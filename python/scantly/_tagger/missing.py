"""Finds the tags that rows most likely lack, from their features and from their other tags."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import expit

from scantly._core import tagger
from scantly._heads.tag_constants import FINDER_WEIGHTS, SCORE_SCALE, Prior
from scantly._labels.ranking import best_first, look_up
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.combining import Combination
from scantly._tagger.held_out import HeldOutScores
from scantly._tagger.pairs import Pairs, Sample, centred_log
from scantly._tagger.unseen import Portion, in_batches

_NO_TAG = np.iinfo(np.uint32).max
# Candidates that the known tags add to those from the features.
_IMPLIED = 6
_RIVALS = 16
# (candidate, known tag) pairs to learn from, which is what the time grows with.
_MOST_PAIRS = 1_500_000
# Loose deviations find more tags, and firm ones keep the very first guesses sound: both are used.
_LOOSE, _FIRM = 0.1, 3.0
# Under the calibrator's own ceiling, the surest guesses would all look alike.
_HEADROOM = 1.3
# With weights of its own, a rarer tag would be suggested wherever it scored as on one of its rows.
_FEWEST_TO_DEVIATE = 10
# Whoever asks for missing tags expects some to be missing, however complete the tags look.
_MOST_GIVEN = 0.75
# Seven terms of the score, five from the row's other tags, and two on the score's share.
_N_TERMS = 14
_PLACES = {"root": 1, "one": 3, "frequency": 4, "largest conditional": 9}
# A false pair is plain if its chance is under these, by its features and by any other tag.
_PLAIN_CHANCE, _PLAIN_CONDITIONAL = 0.02, 0.1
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
    weights: Annotated[NDArray, Array(np.float32, "labels", _N_TERMS)]
    given: float = 0.0
    """The share of the tags that apply which people give; 0 if it is not known."""

    @classmethod
    def fit(cls, Y: Matrix, combination: Combination, job: Job) -> "Finder":
        counts, n_tags = Y.getnnz(axis=0).astype(np.float32), Y.shape[1]
        empty = sp.csr_matrix((n_tags, n_tags), dtype=np.float32)
        weights = np.zeros((n_tags, _N_TERMS), np.float32)
        for term, weight in FINDER_WEIGHTS.items():
            weights[:, _PLACES[term]] = weight
        self = cls(_table(Y, Y), empty, empty, counts, Y.shape[0] or 1, SCORE_SCALE, weights)
        scored, chances = combination.best, combination.chances
        if scored is None or chances is None:
            return self
        held, truth = scored.ranked, scored.rows.truth
        places = held.labels.ravel(), np.arange(len(held.labels) + 1) * held.labels.shape[1]
        # Copied, because dropping the negligible chances works in place.
        predicted = sp.csr_matrix(
            (chances.ravel() * (chances.ravel() > 0.005), *places), truth.shape, copy=True
        )
        predicted.eliminate_zeros()
        observed = self.together if truth.nnz == Y.nnz else _table(truth, truth)
        expected = _table(truth, predicted)
        self = replace(self, observed=observed, expected=expected, scale=scored.scales[0])
        weights = self._learn(scored, chances, min(1.0, _HEADROOM * combination.ceiling), job)
        return replace(self, weights=weights, given=min(combination.ceiling, _MOST_GIVEN))

    def _learn(self, scored: HeldOutScores, chances: NDArray, ceiling: float, job: Job) -> NDArray:
        """Hide each held-out row's tags one at a time, and learn to find them again."""
        held, (tags, scores, _) = scored.rows, scored.ranked
        work = np.cumsum(held.truth.getnnz(axis=1) + 1) * (tags.shape[1] + _IMPLIED)
        rows = slice(max(1, int(np.searchsorted(work, _MOST_PAIRS))))
        pairs, real = self._describe(held.truth[rows], tags[rows], scores[rows], chances[rows], job)
        labels, support = held.at(rows, pairs.tags)
        # A tag of one row cannot be found again once it is hidden, so it teaches nothing.
        usable, pooled = held.testable[pairs.tags], held.counts < _FEWEST_TO_DEVIATE
        if held.is_natural:
            # A tag that is really missing is missing from its count too.
            usable, without = support > 0, centred_log(held.counts, support)
            pairs = pairs._replace(frequency=np.where(pooled[pairs.tags], without, pairs.frequency))
        _, _, root_of_conditional, *_ = pairs.extra
        plain = root_of_conditional < _PLAIN_CONDITIONAL**0.5
        plain[:, : chances.shape[1]] &= chances[rows] < _PLAIN_CHANCE
        sample = Sample(pairs, labels & real, held.weights[rows, None] * (real & usable))
        fit = partial(tagger.fit_logistic, sample.thinned(plain), Prior(), pooled, job)
        firm, _ = fit(deviation=_FIRM, ceiling=ceiling)
        loose, _ = fit(deviation=_LOOSE, ceiling=ceiling, near=firm)
        return ((firm + loose) / 2).astype(np.float32)

    def _describe(
        self, known: Matrix, tags: NDArray, scores: NDArray, own: NDArray | None, job: Job
    ) -> tuple[Pairs, NDArray]:
        """The candidates, and a mask that is false in the spare places that no tag filled."""
        tags, terms = tagger.describe_candidates(self, known, tags, scores, own, _IMPLIED, job)
        real, scores, evidence = tags != _NO_TAG, terms[0] / np.float32(self.scale), terms[1:]
        tags *= real
        # A high score means less where the row's other tags score high too.
        share = scores.clip(min=0)
        share /= share[:, :_RIVALS].sum(axis=1, keepdims=True) + np.float32(0.3)
        frequency = centred_log(self.counts.astype(np.float64)).take(tags)
        extra = [*evidence, share, share * evidence[0]]
        return Pairs(tags, frequency, [scores], [scores[:, 0].copy()], extra), real

    def _chances(self, portion: Portion, known: Matrix, width: int) -> tuple[NDArray, NDArray]:
        """Each row's candidates, and the chance that it lacks them; 0 for those to pass over."""
        scorer = portion.scorer
        scorer = replace(scorer, calibrations=None) if len(scorer.heads) == 1 else scorer
        tags, scores = scorer.top_k(width)
        if portion.in_sample:
            # A training row's own tags score far higher than any that the finder learnt from.
            others = np.where(look_up(known, tags) > 0, self.scale, scores)
            rival = others.max(axis=1, keepdims=True, initial=self.scale)
            tags, scores = best_first(tags, np.minimum(scores, rival))
        pairs, real = self._describe(known, tags, scores, None, scorer.job)
        logits = tagger.logits(pairs, self.weights.astype(np.float64)).astype(np.float64)
        wanted = real & (look_up(known, pairs.tags) == 0)
        if scorer.banned is not None:
            wanted &= look_up(scorer.banned, pairs.tags) == 0
        # That nobody gave a tag is itself evidence against it.
        return pairs.tags, expit(logits + np.log1p(-self.given)) * wanted

    def find(
        self,
        portions: Iterable[Portion],
        known: Matrix,
        predictable: NDArray,
        limit: int,
        excluded: set,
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
