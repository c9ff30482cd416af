"""The whole fit: tune, score held-out rows, calibrate, and train on everything."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._features.block import Rows
from scantly._features.vectoriser import FeatureBuilder
from scantly._heads.calibration import calibrate, uninformed
from scantly._heads.head import Calibration, Learner, Problem
from scantly._heads.held_out import HeldOutScores
from scantly._heads.scoring import Member
from scantly._heads.splits import make_splits
from scantly._heads.tree import ChunkFitter, TreeLearner
from scantly._labels.tags import Tags
from scantly._support.runtime import Job
from scantly._tagger.judging import judge
from scantly._tagger.missing import Finder
from scantly._tagger.tuning import Corpus, Tuner, first_recipe
from scantly.metrics import inverse_propensity

_ENOUGH_TO_CALIBRATE, _MOST_TO_CALIBRATE = 20_000, 40_000
# Each fold of a tree costs a whole tree.
_ENOUGH_FOR_A_TREE, _MOST_FOR_A_TREE = 2400, 10_000
# Rows without features get the tags of such rows in training, steadied by this many usual ones.
_USUAL_ROWS = 20


@dataclass(frozen=True)
class Options:
    cv: Any
    tree: bool | str
    favor_rare: bool
    seed: int
    without: Collection[str]
    fit_chunks: ChunkFitter | None


@dataclass(frozen=True)
class Trained:
    members: list[Member]
    calibrations: list[Calibration]
    featureless: NDArray
    finder: Finder
    counts: NDArray
    gains: NDArray | None
    threshold: float
    report: dict[str, Any]


def train(
    rows: Rows, tags: Tags, weights: NDArray, groups: Any, options: Options, job: Job
) -> Trained:
    quiet = Job(job.threads)
    tuners = _prepare(rows, tags, weights, groups, options, job.part(0.05, 0.7))
    first = tuners[0]
    learners = [
        tuner.tune(options.tree if tuner is first else "auto", options.fit_chunks)
        for tuner in tuners
    ]
    corpus, problem, gains = first.corpus, learners[0].problem, None
    if options.favor_rare:
        gains = inverse_propensity(problem.counts, len(corpus.weights)).astype(np.float32)

    job.part(0.7, 0.85)
    scored, held_out = _held_out_scores(tuners, learners), None
    calibrated, threshold = uninformed(problem.counts, len(learners)), 0.3
    if scored is not None:
        halves = np.random.default_rng(corpus.seed).random(len(corpus.weights) + 1) < 0.5
        halves = halves[np.unique(corpus.splits.copies, return_inverse=True)[1]]
        calibrated = calibrate(scored, halves[scored.ranked.rows], corpus.seed, quiet)
        threshold, held_out = judge(scored, calibrated.chances, gains)
        by_rows = learners[0].leaves_one_out(first.recipe)
        held_out["method"] = "leave-one-out" if by_rows else "folds"
    finder = Finder.fit(corpus.Y, scored, calibrated, quiet)
    del scored

    job.part(0.85, 1)
    members = [
        Member(
            "words" if tuner.corpus.builder.rows.texts else "numbers",
            tuner.corpus.builder.build(tuner.recipe)[0],
            learner.final(tuner.recipe),
        )
        for tuner, learner in zip(tuners, learners, strict=True)
    ]
    report = {
        "n_rows": len(corpus.weights),
        "n_tags": len(problem.counts),
        "n_features": sum(member.features.width for member in members),
        "model": "tree" if isinstance(learners[0], TreeLearner) else "flat",
        "chosen": asdict(first.recipe),
        "held_out": held_out,
        "trials": first.trials,
    }
    featureless, calibrations = _featureless(problem, corpus), calibrated.calibrations
    return Trained(
        members, calibrations, featureless, finder, problem.counts, gains, threshold, report
    )


def _prepare(
    rows: Rows, tags: Tags, weights: NDArray, groups: Any, options: Options, job: Job
) -> list[Tuner]:
    """Drops the rows of weight zero, splits the rest, and gives a tuner for each linear head."""
    used, Y = np.flatnonzero(weights), tags.matrix
    dropped, hashes = len(used) < len(weights), np.zeros(len(weights), np.uint64)
    builders = FeatureBuilder.for_each_head(rows.take(used) if dropped else rows, job)
    recipes = {builder: first_recipe(builder) for builder in builders}
    for builder, recipe in recipes.items():
        hashes[used] += tagger.row_hashes(builder.build(recipe)[1], Job(job.threads))
    splits = make_splits(options.cv, groups, hashes, options.seed).take(used, Y.getnnz(axis=1) > 0)
    shared = (Y[used] if dropped else Y, tags.names, weights[used] / weights[used].mean(), splits)
    return [
        Tuner(Corpus(builder, *shared, options.seed), recipe, options.without, job)
        for builder, recipe in recipes.items()
    ]


def _held_out_scores(tuners: list[Tuner], learners: list[Learner]) -> HeldOutScores | None:
    corpus, enough, most = tuners[0].corpus, _ENOUGH_TO_CALIBRATE, _MOST_TO_CALIBRATE
    if has_tree := isinstance(learners[0], TreeLearner):
        enough, most = _ENOUGH_FOR_A_TREE, _MOST_FOR_A_TREE
    # A tree on its own needs no matrix of every score.
    most = most if has_tree and len(learners) == 1 else corpus.most_held(most)
    if not (folds := corpus.splits.covering(enough, most)):
        return None
    width = int(np.clip(16 + 3 * corpus.Y.nnz / corpus.Y.shape[0], 20, 64))
    pairs = zip(tuners, learners, strict=True)
    heads = [learner.held_out(tuner.recipe, folds, width) for tuner, learner in pairs]
    return HeldOutScores.of(heads, learners[0].problem)


def _featureless(problem: Problem, corpus: Corpus) -> NDArray:
    X, weights = problem.X, corpus.weights
    usual = corpus.Y.T @ weights / weights.sum()
    empty = weights * (X.getnnz(axis=1)[: len(weights)] == 0) if sp.issparse(X) else 0 * weights
    chances = (corpus.Y.T @ empty + _USUAL_ROWS * usual) / (empty.sum() + _USUAL_ROWS)
    return chances.clip(max=1).astype(np.float32)
