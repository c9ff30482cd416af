"""The tagger's steps of the one fit."""

import warnings
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.preprocessing import normalize

from scantly._core import tagger
from scantly._ensemble.answers import Shortlist
from scantly._ensemble.fitting import Given, Known, Training
from scantly._ensemble.memory import Memory, read_rejected
from scantly._ensemble.novelty import FEWEST_FOR_THRESHOLD, fit_novelty, remoteness
from scantly._evidence.told import Told
from scantly._features.block import Rows
from scantly._features.cache import BlockCache
from scantly._features.fingerprints import row_hashes
from scantly._features.sentences import Encoders, with_sentences
from scantly._features.vectoriser import FeatureBuilder
from scantly._heads import tag_constants as constants
from scantly._heads.head import Learner, Member, Noise
from scantly._heads.kernel import Kernel, Measure
from scantly._heads.pool import Inputs, Pool
from scantly._heads.problem import Problem, TagProblem, Visible
from scantly._heads.splits import Splits, make_splits
from scantly._heads.tree import TreeLearner
from scantly._labels.ranking import best_first
from scantly._support.runtime import Job, caller_level
from scantly._support.validation import check_choice
from scantly._tagger.combining import Combiner, best_of
from scantly._tagger.given import read_given
from scantly._tagger.guesses import Guesses, figures, misfit
from scantly._tagger.heard import heard, weigh_votes
from scantly._tagger.missing import Finder
from scantly._tagger.tuning import Corpus, Settings, Tuner, test_folds
from scantly.metrics import inverse_propensity

# Rows without features get the tags of such rows in training, steadied by this many usual ones.
_USUAL_ROWS = 20
_MOST_FOR_NOVELTY = 300


class TagTraining(Training):
    task = "tag"
    progress = (0.7, 0.85)

    def __init__(self, model: Any, rows: Rows, given: Given, told: Told) -> None:
        super().__init__(model, rows, given, told)
        model._check_decision_rule()
        check_choice("favor", model.favor, ("overall", "rare_tags"))
        for name, value in [("tree", model.tree), ("kernel", model.kernel)]:
            if value not in ("auto", True, False):
                raise ValueError(f"{name} must be 'auto', True or False, not {value!r}.")
        self._tags, self._weights, self._vocabulary = read_given(
            given, len(rows), model.vocabulary, told
        )
        self._rejected = read_rejected(given.rejected, self._tags.matrix, self._tags.names, "tag")
        told.reject(self._rejected)
        self.used = np.flatnonzero(self._weights)
        self.labels = self._of_used(self._tags.matrix)
        settled = (self._weights > 0) & bool(self.labels.nnz)
        self.known = Known(self._tags.matrix, settled, ~settled, exclusive=False, seed=self.seed)

    def _of_used(self, matrix: Any) -> Any:
        return matrix if matrix is None or self._weights.all() else matrix[self.used]

    def search(self, rows: Rows, encoders: Encoders, job: Job) -> TagProblem:
        model, blocks = self.model, BlockCache(rows, encoders, job)
        builders, names = FeatureBuilder.for_each_head(blocks), self._vocabulary.names()
        vectors = self._name_vectors(blocks)
        spelt = bool(rows.texts and any(names) and (vectors or model.vocabulary is not None))
        if not (self.labels.nnz or vectors or spelt or len(self.told.voted)):
            raise ValueError(
                "With no tagged row, tags can be found only by their names. That needs text in X, "
                "and a vocabulary whose labels or descriptions are words."
            )
        weights = self._weights[self.used]
        problem = Problem(
            Inputs([np.zeros((len(rows), 0), np.float32)]),
            self.labels,
            weights / (weights.mean() if len(weights) else 1),
            self._split(builders, blocks.job),
            self.seed,
            self._of_used(self._rejected),
        )
        self._reserved, self._test_folds = test_folds(problem)
        fixed = set(model._without)
        if vectors or spelt:
            # Names are rows only for the tags in use, which would tell a held-out row its own.
            fixed.add("tag_names")
        if vectors:
            # The other heads leave so little to the words that their noise hardly matters.
            fixed.update(vars(Noise()))
        self._tuners: list[Tuner] = []
        for builder in builders if self.labels.nnz else []:
            tuner = Tuner(Corpus(builder, problem, self._tags.names, self._reserved), fixed, job)
            tuner.tune("auto" if self._tuners else model.tree, self.given.workers.fit_chunks)
            self._tuners.append(tuner)
        if self._tuners:
            problem = problem.on(*builders[0].build(self._tuners[0].search.settings))
        problem = replace(problem, evidence=self.told.testimony)
        self._problem = TagProblem(
            **{name: getattr(problem, name) for name in Problem.__dataclass_fields__},
            blocks=blocks,
            builder=builders[0],
            tuned=[tuner.learner for tuner in self._tuners],
            kernel=model.kernel,
            name_vectors=vectors,
            name_words=names if spelt else [],
            waiting=np.flatnonzero((self._weights == 0) | (not self.labels.nnz)),
            rows_at=lambda numbers: with_sentences(self.rows.take(numbers), encoders),
        )
        return self._problem

    def _name_vectors(self, blocks: BlockCache) -> dict[Any, NDArray]:
        """Halfway between the name and its description, whose wording would else drown the name."""
        texts = self._vocabulary.names() + self._vocabulary.sentences()
        return {
            encoder: normalize(np.add(*np.split(blocks.vectors_of(texts, encoder), 2)))
            for encoder in (blocks.encoders if any(texts) else [])
        }

    def _split(self, builders: list[FeatureBuilder], job: Job) -> Splits:
        """`cv` and `groups` speak of all the rows that were given."""
        if not self.labels.nnz:
            return Splits([], np.arange(len(self.used)), True)
        hashes = np.zeros(len(self._weights), np.uint64)
        for builder in builders:
            hashes[self.used] += tagger.row_hashes(builder.build(builder.usual())[1], job)
        splits = make_splits(self.model.cv, self.given.groups, hashes, self.seed)
        return splits.take(self.used, self._tags.matrix.getnnz(axis=1) > 0)

    def combine(self, learners: list[Learner], job: Job) -> list[Learner]:
        model, problem, told = self.model, self._problem, self.told
        total = constants.TRAINED_BESIDE_NAMES if problem.name_vectors else constants.Prior().root
        total *= 1 - sum(learner.share for learner in learners)
        share = constants.Prior(root=total / max(sum(not one.prior for one in learners), 1))
        learners = [learner.but(prior=learner.prior or share) for learner in learners]
        wants_all = model.vocabulary is not None or told.has_voters
        combiner = Combiner(problem, wants_all, model._encoder_is_optional(), Job(job.threads))
        combinations = combiner(learners, self._reserved)
        self._chosen = best_of(combinations, self._reserved)
        self._hashes = row_hashes(self.rows, job)
        weigh_votes(told, self._chosen.guesses, self.used, self._hashes, problem.Y.shape[1])
        self._gains = None
        if model.favor == "rare_tags":
            n_rows = max(len(problem.weights), 1)
            self._gains = inverse_propensity(problem.counts, n_rows).astype(np.float32)
            self._gains = told.tree.closed(self._gains[None])[0] if told.tree else self._gains

        # Each test fold is scored by the heads that the other rows would have chosen.
        self._tested: list[tuple[Guesses, float]] = []
        tried = {tuple(tuner.search.settings for tuner in self._tuners): combinations}
        for fold in self._test_folds if self._chosen.guesses else []:
            silent = problem.splits.copies[fold]
            if (key := tuple(tuner.search.without(silent) for tuner in self._tuners)) not in tried:
                pairs = zip(self._tuners, key, strict=True)
                linear = [tuner.learner_for(own).but(prior=share) for tuner, own in pairs]
                tried[key] = combiner(linear + learners[len(linear) :], fold)
            guesses = heard(told, best_of(tried[key], fold).guesses, self.used)
            if guesses and (own := fold[guesses.rows]).any():
                guesses = guesses.times(self._gains)
                voters = guesses if own.all() else guesses.where(~own)
                self._tested.append((guesses.where(own), voters.threshold(self._gains)))
        return self._chosen.learners

    def finish(self, members: list[Member], visible: Visible, job: Job) -> None:
        model, problem, chosen, gains = self.model, self._problem, self._chosen, self._gains
        told = self.told
        first, guesses = chosen.learners[0], heard(told, chosen.guesses, self.used)
        if guesses is None and problem.Y.nnz:
            grouped = self.given.groups is not None
            reason = " No tag is in more than one of the groups." if grouped else ""
            warnings.warn(
                "There are too few distinct tagged rows to hold any out, so the settings are "
                f"defaults and the probabilities are not calibrated.{reason}",
                stacklevel=caller_level(),
            )
        model._remember_tags(self._tags)
        model._members_, model._calibration_ = members, chosen.calibrations
        model._featureless_, model._gains_ = _featureless(problem), gains
        model._finder_ = Finder.fit(problem.Y, chosen, job)
        hashes, Y = self._hashes, self._tags.matrix
        model._memory_ = Memory.of(hashes, self._weights, Y, self._rejected, self.seed)
        model._pool_ = self._pool()
        model.threshold_ = guesses.times(gains).threshold(gains) if guesses else constants.THRESHOLD
        if told.evidence and told.evidence.least <= model.threshold_ < 0.99:
            told.evidence = replace(told.evidence, least=model.threshold_ + 0.01)
        model.tag_counts_, model.n_samples_seen_ = problem.counts, len(self.used)
        model._out_of_fold = _shortlist(guesses, self.used)
        search = self._tuners[0].search if self._tuners else None
        method = "leave-one-out" if first.leaves_one_out() else "folds"
        model.report_ = {
            "n_rows": len(self.used),
            "n_tags": len(self._tags.names),
            "n_features": sum(model._features_of(member).width for member in members),
            "model": "tree" if isinstance(first, TreeLearner) else "flat",
            "heads": [
                {"name": member.name, "share": share}
                for member, share in zip(members, chosen.shares, strict=True)
            ],
            "chosen": asdict(search.settings if search else Settings()),
            "trials": [trial.summary() for trial in search.trials] if search else [],
            "novelty_threshold": self._fit_novelty(guesses, job),
            **figures(self._tested, problem.splits.copies, method),
        }

    def _pool(self) -> Pool | None:
        """None for a model whose heads keep nothing of single rows, so that it stays so."""
        for learner in self._chosen.learners if len(self.used) else []:
            if learner.name in ("meaning", "kernel", "name") and learner.problem.features:
                measure: Measure = "cosine" if self.rows.texts else "euclidean"
                kernel = Kernel.of([learner.problem.X], [1.0], [measure])
                return Pool(learner.problem.features, kernel, self.used)
        return None

    def _fit_novelty(self, guesses: Guesses | None, job: Job) -> float | None:
        """The result is what few familiar rows pass."""
        self.model._novelty_ = np.array([1.0, 0.0, 0.0])
        tagged = np.flatnonzero(guesses.truth.getnnz(axis=1) if guesses else [])
        if guesses is None or len(tagged) < FEWEST_FOR_THRESHOLD:
            return None
        familiar = guesses.where(tagged[:_MOST_FOR_NOVELTY])
        to_pool = np.zeros(len(familiar.rows))
        if pool := self.model._pool_:
            anchors = pool.kernel.take(familiar.rows).anchors
            to_pool = remoteness(Inputs(anchors, pool, job).neighbours)
        signs = [misfit(familiar.keys.max(axis=1)), to_pool]
        self.model._novelty_, threshold = fit_novelty(signs, [1.0, 1.0 if pool else 0.0])
        return threshold


def _shortlist(guesses: Guesses | None, used: NDArray) -> Shortlist:
    if guesses is None:
        return Shortlist(used[:0], np.zeros((0, 1), np.intp), np.zeros((0, 1)))
    rows, firsts = np.unique(guesses.rows, return_index=True)
    return Shortlist(used[rows], *best_first(guesses.tags[firsts], guesses.keys[firsts]))


def _featureless(problem: Problem) -> NDArray:
    X, Y, weights = problem.X, problem.Y, problem.weights
    if not Y.nnz:
        return np.full(Y.shape[1], min(0.01, 1 / Y.shape[1]), np.float32)
    usual = Y.T @ weights / weights.sum()
    empty = weights * (X.getnnz(axis=1) == 0 if sp.issparse(X) else 0)
    chances = (Y.T @ empty + _USUAL_ROWS * usual) / (empty.sum() + _USUAL_ROWS)
    return chances.clip(max=1).astype(np.float32)
