"""Which settings the tagger tries, in what order, and on how many rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tree
from scantly._features.numbers import scalings_for
from scantly._features.vectoriser import FeatureBuilder, Vectoriser
from scantly._features.words import Words
from scantly._heads.flat import FlatLearner
from scantly._heads.head import Learner, Problem
from scantly._heads.splits import Fold, Splits
from scantly._heads.tree import ChunkFitter, TreeLearner
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger.recipe import Recipe
from scantly._tagger.search import Search, Trial

_NOISE_LADDER = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 8.0, 20.0, 60.0, 200.0)
_MOST_TAGS_TO_ENRICH = 1500
# In characters. A shorter text is all opening.
_LONG_TEXT = 200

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


def spare_fold(splits: Splits, n_tags: int) -> Fold | None:
    """The first fold that the search does not score, where the search needs every row it does."""
    searched = splits.covering(_ENOUGH_TO_COMPARE, _MOST_TO_COMPARE)
    tight = sum(len(fold.held) for fold in searched) < 2 * _ENOUGH_TO_COMPARE
    return (
        next(iter(splits.folds[len(searched) :]), None) if tight and n_tags <= _FLAT_TAGS else None
    )


@dataclass(frozen=True)
class Corpus:
    """Training rows and their tags, from which each recipe builds its own features."""

    builder: FeatureBuilder
    Y: Matrix
    names: NDArray
    weights: NDArray
    splits: Splits
    reserved: NDArray
    """Marks the rows that inform no choice, so that they can judge the result."""
    seed: int
    rejected: Matrix | None = None

    def take(self, rows: NDArray, tags: NDArray) -> "Corpus":
        builder, Y = self.builder.take(rows), self.Y[:, tags]
        splits = self.splits.take(rows, Y.getnnz(axis=1) > 0)
        names, weights, reserved = self.names[tags], self.weights[rows], self.reserved[rows]
        return Corpus(builder, Y[rows], names, weights, splits, reserved, self.seed)

    def name_rows(self, features: Vectoriser, job: Job) -> tuple[Matrix, Matrix] | None:
        """Features and tags for the tag names that are mostly made of known terms."""
        if not self.builder.rows.texts or self.names.dtype != object:
            return None
        X = features.of_texts(self.names.tolist(), job)
        shares = np.square(features.weights) * [isinstance(b, Words) for b in features.blocks]
        known = np.asarray(X.power(2).sum(axis=1)).ravel() > 0.5 * shares.sum()
        usable = np.flatnonzero(known & (self.Y.getnnz(axis=0) > 0))
        return (X[usable], sp.identity(len(known), format="csr")[usable]) if len(usable) else None

    def problem(self, recipe: Recipe, job: Job) -> Problem:
        features, X = self.builder.build(recipe)
        problem = Problem(X, self.Y, self.weights, self.splits, self.seed, self.rejected)
        names = self.name_rows(features, job) if recipe.tag_names else None
        return problem if names is None else problem.with_rows(*names)


def _scalings(builder: FeatureBuilder) -> list[str]:
    """Those worth trying, the likeliest first."""
    rows, sources = builder.rows, builder.sources
    if len(sources) == 1 and not (rows.texts or rows.categories):
        return scalings_for(rows.numbers[sources[0]])
    return ["standardised", "as given"] if sources else []


def first_recipe(builder: FeatureBuilder) -> Recipe:
    """Where the search starts."""
    mixed = builder.rows.texts and (builder.sources or builder.rows.categories)
    return Recipe(scaling=next(iter(_scalings(builder)), None), number_share=0.2 if mixed else 0.0)


def _needs_tree(X: Matrix, n_tags: int) -> bool:
    if not sp.issparse(X):
        return X.shape[1] * n_tags > 5 * _FLAT_WEIGHTS
    large = n_tags > _FLAT_TAGS or X.shape[1] * n_tags > _FLAT_WEIGHTS
    # With few groups, a row would visit most of them anyway.
    slow = X.nnz * n_tags > _FLAT_STEPS and n_tags > 12 * tree.OUTPUTS
    return (large or slow) and n_tags > 3 * tree.OUTPUTS


def _sample(corpus: Corpus, many_tags: bool) -> Corpus:
    """All of a modest corpus, or random rows; with many tags, the rows of a few random ones."""
    (n_rows, n_tags), random = corpus.Y.shape, np.random.default_rng(corpus.seed)
    rows, tags, most = np.arange(n_rows), np.arange(n_tags), _SAMPLE_ROWS
    if many_tags and n_tags > _SAMPLE_TAGS:
        # Drawn in proportion to the root of their counts, so that enough rows have them.
        keys = random.exponential(size=n_tags) / np.sqrt(corpus.Y.getnnz(axis=0) + 1e-9)
        tags, most = np.sort(np.argsort(keys)[:_SAMPLE_TAGS]), _SAMPLE_ROWS // 4
        rows = np.flatnonzero(corpus.Y[:, tags].getnnz(axis=1))
    elif n_rows <= most:
        return corpus
    return corpus.take(np.sort(random.permutation(rows)[:most]), tags)


class Tuner:
    """Chooses the recipe of one linear head, and whether it is flat or a tree."""

    def __init__(self, corpus: Corpus, recipe: Recipe, without: Collection[str], job: Job) -> None:
        """`without` names settings to leave at their first values, to measure what each adds."""
        self.corpus, self.recipe, self._without = corpus, recipe, without
        self.trials: list[Trial] = []
        self._job, self._progress = Job(job.threads), job.progress
        self._search: Search | None = None

    def tune(self, tree: bool | str, fit_chunks: ChunkFitter | None) -> Learner:
        """Leaves the best recipe in `recipe`, and returns the learner for the whole corpus."""
        corpus, n_tags = self.corpus, self.corpus.Y.shape[1]

        def wants_tree() -> bool:
            if tree != "auto":
                return bool(tree)
            return _needs_tree(corpus.builder.build(self.recipe)[1], n_tags)

        many_tags = wants_tree()
        sample = _sample(corpus, many_tags)
        self._begin(sample)
        self._tune_features(sample)
        if many_tags or wants_tree():
            learner = TreeLearner(corpus.problem(self.recipe, self._job), self._job, fit_chunks)
            self.recipe = replace(self.recipe, gaussian=1.0)
            if sample is not corpus and learner.problem.X.size > _MOST_TO_GROW_AGAIN:
                self._begin(sample, TreeLearner(sample.problem(self.recipe, self._job), self._job))
            else:
                self._begin(corpus, learner)
            self._try("gaussian", _NOISE_LADDER, ladder=True)
            return learner
        self._try("gaussian", _NOISE_LADDER, ladder=True)
        self._try("blankout", (0.0, 0.25, 1.0), ladder=True)
        self._try("per_feature_noise", [True])
        if 1 < n_tags <= _MOST_TAGS_TO_ENRICH:
            self._try("enrichment", (0.0, 0.2, 0.5), ladder=True)
        if self._search is not None and sample is corpus:
            return self._search.learner
        return FlatLearner(corpus.problem(self.recipe, self._job), self._job)

    def recipe_without(self, silent: NDArray) -> Recipe:
        """What the search would have chosen if these rows, numbered as copies, had had no vote.

        It ends at the first trial that would have gone the other way, and so misses later gains.
        """
        for trial in self.trials:
            if (winner := trial.without(silent).winner) != trial.winner:
                return winner
        return self.recipe

    def _begin(self, corpus: Corpus, learner: Learner | None = None) -> None:
        """Go on from the best recipe so far, with flat models of `corpus` or with `learner`."""
        job, self._search = self._job, None

        def learner_for(recipe: Recipe) -> Learner:
            return learner or FlatLearner(corpus.problem(recipe, job), job)

        most = most_held(_MOST_TO_COMPARE, corpus.Y.shape[1] if learner is None else 1)
        if folds := corpus.splits.covering(_ENOUGH_TO_COMPARE, most):
            self._search = Search(
                self.recipe, learner_for, folds, corpus.reserved, self.trials, job
            )

    def _try(self, setting: str, values: Any, *, ladder: bool = False) -> None:
        if self._search is None or setting in self._without:
            return
        (self._search.walk if ladder else self._search.choose)(setting, values)
        self.recipe = self._search.recipe
        if self._progress:
            self._progress(len(self.trials) / (len(self.trials) + 6))

    def _tune_features(self, corpus: Corpus) -> None:
        texts = corpus.builder.rows.texts
        self._try("scaling", _scalings(self.corpus.builder))
        if texts:
            if np.median([len(text) for text in corpus.builder.rows.joined()]) > _LONG_TEXT:
                self._try("opening_weight", (0.0, 0.5, 1.0), ladder=True)
            self._try("character_share", (0.0, 0.5, 0.8), ladder=True)
            self._try("separate_texts", [True] * (len(texts) > 1))
            if self.recipe.number_share:
                self._try("number_share", (0.01, 0.05, 0.2, 0.5, 0.8), ladder=True)
            if corpus.name_rows(corpus.builder.build(self.recipe)[0], Job(1)) is not None:
                self._try("tag_names", [True])
