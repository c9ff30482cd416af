"""Scores held-out rows with each head, and learns how to combine the heads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scantly._features.sentences import reads_sentences
from scantly._heads.calibration import Calibrated, Lessons, calibrate, uninformed
from scantly._heads.head import Holding
from scantly._heads.held_out import HeldOutScores
from scantly._heads.support import Support
from scantly._heads.tree import TreeLearner
from scantly._support.intervals import gains_clearly
from scantly._support.runtime import Job
from scantly._tagger.examples import Examples
from scantly._tagger.judging import Guesses
from scantly._tagger.parts import Options, Part, reads_names
from scantly._tagger.tuning import most_held

_ENOUGH_TO_CALIBRATE, _MOST_TO_CALIBRATE = 20_000, 40_000
# Each fold of a tree costs a whole tree.
_ENOUGH_FOR_A_TREE, _MOST_FOR_A_TREE = 2400, 10_000


@dataclass(frozen=True)
class Team:
    """Some heads, and how they are combined."""

    parts: Sequence[Part]
    scored: HeldOutScores | None
    calibrated: Calibrated

    @cached_property
    def guesses(self) -> Guesses | None:
        """None if no row could be held out."""
        if (scored := self.scored) is None:
            return None
        held, keys = scored.ranked, self.calibrated.chances * scored.predictable
        return Guesses(held.rows, held.tags, keys, scored.truth, scored.row_weights)


@dataclass(frozen=True)
class Lineup:
    """The team of all the heads and, if the encoder may be left out, the team without it."""

    whole: Team
    plain: Team | None = None

    @classmethod
    def of(
        cls,
        parts: Sequence[Part],
        examples: Examples,
        reserved: NDArray,
        options: Options,
        job: Job,
    ) -> "Lineup":
        teams = _lessons_for_teams(parts, examples, reserved, options, job)
        return cls(*(_combine(own, lessons, examples, job) for own, lessons in teams))

    def best(self, silent: NDArray) -> Team:
        """The rows that `silent` marks have no say."""
        if self.plain is None:
            return self.whole
        both = [team.guesses for team in (self.whole, self.plain) if team.guesses]
        (after, weights), (before, _) = (guesses.marks(1.0)["ndcg_at_5"] for guesses in both)
        # Few rows often show a small loss by chance, and they are where an encoder helps most.
        harms = gains_clearly(before - after, weights * ~silent[both[0].rows], margin=1.0)
        return self.plain if harms else self.whole


def _lessons_for_teams(
    parts: Sequence[Part], examples: Examples, reserved: NDArray, options: Options, job: Job
) -> list[tuple[Sequence[Part], Lessons | None]]:
    """The matrices of every score live only as long as this call."""
    if (scored := _held_out_scores(parts, examples, reserved)) is None:
        return [(parts, None)]
    halves, teams = examples.draw(0.5, options.seed)[scored.heads[0].rows], [(parts, scored)]
    kept = [at for at, part in enumerate(parts) if not reads_sentences(part)]
    if len(kept) < len(parts) and options.encoder_is_optional:
        plain = [parts[at] for at in kept]
        heads, beliefs = [scored.heads[at] for at in kept], [part.belief for part in plain]
        by_name = _by_name(plain, examples)
        teams.append((plain, replace(scored, heads=heads, beliefs=beliefs, by_name=by_name)))
    return [(own, Lessons.of(scores, halves, options.seed, job)) for own, scores in teams]


def _held_out_scores(
    parts: Sequence[Part], examples: Examples, reserved: NDArray
) -> HeldOutScores | None:
    (n_rows, n_tags), problem = examples.Y.shape, parts[0].learner.problem
    enough, most = _ENOUGH_TO_CALIBRATE, _MOST_TO_CALIBRATE
    if has_tree := isinstance(parts[0].learner, TreeLearner):
        enough, most = _ENOUGH_FOR_A_TREE, _MOST_FOR_A_TREE
    # The folds must reach some of the reserved rows.
    order = np.concatenate([np.zeros(0, bool), *(reserved[f.held] for f in examples.splits.folds)])
    enough = max(enough, int(order.argmax()) + 1 if order.any() else 0)
    # A tree on its own needs no matrix of every score.
    most = most if has_tree and len(parts) == 1 else most_held(most, n_tags)
    if not (folds := examples.splits.covering(enough, most)):
        return None
    width = int(np.clip(16 + 3 * examples.Y.nnz / n_rows, 20, 64)) + 4 * (len(parts) - 1)
    support = Support.of(problem, folds)
    counts_others = len(parts) > 1 and support.is_natural(problem.counts)
    holding = Holding(full_rates=not counts_others)
    heads = [part.learner.held_out(part.noise, folds, width, holding) for part in parts]
    scored = HeldOutScores.of(heads, [part.belief for part in parts], problem, support)
    scored = replace(scored, by_name=_by_name(parts, examples), counts_others=counts_others)
    return scored if scored.informative else None


def _by_name(parts: Sequence[Part], examples: Examples) -> bool:
    return examples.names.given and reads_names(parts)


def _combine(parts: Sequence[Part], lessons: Lessons | None, examples: Examples, job: Job) -> Team:
    if lessons is None:
        beliefs, counts = [part.belief for part in parts], parts[0].learner.problem.counts
        return Team(parts, None, uninformed(beliefs, counts, _by_name(parts, examples)))
    return Team(parts, lessons.scored, calibrate(lessons, job))
