"""Scores held-out rows with each head, and learns how to combine the heads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scantly._ensemble.fitting import out_of_fold
from scantly._heads.head import Holding, Learner
from scantly._heads.names import FixedLearner
from scantly._heads.problem import Problem
from scantly._heads.splits import rows_of
from scantly._heads.tag_constants import ENCODER_MARGIN, Prior
from scantly._heads.tree import TreeLearner
from scantly._support.intervals import gains_clearly
from scantly._support.runtime import Job
from scantly._tagger.calibration import Calibrated, CalibrationPairs, calibrate, uninformed
from scantly._tagger.guesses import Guesses
from scantly._tagger.held_out import HeldOutScores
from scantly._tagger.support import Support
from scantly._tagger.tuning import most_held

_ENOUGH_TO_CALIBRATE, _MOST_TO_CALIBRATE = 20_000, 40_000
# Each fold of a tree costs a whole tree.
_ENOUGH_FOR_A_TREE, _MOST_FOR_A_TREE = 2400, 10_000


@dataclass(frozen=True)
class Combination:
    """Some heads, and how they are combined."""

    learners: list[Learner]
    scored: HeldOutScores | None
    calibrated: Calibrated

    @cached_property
    def guesses(self) -> Guesses | None:
        """None if no row could be held out."""
        if (scored := self.scored) is None:
            return None
        held, keys = scored.ranked, self.calibrated.chances * scored.predictable
        return Guesses(held.rows, held.labels, keys, scored.truth, scored.row_weights)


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
        if not (sets := self._pairs(learners, reserved)):
            by_name = self._by_name(learners)
            calibrated = uninformed(_priors(learners), self.problem.counts, by_name)
            return [Combination(learners, None, calibrated)]
        return [Combination(own, pairs.scored, calibrate(pairs, self.job)) for own, pairs in sets]

    def _by_name(self, learners: list[Learner]) -> bool:
        return self.has_vocabulary and any(isinstance(one, FixedLearner) for one in learners)

    def _pairs(
        self, learners: list[Learner], reserved: NDArray
    ) -> list[tuple[list[Learner], CalibrationPairs]]:
        """The matrices of every score live only as long as this call."""
        if (scored := self._held_out_scores(learners, reserved)) is None:
            return []
        seed, sets = self.problem.seed, [(learners, scored)]
        features = [learner.problem.features for learner in learners]
        kept = [at for at, own in enumerate(features) if not (own and own.encoders)]
        if len(kept) < len(learners) and self.encoder_is_optional:
            plain, heads = [learners[at] for at in kept], [scored.heads[at] for at in kept]
            others = replace(
                scored, heads=heads, priors=_priors(plain), by_name=self._by_name(plain)
            )
            sets.append((plain, others))
        halves = self.problem.splits.draw(0.5, seed)[scored.heads[0].rows]
        return [(own, CalibrationPairs.of(scores, halves, seed, self.job)) for own, scores in sets]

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
        support = Support.of(problem, folds)
        counts_others = len(learners) > 1 and support.is_natural(problem.counts)
        holding = Holding(width, full_rates=not counts_others)
        heads = out_of_fold(learners, problem, folds, holding, self.job)
        scored = HeldOutScores.of(heads, _priors(learners), problem, support)
        scored = replace(scored, by_name=self._by_name(learners), counts_others=counts_others)
        return scored if scored.informative else None


def _priors(learners: list[Learner]) -> list[Prior]:
    return [learner.prior or Prior() for learner in learners]
