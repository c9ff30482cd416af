"""Finds the tags that rows most likely lack, from their features and from their other tags."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from scipy.special import expit

from scantly._core import tagger
from scantly._heads.tag_constants import FINDER_WEIGHTS, SCORE_SCALE
from scantly._labels.ranking import look_up
from scantly._modelfile.schema import Array, Record
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.calibration import Calibrated
from scantly._tagger.held_out import HeldOutScores
from scantly._tagger.pairs import (
    SCORE_TERMS,
    Pairs,
    Penalties,
    Term,
    centred_log,
    fit_logistic,
    score_terms,
)
from scantly._tagger.unseen import Portion

_NO_TAG = np.iinfo(np.uint32).max
# Candidates that the known tags add to those from the features.
_IMPLIED = 6
_RIVALS = 16
# (candidate, known tag) pairs to learn from, which is what the time grows with.
_MOST_PAIRS = 1_500_000
# Loose deviations find more tags, and firm ones keep the very first guesses sound: both are used.
_LOOSE, _FIRM = Penalties(deviation=0.1), Penalties(deviation=3.0)
# Under the calibrator's own ceiling, the surest guesses would all look alike.
_HEADROOM = 1.3
# With weights of its own, a rarer tag would be suggested wherever it scored as on one of its rows.
_FEWEST_TO_DEVIATE = 10
# Whoever asks for missing tags expects some to be missing, however complete the tags look.
_MOST_GIVEN = 0.75
# `score_terms`, those from the row's other tags, and two on the score's share.
_N_TERMS = 14
_PLACES = {"root": 1, "one": 3, "frequency": 4, "largest conditional": len(SCORE_TERMS) + 2}
_PRIOR = SCORE_TERMS + [Term(0.0)] * (_N_TERMS - len(SCORE_TERMS))
# A false pair is plain if its chance is under these, by its features and by any other tag.
_PLAIN_CHANCE, _PLAIN_CONDITIONAL = 0.02, 0.1
_BATCH_PAIRS = 2**20

_Table = Annotated[Matrix, Array(np.float32, "labels", "labels", sparse=True)]


class MissingTag(NamedTuple):
    row: int
    tag: Any
    score: float


class _Candidates(NamedTuple):
    tags: NDArray
    real: NDArray
    """False in the spare places that no tag filled."""
    scores: NDArray
    evidence: NDArray
    """The terms that come from the rows' other tags."""

    def terms(self, frequency: NDArray) -> list[NDArray]:
        # A high score means less where the row's other tags score high too.
        share = self.scores.clip(min=0)
        share /= share[:, :_RIVALS].sum(axis=1, keepdims=True) + np.float32(0.3)
        of_score = score_terms(self.scores, self.scores[:, :1], frequency)
        return [*of_score, *self.evidence, share, share * self.evidence[0]]


def _table(left: Matrix, right: Matrix) -> Matrix:
    # Turning the product from columns to rows leaves its indices sorted.
    return sp.csc_matrix(left.T @ right, dtype=np.float32).tocsr()


def _without_the_boost(
    known: Matrix, tags: NDArray, scores: NDArray, usual: float, job: Job
) -> tuple[NDArray, NDArray]:
    """A training row's own tags score far higher than any that the finder learnt from."""
    own = look_up(known, tags) > 0
    rival = np.where(own, usual, scores).max(axis=1, keepdims=True, initial=usual)
    order, scores = tagger.top_k(np.minimum(scores, rival, dtype=np.float32), tags.shape[1], job)
    return np.take_along_axis(tags, order, axis=1), scores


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
    def fit(
        cls, Y: Matrix, scored: HeldOutScores | None, calibrated: Calibrated, job: Job
    ) -> "Finder":
        """Hide each held-out row's tags one at a time, and learn to find them again."""
        counts, n_tags, chances = Y.getnnz(axis=0), Y.shape[1], calibrated.chances
        empty = sp.csr_matrix((n_tags, n_tags), dtype=np.float32)
        weights = np.zeros((n_tags, _N_TERMS), np.float32)
        for term, weight in FINDER_WEIGHTS.items():
            weights[:, _PLACES[term]] = weight
        self = cls(
            _table(Y, Y),
            empty,
            empty,
            counts.astype(np.float32),
            Y.shape[0] or 1,
            SCORE_SCALE,
            weights,
        )
        if scored is None:
            return self
        if len(scored.heads) > 1:
            scored = scored.reranked(chances)
            chances = scored.ranked.scores
        held, truth = scored.ranked, scored.truth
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
        known = truth[rows]
        found = self._describe(known, held.labels[rows], held.scores[rows], chances[rows], job)
        tags, real, frequency = found.tags, found.real, centred_log(counts).take(found.tags)
        labels = (look_up(known, tags) > 0) & real
        # A tag of one row cannot be found again once it is hidden, so it teaches nothing.
        usable, pooled = (
            (counts > 1)[tags] & ~scored.support.untestable[tags],
            counts < _FEWEST_TO_DEVIATE,
        )
        if scored.support.is_natural(counts):
            # A tag that is really missing is missing from its count too.
            others = scored.support.at(np.arange(len(tags))[:, None], tags)[1]
            usable = others > 0
            frequency = np.where(pooled.take(tags), centred_log(counts, others), frequency)
        terms = found.terms(frequency)
        plain = terms[_PLACES["largest conditional"]] < _PLAIN_CONDITIONAL**0.5
        plain[:, : chances.shape[1]] &= chances[rows] < _PLAIN_CHANCE
        pairs = Pairs.of(terms, tags, labels, scored.row_weights[rows, None] * (real & usable))
        pairs = pairs.thinned(plain)
        ceilings = [min(1.0, _HEADROOM * calibrated.ceiling)]
        firm, _ = fit_logistic(pairs, _PRIOR, pooled, ceilings, job, _FIRM)
        loose, _ = fit_logistic(pairs, _PRIOR, pooled, ceilings, job, _LOOSE, firm)
        weights = ((firm + loose) / 2).astype(np.float32)
        return replace(self, weights=weights, given=min(calibrated.ceiling, _MOST_GIVEN))

    def _describe(
        self, known: Matrix, tags: NDArray, scores: NDArray, own: NDArray | None, job: Job
    ) -> _Candidates:
        tags, terms = tagger.describe_candidates(self, known, tags, scores, own, _IMPLIED, job)
        real = tags != _NO_TAG
        return _Candidates(tags * real, real, terms[0] / np.float32(self.scale), terms[1:])

    def _chances(self, portion: Portion, known: Matrix, width: int) -> tuple[NDArray, NDArray]:
        """Each row's candidates, and the chance that it lacks them; 0 for those to pass over."""
        scorer = portion.scorer
        tags, scores = scorer.top_k(width)
        if portion.in_sample:
            tags, scores = _without_the_boost(known, tags, scores, self.scale, scorer.job)
        candidates = self._describe(known, tags, scores, None, scorer.job)
        found, real = candidates.tags, candidates.real
        terms = candidates.terms(centred_log(self.counts)[found])
        logits = np.einsum("rck,rck->rc", np.stack(terms, axis=-1), self.weights[found])
        wanted = real & (look_up(known, found) == 0)
        if scorer.banned is not None:
            wanted &= look_up(scorer.banned, found) == 0
        # That nobody gave a tag is itself evidence against it.
        return found, expit(logits.astype(np.float64) + np.log1p(-self.given)) * wanted

    def find(
        self,
        portions: Iterable[Portion],
        known: Matrix,
        predictable: NDArray,
        limit: int,
        spare: int,
    ) -> list[tuple[int, int, float]]:
        """The likeliest (row, tag, chance), from `spare` more candidates a row than usual."""
        width = 24 + spare + int(known.getnnz(axis=1).max(initial=0))
        width += 2 * limit // max(known.shape[0], 1)
        step = max(1, _BATCH_PAIRS // min(width, known.shape[1]))
        rows, tags, chances = np.zeros(0, np.intp), np.zeros(0, np.uint32), np.zeros(0)
        for whole in portions:
            scorer = whole.scorer
            scorer = replace(scorer, calibrations=None) if len(scorer.heads) == 1 else scorer
            for start in range(0, len(scorer), step):
                batch = whole.rows[start : start + step]
                portion = whole._replace(rows=batch, scorer=scorer[start : start + step])
                found, scores = self._chances(portion, known[batch], width)
                lacking = (scores > 0) & predictable[found]
                rows = np.append(rows, batch[np.nonzero(lacking)[0]])
                tags, chances = np.append(tags, found[lacking]), np.append(chances, scores[lacking])
                floor = np.partition(chances, -limit)[-limit] if 0 < limit < len(chances) else 0
                likely = np.flatnonzero(chances >= floor)
                kept = likely[np.lexsort((tags[likely], rows[likely], -chances[likely]))[:limit]]
                rows, tags, chances = rows[kept], tags[kept], chances[kept]
        return list(zip(rows.tolist(), tags.tolist(), chances.tolist(), strict=True))

    def _check_state(self) -> None:
        if not (
            self.scale > 0 and self.n_rows > 0 and self.counts.min() >= 0 and 0 <= self.given < 1
        ):
            raise ValueError("the state for missing tags is inconsistent")
