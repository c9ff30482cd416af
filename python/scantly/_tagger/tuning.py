"""Which settings the tagger tries, in what order, and on how many rows."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from scantly._core import tree
from scantly._support.runtime import Job
from scantly._support.validation import Matrix
from scantly._tagger import features
from scantly._tagger.flat import FlatLearner
from scantly._tagger.inputs import Rows
from scantly._tagger.learner import Learner, Problem
from scantly._tagger.recipe import Recipe
from scantly._tagger.scaling import scalings_for
from scantly._tagger.search import Search
from scantly._tagger.splits import Splits

_NOISE_LADDER = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 8.0, 20.0, 60.0, 200.0)
_MOST_TAGS_TO_ENRICH = 1500

# Held-out rows that tell settings apart, and the most that are scored.
_ENOUGH_TO_COMPARE, _MOST_TO_COMPARE = 2400, 10_000
_MOST_HELD_SCORES = 30_000_000
_SAMPLE_ROWS, _SAMPLE_TAGS = 50_000, 250

# Beyond any of these, a flat model is too large or too slow to tune.
_FLAT_TAGS, _FLAT_WEIGHTS, _FLAT_STEPS = 2000, 50_000_000, 3e9


@dataclass(frozen=True)
class Corpus:
    """Training rows and their tags, from which each recipe builds its own features."""

    builder: features.FeatureBuilder
    Y: Matrix
    names: NDArray
    weights: NDArray
    splits: Splits
    seed: int

    @property
    def counts(self) -> NDArray:
        return self.Y.getnnz(axis=0)

    def most_held(self, wanted: int) -> int:
        return max(1, min(wanted, _MOST_HELD_SCORES // self.Y.shape[1]))

    def take(self, rows: NDArray, tags: NDArray, job: Job) -> "Corpus":
        builder, Y = features.FeatureBuilder(self.builder.rows.take(rows), job), self.Y[:, tags]
        splits = self.splits.take(rows, Y.getnnz(axis=1) > 0)
        return Corpus(builder, Y[rows], self.names[tags], self.weights[rows], splits, self.seed)

    def name_rows(self, blocks: list[features.Block], job: Job) -> tuple[Matrix, Matrix] | None:
        """Features and tags for the tag names that are mostly made of known terms."""
        if not self.builder.rows.texts or self.names.dtype != object:
            return None
        X = features.of_tag_names(blocks, self.names.tolist(), job)
        text_share = sum(block["weight"] ** 2 for block in blocks if "text" in block)
        known = np.asarray(X.power(2).sum(axis=1)).ravel() > 0.5 * text_share
        usable = np.flatnonzero(known & (self.counts > 0))
        return (X[usable], sp.identity(len(known), format="csr")[usable]) if len(usable) else None

    def problem(self, recipe: Recipe, job: Job) -> Problem:
        blocks, X = self.builder.build(recipe)
        problem = Problem(X, self.Y, self.weights, self.splits, self.seed)
        names = self.name_rows(blocks, job) if recipe.tag_names else None
        return problem if names is None else problem.with_rows(*names)


def first_recipe(rows: Rows) -> tuple[Recipe, list[str]]:
    """Where the search starts, and the scalings to try."""
    scalings = [] if rows.numbers is None else scalings_for(rows.numbers)
    if rows.texts and scalings:
        scalings = ["standardised", "as given"]
    return Recipe(next(iter(scalings), None), 0.2 if rows.texts and scalings else 0.0), scalings


def needs_tree(X: Matrix, n_tags: int) -> bool:
    if not sp.issparse(X):
        return X.shape[1] * n_tags > 5 * _FLAT_WEIGHTS
    large = n_tags > _FLAT_TAGS or X.shape[1] * n_tags > _FLAT_WEIGHTS
    # With few groups, a row would visit most of them anyway.
    slow = X.nnz * n_tags > _FLAT_STEPS and n_tags > 12 * tree.OUTPUTS
    return (large or slow) and n_tags > 3 * tree.OUTPUTS


def sample_for_tuning(corpus: Corpus, many_tags: bool, job: Job) -> Corpus:
    """All of a modest corpus, or random rows; with many tags, the rows of a few random ones."""
    (n_rows, n_tags), random = corpus.Y.shape, np.random.default_rng(corpus.seed)
    rows, tags, most = np.arange(n_rows), np.arange(n_tags), _SAMPLE_ROWS
    if many_tags and n_tags > _SAMPLE_TAGS:
        # Drawn in proportion to the root of their counts, so that enough rows have them.
        keys = random.exponential(size=n_tags) / np.sqrt(corpus.counts + 1e-9)
        tags, most = np.sort(np.argsort(keys)[:_SAMPLE_TAGS]), _SAMPLE_ROWS // 4
        rows = np.flatnonzero(corpus.Y[:, tags].getnnz(axis=1))
    elif n_rows <= most:
        return corpus
    return corpus.take(np.sort(random.permutation(rows)[:most]), tags, job)


class Tuner:
    """`without` names settings to leave at their first values, for measuring what each adds."""

    def __init__(self, recipe: Recipe, without: Collection[str], job: Job) -> None:
        self.recipe, self._without, self._job = recipe, without, job
        self.trials: list[dict[str, Any]] = []
        self._search: Search | None = None

    def begin(self, corpus: Corpus, learner: Learner | None = None) -> None:
        """Go on from the best recipe so far, with flat models of `corpus` or with `learner`."""
        job, self._search = Job(self._job.threads), None
        most = corpus.most_held(_MOST_TO_COMPARE) if learner is None else _MOST_TO_COMPARE
        if folds := corpus.splits.covering(_ENOUGH_TO_COMPARE, most):
            self._search = Search(
                self.recipe,
                lambda recipe: learner or FlatLearner(corpus.problem(recipe, job), job),
                folds,
                corpus.counts,
                job,
            )

    def learner(self) -> Learner | None:
        return None if self._search is None else self._search.learner

    def _try(self, setting: str, values: Any, *, ladder: bool = False) -> bool:
        search, before = self._search, self.recipe
        if search is None or setting in self._without:
            return False
        (search.walk if ladder else search.choose)(setting, values)
        self.recipe = search.recipe
        self.trials += search.trials
        search.trials.clear()
        if self._job.progress:
            self._job.progress(len(self.trials) / (len(self.trials) + 6))
        return self.recipe != before

    def tune_features(self, corpus: Corpus, scalings: list[str]) -> None:
        texts = corpus.builder.rows.texts
        self._try("scaling", scalings)
        if texts:
            self._try("character_share", (0.0, 0.5, 0.8), ladder=True)
            self._try("separate_texts", [True] * (len(texts) > 1))
            if scalings:
                self._try("number_share", (0.01, 0.05, 0.2, 0.5, 0.8), ladder=True)
            if corpus.name_rows(corpus.builder.build(self.recipe)[0], Job(1)) is not None:
                self._try("tag_names", [True])

    def tune_flat(self, n_tags: int) -> None:
        self._try("gaussian", _NOISE_LADDER, ladder=True)
        self._try("blankout", (0.0, 0.25, 1.0), ladder=True)
        self._try("per_feature_noise", [True])
        if 1 < n_tags <= _MOST_TAGS_TO_ENRICH:
            self._try("enrichment", (0.0, 0.2, 0.5), ladder=True)

    def tune_tree(self) -> None:
        self._try("gaussian", _NOISE_LADDER, ladder=True)
