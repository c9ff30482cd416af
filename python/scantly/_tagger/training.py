"""The whole fit: tune, score held-out rows, calibrate, and train on everything."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tagger
from scantly._labels.tags import Tags
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger import tuning
from scantly._tagger.calibration import Calibrator
from scantly._tagger.evidence import Evidence
from scantly._tagger.features import Block, FeatureBuilder
from scantly._tagger.flat import FlatLearner
from scantly._tagger.inputs import Rows
from scantly._tagger.learner import Learner
from scantly._tagger.missing import fit_finder
from scantly._tagger.recipe import Recipe
from scantly._tagger.splits import make_splits
from scantly._tagger.tree import ChunkFitter, TreeLearner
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
    blocks: list[Block]
    model: dict[str, Any]
    calibration: dict[str, Any]
    finder: dict[str, Any]
    counts: NDArray
    gains: NDArray | None
    threshold: float
    report: dict[str, Any]


def train(
    rows: Rows, tags: Tags, weights: NDArray, groups: Any, options: Options, job: Job
) -> Trained:
    quiet = Job(job.threads)
    corpus, recipe, scalings = _prepare(rows, tags, weights, groups, options, quiet)
    tuner = tuning.Tuner(recipe, options.without, job.part(0.05, 0.7))
    learner = _tune(corpus, tuner, scalings, options, quiet)
    recipe, counts, is_tree = tuner.recipe, corpus.counts, isinstance(learner, TreeLearner)
    gains = None
    if options.favor_rare:
        gains = inverse_propensity(counts, len(corpus.weights)).astype(np.float32)

    job.part(0.7, 0.85)
    evidence, chances, held_out = _evidence(corpus, learner, recipe), None, None
    calibrator, threshold = Calibrator.uninformed(len(counts)), 0.3
    if evidence is not None:
        halves = np.random.default_rng(corpus.seed).random(len(corpus.weights) + 1) < 0.5
        halves = halves[np.unique(corpus.splits.copies, return_inverse=True)[1]][evidence.held.rows]
        calibrator, chances = Calibrator.fit(evidence, halves, corpus.seed, quiet)
        threshold, held_out = _judge(evidence, chances, gains)
        held_out["method"] = "leave-one-out" if learner.leaves_one_out(recipe) else "folds"
    finder = fit_finder(corpus.Y, evidence, chances, calibrator.ceiling, quiet)
    del evidence

    job.part(0.85, 1)
    model, calibration = learner.final(recipe), calibrator.state(counts)
    calibration["featureless"] = _featureless(learner.problem.X, corpus)
    if is_tree:
        calibration["table"] = np.ascontiguousarray(calibration["table"][:, model["tags"]])
    report = {
        "n_rows": len(corpus.weights),
        "n_tags": len(counts),
        "n_features": learner.problem.X.shape[1],
        "model": "tree" if is_tree else "flat",
        "chosen": asdict(recipe),
        "held_out": held_out,
        "trials": tuner.trials,
    }
    blocks = corpus.builder.build(recipe)[0]
    return Trained(blocks, model, calibration, finder, counts, gains, threshold, report)


def _prepare(
    rows: Rows, tags: Tags, weights: NDArray, groups: Any, options: Options, job: Job
) -> tuple[tuning.Corpus, Recipe, list[str]]:
    """Drops the rows of weight zero, and splits the rest."""
    used, Y = np.flatnonzero(weights), tags.matrix
    dropped = len(used) < len(weights)
    builder = FeatureBuilder(rows.take(used) if dropped else rows, job)
    recipe, scalings = tuning.first_recipe(builder.rows)
    hashes = np.zeros(len(weights), np.uint64)
    hashes[used] = tagger.row_hashes(builder.build(recipe)[1], job)
    splits = make_splits(options.cv, groups, hashes, options.seed).take(used, Y.getnnz(axis=1) > 0)
    weights = weights[used] / weights[used].mean()
    corpus = tuning.Corpus(
        builder, Y[used] if dropped else Y, tags.names, weights, splits, options.seed
    )
    return corpus, recipe, scalings


def _tune(
    corpus: tuning.Corpus, tuner: tuning.Tuner, scalings: list[str], options: Options, job: Job
) -> Learner:
    """Leaves the best recipe in `tuner`, and returns the learner for the whole corpus."""

    def wants_tree() -> bool:
        if options.tree != "auto":
            return bool(options.tree)
        return tuning.needs_tree(corpus.builder.build(tuner.recipe)[1], corpus.Y.shape[1])

    many_tags, sample = wants_tree(), None
    if corpus.builder.rows.texts or len(scalings) > 1:
        sample = tuning.sample_for_tuning(corpus, many_tags, job)
        tuner.begin(sample)
        tuner.tune_features(sample, scalings)
    if many_tags or wants_tree():
        learner = TreeLearner(corpus.problem(tuner.recipe, job), job, options.fit_chunks)
        tuner.recipe = replace(tuner.recipe, gaussian=1.0)
        tuner.begin(corpus, learner)
        tuner.tune_tree()
        return learner
    if sample is None:
        sample = tuning.sample_for_tuning(corpus, False, job)
        tuner.begin(sample)
    tuner.tune_flat(corpus.Y.shape[1])
    reused = tuner.learner() if sample is corpus else None
    return reused or FlatLearner(corpus.problem(tuner.recipe, job), job)


def _evidence(corpus: tuning.Corpus, learner: Learner, recipe: Recipe) -> Evidence | None:
    if isinstance(learner, TreeLearner):
        folds = corpus.splits.covering(_ENOUGH_FOR_A_TREE, _MOST_FOR_A_TREE)
    else:
        folds = corpus.splits.covering(_ENOUGH_TO_CALIBRATE, corpus.most_held(_MOST_TO_CALIBRATE))
    if not folds:
        return None
    width = int(np.clip(16 + 3 * corpus.Y.nnz / corpus.Y.shape[0], 20, 64))
    return Evidence.of(
        learner.held_out(recipe, folds, width), corpus.Y, corpus.weights, corpus.counts
    )


def _judge(
    evidence: Evidence, chances: NDArray, gains: NDArray | None
) -> tuple[float, dict[str, Any]]:
    """The threshold with the best micro-F1, in which tags count by their gains; and the figures."""
    best, truth = evidence.best, evidence.truth
    gains = np.ones(truth.shape[1], np.float32) if gains is None else gains
    pair_weights = np.broadcast_to(evidence.row_weights[:, None], chances.shape)
    keys = chances * gains[best.tags]
    likely = np.flatnonzero(keys >= min(0.01, keys.max()))
    order = likely[np.argsort(-keys.ravel()[likely], kind="stable")]
    ranked, labels, weights = (a.ravel()[order] for a in (keys, best.labels, pair_weights))

    def f1_curve(worth: NDArray) -> NDArray:
        counted = weights * worth[best.tags.ravel()[order]].astype(np.float64)
        wanted = (evidence.row_weights * (truth @ worth)).sum()
        return 2 * np.cumsum(counted * labels) / np.maximum(np.cumsum(counted) + wanted, 1e-30)

    following = np.append(ranked[1:], 0)
    cut = int(np.argmax(f1_curve(gains) * (ranked > following)))
    ndcg, row_weights = evidence.row_ndcg(keys)
    firsts = np.take_along_axis(best.labels, keys.argmax(axis=1)[:, None], axis=1)
    figures = {
        "n_rows": len(keys),
        "ndcg_at_5": float((ndcg * row_weights).sum() / (row_weights.sum() or 1.0)),
        "precision_at_1": float(np.average(firsts[:, 0], weights=evidence.row_weights)),
        "micro_f1": float(f1_curve(np.ones_like(gains))[cut]),
    }
    return max(float(ranked[cut] + following[cut]) / 2, 1e-3), figures


def _featureless(X: Matrix, corpus: tuning.Corpus) -> NDArray:
    weights = corpus.weights
    usual = corpus.Y.T @ weights / weights.sum()
    empty = weights * (X.getnnz(axis=1)[: len(weights)] == 0) if sp.issparse(X) else 0 * weights
    chances = (corpus.Y.T @ empty + _USUAL_ROWS * usual) / (empty.sum() + _USUAL_ROWS)
    return chances.clip(max=1).astype(np.float32)
