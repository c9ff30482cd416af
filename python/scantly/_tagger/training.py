"""One fit: tune the heads, score held-out rows, calibrate, and train on everything."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._heads.calibration import Calibrated
from scantly._heads.scoring import Member
from scantly._heads.tree import TreeLearner
from scantly._support.runtime import Job
from scantly._tagger.assessing import judge, juries
from scantly._tagger.examples import Examples
from scantly._tagger.judging import figures
from scantly._tagger.missing import Finder
from scantly._tagger.parts import Options, Part, choose_parts
from scantly._tagger.recipe import Recipe
from scantly._tagger.teams import Lineup
from scantly.metrics import inverse_propensity

# Rows without features get the tags of such rows in training, steadied by this many usual ones.
_USUAL_ROWS = 20
_UNINFORMED_THRESHOLD = 0.3


@dataclass(frozen=True)
class Trained:
    members: list[Member]
    calibrated: Calibrated
    finder: Finder
    featureless: NDArray
    counts: NDArray
    gains: NDArray | None
    threshold: float
    informed: bool
    """Whether any row could be held out."""
    report: dict[str, Any]


def train(examples: Examples, options: Options, job: Job) -> Trained:
    reserved, jurors = juries(examples, options.seed)
    parts = choose_parts(examples, reserved, options, job.part(0.0, 0.7))
    job.part(0.7, 0.85)
    lineup = Lineup.of(parts, examples, reserved, options, examples.job)
    team = lineup.best(reserved)
    first, guesses, gains = team.parts[0], team.guesses, None
    counts = first.learner.problem.counts
    if options.favor_rare:
        gains = inverse_propensity(counts, max(len(examples.weights), 1)).astype(np.float32)
    judged = judge(lineup, jurors, gains, examples, options)
    job.part(0.85, 1)
    members = [part.member() for part in team.parts]
    finder = Finder.fit(examples.Y, team.scored, team.calibrated, examples.job)
    method = "leave-one-out" if first.learner.leaves_one_out(first.noise) else "folds"
    report = {
        "n_features": sum({id(m.features): m.features.width for m in members}.values()),
        "model": "tree" if isinstance(first.learner, TreeLearner) else "flat",
        "heads": [
            {"name": member.name, "share": share}
            for member, share in zip(members, team.calibrated.shares, strict=True)
        ],
        "chosen": asdict(first.noise if isinstance(first.noise, Recipe) else Recipe()),
        "trials": [trial.summary() for trial in first.tuner.trials] if first.tuner else [],
    }
    return Trained(
        members,
        team.calibrated,
        finder,
        _featureless(first, examples),
        counts,
        gains,
        _UNINFORMED_THRESHOLD if guesses is None else guesses.times(gains).threshold(gains),
        guesses is not None,
        report | figures(judged, examples.splits.copies, method),
    )


def _featureless(first: Part, examples: Examples) -> NDArray:
    X, Y, weights = first.learner.problem.X, examples.Y, examples.weights
    if not Y.nnz:
        return np.full(Y.shape[1], min(0.01, 1 / Y.shape[1]), np.float32)
    usual = Y.T @ weights / weights.sum()
    empty = weights * (X.getnnz(axis=1)[: len(weights)] == 0) if sp.issparse(X) else 0 * weights
    chances = (Y.T @ empty + _USUAL_ROWS * usual) / (empty.sum() + _USUAL_ROWS)
    return chances.clip(max=1).astype(np.float32)
