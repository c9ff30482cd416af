"""One fit: tune the heads, score held-out rows, calibrate, and train on everything."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._features.block import Rows
from scantly._features.sentences import reads_sentences
from scantly._heads.calibration import Calibrated, calibrate, uninformed
from scantly._heads.head import Holding
from scantly._heads.held_out import HeldOutScores
from scantly._heads.scoring import Member, Scorer
from scantly._heads.support import Support
from scantly._heads.tree import TreeLearner
from scantly._support.runtime import Job
from scantly._tagger.examples import Examples
from scantly._tagger.judging import Guesses
from scantly._tagger.parts import Options, Part, choose_parts, reads_names
from scantly._tagger.recipe import Recipe
from scantly._tagger.tuning import most_held
from scantly.metrics import inverse_propensity

_ENOUGH_TO_CALIBRATE, _MOST_TO_CALIBRATE = 20_000, 40_000
# Each fold of a tree costs a whole tree.
_ENOUGH_FOR_A_TREE, _MOST_FOR_A_TREE = 2400, 10_000
# Rows without features get the tags of such rows in training, steadied by this many usual ones.
_USUAL_ROWS = 20
_UNINFORMED_THRESHOLD = 0.3


@dataclass(frozen=True)
class Trained:
    members: list[Member]
    calibrated: Calibrated
    featureless: NDArray
    counts: NDArray
    gains: NDArray | None
    threshold: float
    scored: HeldOutScores | None
    guesses: Guesses | None
    """Both are None if no row could be held out."""
    leaves_one_out: bool
    choices: dict[str, Any]
    """For the report."""

    def scorer(self, rows: Rows, job: Job) -> Scorer:
        return Scorer.of(self.members, rows, self.calibrated.calibrations, self.featureless, job)


@dataclass(frozen=True)
class _Team:
    """Some heads, and how they are combined."""

    parts: list[Part]
    scored: HeldOutScores | None
    calibrated: Calibrated

    def guesses(self, gains: NDArray | None) -> Guesses | None:
        if (scored := self.scored) is None:
            return None
        held, keys = scored.ranked, self.calibrated.chances * scored.predictable
        keys = keys if gains is None else keys * gains[held.tags]
        return Guesses(held.rows, held.tags, keys, scored.truth, scored.row_weights)


def train(examples: Examples, reserved: NDArray, options: Options, job: Job) -> Trained:
    """The rows that `reserved` marks have no say in the choice of settings and heads."""
    parts = choose_parts(examples, reserved, options, job.part(0.0, 0.7))
    job.part(0.7, 0.85)
    scored = _held_out_scores(parts, examples, reserved)
    team = _combine(parts, scored, examples, options)
    if options.encoder_is_optional and scored is not None:
        team = _without_a_harmful_encoder(team, scored, examples, reserved, options)
    first, gains = team.parts[0], None
    counts = first.learner.problem.counts
    if options.favor_rare:
        gains = inverse_propensity(counts, max(len(examples.weights), 1)).astype(np.float32)
    guesses = team.guesses(gains)
    job.part(0.85, 1)
    members = [part.member() for part in team.parts]
    choices = {
        "n_features": sum({id(m.features): m.features.width for m in members}.values()),
        "model": "tree" if isinstance(first.learner, TreeLearner) else "flat",
        "heads": [
            {"name": member.name, "share": share}
            for member, share in zip(members, team.calibrated.shares, strict=True)
        ],
        "chosen": asdict(first.noise if isinstance(first.noise, Recipe) else Recipe()),
        "trials": list(first.trials),
    }
    return Trained(
        members,
        team.calibrated,
        _featureless(first, examples),
        counts,
        gains,
        _UNINFORMED_THRESHOLD if guesses is None else guesses.threshold(gains),
        team.scored,
        guesses,
        first.learner.leaves_one_out(first.noise),
        choices,
    )


def _held_out_scores(
    parts: list[Part], examples: Examples, reserved: NDArray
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


def _by_name(parts: list[Part], examples: Examples) -> bool:
    return examples.names.given and reads_names(parts)


def _combine(
    parts: list[Part], scored: HeldOutScores | None, examples: Examples, options: Options
) -> _Team:
    if scored is None:
        beliefs, counts = [part.belief for part in parts], parts[0].learner.problem.counts
        return _Team(parts, None, uninformed(beliefs, counts, _by_name(parts, examples)))
    halves = examples.draw(0.5, options.seed)[scored.heads[0].rows]
    return _Team(parts, scored, calibrate(scored, halves, options.seed, examples.job))


def _without_a_harmful_encoder(
    team: _Team, scored: HeldOutScores, examples: Examples, reserved: NDArray, options: Options
) -> _Team:
    kept = [at for at, part in enumerate(team.parts) if not reads_sentences(part)]
    if len(kept) == len(team.parts):
        return team
    parts = [team.parts[at] for at in kept]
    heads, beliefs = [scored.heads[at] for at in kept], [part.belief for part in parts]
    scored = replace(scored, heads=heads, beliefs=beliefs, by_name=_by_name(parts, examples))
    plain = _combine(parts, scored, examples, options)
    both = [guesses for each in (team, plain) if (guesses := each.guesses(None))]
    (after, weights), (before, _) = (guesses.marks(1.0)["ndcg_at_5"] for guesses in both)
    shares = weights * ~reserved[both[0].rows]
    shares /= shares.sum() or 1.0
    loss = (shares * (before - after)).sum()
    # Few rows often show a small loss by chance, and they are where an encoder helps most.
    return (
        plain if loss > np.sqrt(np.square(shares * (before - after - loss)).sum()) + 1e-9 else team
    )


def _featureless(first: Part, examples: Examples) -> NDArray:
    X, Y, weights = first.learner.problem.X, examples.Y, examples.weights
    if not Y.nnz:
        return np.full(Y.shape[1], min(0.01, 1 / Y.shape[1]), np.float32)
    usual = Y.T @ weights / weights.sum()
    empty = weights * (X.getnnz(axis=1)[: len(weights)] == 0) if sp.issparse(X) else 0 * weights
    chances = (Y.T @ empty + _USUAL_ROWS * usual) / (empty.sum() + _USUAL_ROWS)
    return chances.clip(max=1).astype(np.float32)
