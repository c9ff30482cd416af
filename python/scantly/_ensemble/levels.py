"""One level of a tree of label columns, as if it had a classifier of its own."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from scantly._ensemble.answers import Assessment, Shortlist, WrongLabel
from scantly._ensemble.appraising import Appraising
from scantly._evidence.aside import split
from scantly._evidence.tree import levels_of
from scantly._support.intervals import caution, mean_interval
from scantly._support.validation import Matrix
from scantly._trust.appraisal import Appraisal, Filled, Tested
from scantly._trust.guesses import Guesses

_WIDTH = 20


def known_in(column: str) -> str:
    """The name under which X may have people's labels of that column, set aside."""
    return f"label in {column}"


class Level(ClassifierMixin, BaseEstimator):
    """The names at one depth of `model`, a `Classifier` of paths, which all the levels share.

    A row's prediction is the name on its likeliest path, so the levels never contradict each other.
    """

    def __init__(self, model: Any, columns: Sequence[str], depth: int) -> None:
        self.model, self.columns, self.depth = model, columns, depth
        paths = [levels_of(path, model.tree_.separator) for path in model.classes_.tolist()]
        self._names = np.array([[*path, *[""] * len(columns)][: len(columns)] for path in paths])
        own = self._names[:, depth]
        self.classes_ = np.unique(own[own != ""])
        # Leaves × names. A path that ends above this level has none.
        self._sums = sp.csr_matrix(own[:, None] == self.classes_, dtype=np.float64)
        self.column_kinds_ = model.column_kinds_
        self.layout_, self.report_ = model.layout_, model.report_

    def measured(self, X: Any) -> Self:
        """With this level's own figures in its report. X is that of the fit."""
        held, known = self.out_of_fold(), self.model._known
        truth = known.candidates[held.rows] @ self._sums > 0
        hits = truth[np.arange(len(held.rows)), held.labels[:, 0]] if len(held.rows) else []
        hits = np.ravel(hits)[truth.getnnz(axis=1) == 1].astype(float)
        figures: dict[str, Any] = {"held_out": {}, "intervals": {}}
        if len(hits):
            interval = mean_interval(hits, None)
            figures["held_out"]["accuracy"] = float(hits.mean())
            figures["intervals"]["accuracy"] = interval
            figures["caution"] = caution(len(hits), interval)
        self.report_ = self.model.report_ | figures | self.appraise(X).report()
        return self

    def set_params(self, **settings: Any) -> Self:
        self.model.set_params(**settings)
        return self

    def assess(self, X: Any, k: int = 5) -> Assessment:
        """As for a `Classifier`. A row keeps to the labels that it has at the other levels."""
        labels, chances, counts, novelty = self.model.assess(X, len(self._names))
        cells = split(X)[1]
        for depth, column in enumerate(self.columns):
            if depth != self.depth and known_in(column) in cells:
                known = np.array(cells[known_in(column)], str)[:, None]
                agrees = (known == "") | (self._names[labels, depth] == known)
                chances = (chances + 1e-12) * agrees
        totals = chances.sum(axis=1, keepdims=True)
        guesses = Guesses(labels, chances / np.maximum(totals, 1e-300), counts * (totals[:, 0] > 0))
        return Assessment(*self.summed(guesses, k), novelty)

    def summed(self, guesses: Guesses, k: int) -> Guesses:
        """From guesses of leaves. The name on the best path comes first."""
        chances = (guesses.matrix(len(self._names)) @ self._sums).toarray()
        best = np.take_along_axis(guesses.labels, guesses.chances.argmax(axis=1)[:, None], 1)
        chosen = self._sums[best[:, 0]].toarray()
        labels = np.argsort(-chances - 2 * chosen, axis=1, kind="stable")[:, :k]
        counts = guesses.counts * chosen.any(axis=1)
        return Guesses(labels, np.take_along_axis(chances, labels, 1).clip(max=1), counts)

    def predict(self, X: Any) -> NDArray:
        """An empty string where the likeliest path ends above this level."""
        labels, _, counts, _ = self.assess(X, 1)
        return np.where(counts, self.classes_[labels[:, 0]], "")

    def predict_proba(self, X: Any) -> NDArray:
        labels, chances, *_ = self.assess(X, len(self.classes_))
        return np.take_along_axis(chances, np.argsort(labels, axis=1), 1)

    def novelty(self, X: Any) -> NDArray:
        return self.model.novelty(X)

    def by_rule(self, X: Any) -> list[list[str]]:
        places = {leaf: at for at, leaf in enumerate(self.model.classes_.tolist())}
        names = self._names[:, self.depth].tolist()
        return [[names[places[leaf]] for leaf in row] for row in self.model.by_rule(X)]

    def out_of_fold(self) -> Shortlist:
        rows, labels, chances = self.model.out_of_fold()
        guesses = Guesses(labels, chances, np.ones(len(rows), int))
        return Shortlist(rows, *self.summed(guesses, len(self.classes_))[:2])

    def appraise(self, X: Any, chosen: Any = (), checked: Any = ()) -> Appraisal:
        return _LevelAppraising(self, self._sums, self.model._read(X)).appraise(chosen, checked)

    def wrong_labels(self, X: Any, y: Any, limit: int = 100) -> list[WrongLabel]:
        """`y` has each row's name, or a set of them."""
        leaves, own = self.model.classes_, self._names[:, self.depth]
        names = [[row] if isinstance(row, str) else list(row or ()) for row in y]
        under = [set(leaves[np.isin(own, row)].tolist()) or None for row in names]
        name_of = dict(zip(leaves.tolist(), own.tolist(), strict=True))
        return [
            WrongLabel(row, y[row], name_of[better], score)
            for row, _, better, score in self.model.wrong_labels(X, under, limit)
            if name_of[better]
        ]

    def explain(self, x: Any, label: str, k: int = 10) -> Any:
        """What speaks for the likeliest path through that name."""
        [chances] = self.model.predict_proba(x) * (self._names[:, self.depth] == label)
        return self.model.explain(x, self.model.classes_[chances.argmax()], k)


class _LevelAppraising(Appraising):
    def __init__(self, level: Level, sums: Matrix, rows: Any) -> None:
        known = level.model._known
        names = known.candidates @ sums > 0
        # A row that is labelled only at a parent still tests that parent's level.
        is_named = known.candidates @ (sums.getnnz(axis=1) == 0) == 0
        settled = is_named & (names.getnnz(axis=1) == 1)
        truth = sp.csr_matrix(names.multiply(settled[:, None]) > 0, dtype=np.float64)
        self._level, self._sums, self._leaves = level, sums, Appraising(level.model, rows, known)
        super().__init__(level.model, rows, known._replace(truth=truth, settled=settled))

    def _are_listed(self) -> NDArray:
        return super()._are_listed() @ self._sums > 0

    def _tested(self, rows: NDArray) -> Tested:
        guesses, _, is_repeat = self._leaves._tested(rows)
        return Tested(self._level.summed(guesses, _WIDTH), self._known.truth[rows], is_repeat)

    def _filled(self, sample: NDArray, n_rows: int, k: int = 1) -> Filled:
        filled = self._leaves._filled(sample, n_rows, _WIDTH)
        return filled._replace(guesses=self._level.summed(filled.guesses, k))
