"""Scores held-out rows with each head, and learns how to combine the heads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._ensemble.fitting import out_of_fold
from scantly._heads.head import Calibration, HeldOut, Holding, Learner
from scantly._heads.names import FixedLearner
from scantly._heads.problem import Problem
from scantly._heads.splits import rows_of
from scantly._heads.tag_constants import ENCODER_MARGIN, SCORE_SCALE, USUAL_LARGEST, Prior
from scantly._heads.tree import TreeLearner
from scantly._labels.ranking import best_first
from scantly._support.intervals import gains_clearly
from scantly._support.runtime import Job
from scantly._tagger.guesses import Guesses
from scantly._tagger.held_out import HeldOutRows, HeldOutScores
from scantly._tagger.tuning import most_held

_ENOUGH_TO_CALIBRATE, _MOST_TO_CALIBRATE = 20_000, 40_000
# Each fold of a tree costs a whole tree.
_ENOUGH_FOR_A_TREE, _MOST_FOR_A_TREE = 2400, 10_000


class Combination(NamedTuple):
    """Some heads, and how they are combined. The last three are None if no row was held out."""

    learners: list[Learner]
    calibrations: list[Calibration]
    shares: list[float]
    """How much each head counts, out of 1."""
    ceiling: float
    guesses: Guesses | None = None
    """From models of the other half of the rows."""
    best: HeldOutScores | None = None
    """The same tags with one score each: the only head's, or else their chance."""
    chances: NDArray | None = None
    """Those of `best`."""

    @classmethod
    def of(cls, learners: list[Learner], found: Any) -> "Combination":
        calibrations = [Calibration(*fields) for fields in found.calibrations]
        return cls(learners, calibrations, found.shares, found.ceiling)


def best_of(combinations: Sequence[Combination], silent: NDArray) -> Combination:
    """All the heads, unless the encoder harms. The rows that `silent` marks have no say."""
    whole, plain = combinations[0], combinations[-1]
    if plain is whole or whole.guesses is None or plain.guesses is None:
        return whole
    after, weights = whole.guesses.marks(1.0)["ndcg_at_5"]
    before, _ = plain.guesses.marks(1.0)["ndcg_at_5"]
    harms = gains_clearly(before - after, weights * ~silent[whole.guesses.rows], ENCODER_MARGIN)
    return plain if harms else whole


@dataclass(frozen=True)
class Combiner:
    problem: Problem
    has_vocabulary: bool
    """Whether tags that no row has are wanted."""
    encoder_is_optional: bool
    job: Job

    def __call__(self, learners: list[Learner], reserved: NDArray) -> list[Combination]:
        """That of all the heads and, if the encoder may be left out, that of the others."""
        if (scored := self._held_out_scores(learners, reserved)) is None:
            priors, counts = _priors(learners), self.problem.counts.tolist()
            scales = [prior.scale or SCORE_SCALE for prior in priors]
            found = tagger.uninformed(priors, scales, counts, self._by_name(learners))
            for (table, *_), prior, scale in zip(found.calibrations, priors, scales, strict=True):
                _, _, by_largest, constant, *_ = table
                by_largest -= prior.levelling / scale
                constant += prior.levelling / scale * USUAL_LARGEST
            return [Combination.of(learners, found)]
        combinations = [self._calibrate(learners, scored)]
        features = [learner.problem.features for learner in learners]
        kept = [at for at, own in enumerate(features) if not (own and own.encoders)]
        if len(kept) < len(learners) and self.encoder_is_optional:
            plain, heads = [learners[at] for at in kept], [scored.heads[at] for at in kept]
            scored = replace(
                scored, heads=heads, priors=_priors(plain), by_name=self._by_name(plain)
            )
            combinations.append(self._calibrate(plain, scored))
        return combinations

    def _by_name(self, learners: list[Learner]) -> bool:
        return self.has_vocabulary and any(isinstance(one, FixedLearner) for one in learners)

    def _held_out_scores(self, learners: list[Learner], reserved: NDArray) -> HeldOutScores | None:
        problem, (n_rows, n_tags) = self.problem, self.problem.Y.shape
        enough, most = _ENOUGH_TO_CALIBRATE, _MOST_TO_CALIBRATE
        if has_tree := isinstance(learners[0], TreeLearner):
            enough, most = _ENOUGH_FOR_A_TREE, _MOST_FOR_A_TREE
        # The folds must reach some of the reserved rows.
        order = reserved[rows_of(problem.splits.folds)]
        enough = max(enough, int(order.argmax()) + 1 if order.any() else 0)
        # A tree on its own needs no matrix of every score.
        most = most if has_tree and len(learners) == 1 else most_held(most, n_tags)
        if not (folds := problem.splits.covering(enough, most)):
            return None
        width = int(np.clip(16 + 3 * problem.Y.nnz / n_rows, 20, 64)) + 4 * (len(learners) - 1)
        rows = HeldOutRows(problem, folds)
        counts_others = len(learners) > 1 and rows.is_natural
        holding = Holding(width, full_rates=not counts_others)
        heads = out_of_fold(learners, problem, folds, holding, self.job)
        scored = HeldOutScores(
            rows, heads, _priors(learners), self._by_name(learners), counts_others
        )
        return scored if rows.has_support or scored.learns_from_unseen else None

    def _calibrate(self, learners: list[Learner], scored: HeldOutScores) -> Combination:
        """The result keeps no matrix of every score, since those are most of a fit's memory."""
        rows, seed = scored.rows, self.problem.seed
        halves = self.problem.splits.draw(0.5, seed)[rows.numbers]
        offsets = np.random.default_rng(seed).integers(len(halves), size=len(rows.counts))
        found = tagger.calibrate(scored, halves, offsets.tolist(), self.job)
        keys = found.chances * found.predictable
        guesses = Guesses(rows.numbers, found.tags, keys, rows.truth, rows.weights)
        if len(learners) == 1:
            chances = found.chances
            best = replace(scored, heads=[scored.heads[0]._replace(matrix=None)])
        else:
            tags, chances = best_first(found.tags, found.chances)
            best = HeldOutScores(rows, [HeldOut(tags, chances)])
        return Combination.of(learners, found)._replace(guesses=guesses, best=best, chances=chances)


def _priors(learners: list[Learner]) -> list[Prior]:
    return [learner.prior or Prior() for learner in learners]
