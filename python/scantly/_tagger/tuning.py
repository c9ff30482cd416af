"""Which settings the tagger tries, in what order, and on how many rows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tagger, tree
from scantly._ensemble.search import Marks, Search
from scantly._features.vectoriser import FeatureBuilder, FeatureSettings, Vectoriser
from scantly._features.words import Words
from scantly._heads.flat import FlatLearner
from scantly._heads.head import Holding, Learner, Noise
from scantly._heads.problem import Problem
from scantly._heads.splits import Fold, rows_of
from scantly._heads.tag_constants import SEARCH_MARGIN
from scantly._heads.tree import ChunkFitter, TreeLearner
from scantly._labels.ranking import best_first, look_up, ndcg
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.held_out import HeldOutRows, HeldOutScores

_NOISE_LADDER = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 8.0, 20.0, 60.0, 200.0)
_MOST_TAGS_TO_ENRICH = 1500
# In characters. A shorter text is all opening.
_LONG_TEXT = 200

_CANDIDATES = 16
# Firm, because the calibrator is judged here on the rows that it was fitted to.
_DEVIATION = 30.0
# With fewer rows, none can be spared, so each fifth in turn tests what the others chose.
_ENOUGH_TO_RESERVE, _TEST_FOLDS = 1000, 5
# Held-out rows that tell settings apart, and the most that are scored.
_ENOUGH_TO_COMPARE, _MOST_TO_COMPARE = 2400, 10_000
_MOST_HELD_SCORES = 30_000_000
_SAMPLE_ROWS, _SAMPLE_TAGS = 50_000, 250
# With more entries than this, a tree's noise is chosen on the sample too.
_MOST_TO_GROW_AGAIN = 2_000_000

# Beyond any of these, a flat model is too large or too slow to tune.
_FLAT_TAGS, _FLAT_WEIGHTS, _FLAT_STEPS = 2000, 50_000_000, 3e9


def most_held(wanted: int, n_tags: int) -> int:
    return max(1, min(wanted, _MOST_HELD_SCORES // n_tags))


def test_folds(problem: Problem) -> tuple[NDArray, list[NDArray]]:
    """Masks of the rows that never vote in a choice, and of each set of rows that tests them."""
    splits, n_tags = problem.splits, problem.Y.shape[1]
    copies, folds = splits.copies, splits.folds
    if len(np.unique(copies)) < _ENOUGH_TO_RESERVE:
        held = (rows_of(folds[at::_TEST_FOLDS]) for at in range(min(_TEST_FOLDS, len(folds))))
        return np.zeros(len(copies), bool), [np.isin(copies, copies[rows]) for rows in held]
    searched = splits.covering(_ENOUGH_TO_COMPARE, _MOST_TO_COMPARE)
    # Where the search needs every row that it scores, a fold that it does not score is reserved.
    tight = len(rows_of(searched)) < 2 * _ENOUGH_TO_COMPARE
    if tight and n_tags <= _FLAT_TAGS and len(searched) < len(folds):
        reserved = np.isin(copies, copies[folds[len(searched)].held])
    else:
        reserved = splits.draw(1 / _TEST_FOLDS, problem.seed + 1)
    return reserved, [reserved]


@dataclass(frozen=True)
class Settings(Noise, FeatureSettings):
    """All that the tagger chooses for a linear head."""

    tag_names: bool = False
    """Whether each tag's name is also a training text for it."""

    @property
    def noise(self) -> Noise:
        return Noise(**{name: getattr(self, name) for name in vars(Noise())})

    @property
    def of_features(self) -> "Settings":
        return replace(self, **vars(Noise()))


@dataclass(frozen=True)
class Corpus:
    """Training rows and their tags, from which any settings build their own features."""

    builder: FeatureBuilder
    labels: Problem
    names: NDArray
    reserved: NDArray
    """Marks the rows that inform no choice, so that they can test the result."""

    def take(self, rows: NDArray, tags: NDArray) -> "Corpus":
        whole, Y = self.labels, self.labels.Y[:, tags]
        splits = whole.splits.take(rows, Y.getnnz(axis=1) > 0)
        weights = whole.weights[rows]
        labels = replace(whole, Y=Y[rows], weights=weights, splits=splits, rejected=None)
        return Corpus(self.builder.take(rows), labels, self.names[tags], self.reserved[rows])

    def name_rows(self, features: Vectoriser, job: Job) -> tuple[Matrix, Matrix] | None:
        """Features and tags for the tag names that are mostly made of known terms."""
        if not self.builder.texts or self.names.dtype != object:
            return None
        X = features.of_texts(self.names.tolist(), job)
        shares = np.square(features.weights) * [isinstance(b, Words) for b in features.blocks]
        known = np.asarray(X.power(2).sum(axis=1)).ravel() > 0.5 * shares.sum()
        usable = np.flatnonzero(known & (self.labels.Y.getnnz(axis=0) > 0))
        return (X[usable], sp.identity(len(known), format="csr")[usable]) if len(usable) else None

    def problem(self, settings: Settings, job: Job) -> Problem:
        features, X = self.builder.build(settings)
        problem = self.labels.on(features, X)
        names = self.name_rows(features, job) if settings.tag_names else None
        return problem if names is None else problem.with_rows(*names)


def _needs_tree(X: Matrix, n_tags: int) -> bool:
    if not sp.issparse(X):
        return X.shape[1] * n_tags > 5 * _FLAT_WEIGHTS
    large = n_tags > _FLAT_TAGS or X.shape[1] * n_tags > _FLAT_WEIGHTS
    # With few groups, a row would visit most of them anyway.
    slow = X.nnz * n_tags > _FLAT_STEPS and n_tags > 12 * tree.OUTPUTS
    return (large or slow) and n_tags > 3 * tree.OUTPUTS


def _sample(corpus: Corpus, many_tags: bool) -> Corpus:
    """All of a modest corpus, or random rows; with many tags, the rows of a few random ones."""
    (n_rows, n_tags), random = corpus.labels.Y.shape, np.random.default_rng(corpus.labels.seed)
    rows, tags, most = np.arange(n_rows), np.arange(n_tags), _SAMPLE_ROWS
    if many_tags and n_tags > _SAMPLE_TAGS:
        # Drawn in proportion to the root of their counts, so that enough rows have them.
        keys = random.exponential(size=n_tags) / np.sqrt(corpus.labels.Y.getnnz(axis=0) + 1e-9)
        tags, most = np.sort(np.argsort(keys)[:_SAMPLE_TAGS]), _SAMPLE_ROWS // 4
        rows = np.flatnonzero(corpus.labels.Y[:, tags].getnnz(axis=1))
    elif n_rows <= most:
        return corpus
    return corpus.take(np.sort(random.permutation(rows)[:most]), tags)


class _Comparison:
    """Marks rows by nDCG@5 after calibration, which favours stronger noise than raw scores do."""

    def __init__(
        self, corpus: Corpus, learner_for: Callable[[Settings], Learner], folds: list[Fold]
    ) -> None:
        self._learner_for, self._folds = learner_for, folds
        self._rows = rows = HeldOutRows(corpus.labels, folds)
        rows.weights *= ~corpus.reserved[rows.numbers]
        self._sizes = rows.truth.getnnz(axis=1)
        self._votes = rows.weights[self._sizes > 0]
        self._voters = corpus.labels.splits.copies[rows.numbers[self._sizes > 0]]
        self._ceiling: float | None = None
        self._learners: dict[Settings, Learner] = {}
        self._marks: dict[tuple[Settings, bool], NDArray] = {}

    def learners(self, *wanted: Settings) -> list[Learner]:
        """It lets go of those for any other features."""
        keys = [settings.of_features for settings in wanted]
        self._learners = {key: self._learners[key] for key in keys if key in self._learners}
        for key in keys:
            self._learners[key] = self._learners.get(key) or self._learner_for(key)
        return [self._learners[own.of_features].but(noise=own.noise) for own in wanted]

    def __call__(self, standing: Settings, rival: Settings) -> Marks:
        learners = self.learners(standing, rival)
        by_folds = not all(learner.leaves_one_out() for learner in learners)
        holding = Holding(_CANDIDATES, by_folds, leader=standing.noise)
        for settings, learner in zip((standing, rival), learners, strict=True):
            if (settings, by_folds) not in self._marks:
                self._marks[settings, by_folds] = self._mark(learner, holding)
        before, after = self._marks[standing, by_folds], self._marks[rival, by_folds]
        return Marks(before, after, self._votes, self._voters)

    def _mark(self, learner: Any, holding: Holding) -> NDArray:
        """The first call finds the ceiling for all."""
        held = learner.held_out(self._folds, holding)
        scored = HeldOutScores(self._rows, [held])
        logits, self._ceiling = tagger.fitted_logits(
            scored, learner.job, deviation=_DEVIATION, ceiling=self._ceiling
        )
        hits = look_up(self._rows.truth, best_first(held.labels, logits, 5)[0])
        return ndcg(hits, self._sizes, 5)[self._sizes > 0]


class Tuner:
    """Chooses the settings of one linear head, and whether it is flat or a tree."""

    learner: Learner
    """For the whole corpus, with the best settings."""

    def __init__(self, corpus: Corpus, fixed: Collection[str], job: Job) -> None:
        """`fixed` names the settings to leave at their first values."""
        self._corpus, self._fixed = corpus, fixed
        self.search = Search(Settings(**vars(corpus.builder.usual())), SEARCH_MARGIN)
        self._job, self._progress = Job(job.threads), job.progress
        self._comparison: _Comparison | None = None

    def tune(self, tree: bool | str, fit_chunks: ChunkFitter | None) -> None:
        learner = self._tune(tree, fit_chunks)
        # It holds the learners of the search, which may be large.
        self._comparison = vars(self.search)["compare"] = None
        name = "words" if self._corpus.builder.texts else "numbers"
        self.learner = learner.but(name=name, noise=self.search.settings.noise)

    def learner_for(self, settings: Settings) -> Learner:
        """The same kind of head, with other settings that were tried."""
        learner = self.learner
        if settings.of_features != self.search.settings.of_features:
            learner = type(learner)(self._corpus.problem(settings, self._job), self._job)
        return learner.but(name=self.learner.name, noise=settings.noise)

    def _tune(self, tree: bool | str, fit_chunks: ChunkFitter | None) -> Learner:
        corpus, search, job = self._corpus, self.search, self._job
        n_tags = corpus.labels.Y.shape[1]

        def wants_tree() -> bool:
            if tree != "auto":
                return bool(tree)
            return _needs_tree(corpus.builder.build(search.settings)[1], n_tags)

        many_tags = wants_tree()
        sample = _sample(corpus, many_tags)
        self._begin(sample)
        self._tune_features(sample)
        if many_tags or wants_tree():
            learner = TreeLearner(corpus.problem(search.settings, job), job, fit_chunks)
            search.settings = replace(search.settings, gaussian=1.0)
            if sample is not corpus and learner.problem.X.size > _MOST_TO_GROW_AGAIN:
                self._begin(sample, TreeLearner(sample.problem(search.settings, job), job))
            else:
                self._begin(corpus, learner)
            self._try(search.walk, "gaussian", _NOISE_LADDER)
            return learner
        self._try(search.walk, "gaussian", _NOISE_LADDER)
        self._try(search.walk, "blankout", (0.0, 0.25, 1.0))
        self._try(search.choose, "per_feature_noise", [True])
        if 1 < n_tags <= _MOST_TAGS_TO_ENRICH:
            self._try(search.walk, "enrichment", (0.0, 0.2, 0.5))
        if self._comparison is not None and sample is corpus:
            return self._comparison.learners(search.settings)[0]
        return FlatLearner(corpus.problem(search.settings, job), job)

    def _begin(self, corpus: Corpus, learner: Learner | None = None) -> None:
        """Go on from the best settings so far, with flat models of `corpus` or with `learner`."""
        job, self._comparison = self._job, None

        def learner_for(settings: Settings) -> Learner:
            return learner or FlatLearner(corpus.problem(settings, job), job)

        most = most_held(_MOST_TO_COMPARE, corpus.labels.Y.shape[1] if learner is None else 1)
        if folds := corpus.labels.splits.covering(_ENOUGH_TO_COMPARE, most):
            self.search.compare = self._comparison = _Comparison(corpus, learner_for, folds)

    def _try(self, way: Callable[[str, Any], None], setting: str, values: Any) -> None:
        if self._comparison is not None and setting not in self._fixed:
            way(setting, values)
        if self._progress:
            self._progress(len(self.search.trials) / (len(self.search.trials) + 6))

    def _tune_features(self, corpus: Corpus) -> None:
        builder, search = corpus.builder, self.search
        self._try(search.choose, "scaling", self._corpus.builder.scalings())
        if not builder.texts:
            return
        if np.median([len(text) for text in builder.blocks.rows.joined()]) > _LONG_TEXT:
            self._try(search.walk, "opening_weight", (0.0, 0.5, 1.0))
        self._try(search.walk, "character_share", (0.0, 0.5, 0.8))
        if len(builder.texts) > 1:
            self._try(search.choose, "separate_texts", [True])
        if search.settings.number_share:
            self._try(search.walk, "number_share", (0.01, 0.05, 0.2, 0.5, 0.8))
        if corpus.name_rows(builder.build(search.settings)[0], Job(1)) is not None:
            self._try(search.choose, "tag_names", [True])
