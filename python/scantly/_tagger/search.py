"""Walks from a default recipe to a better one, a setting at a time, by held-out nDCG@5."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._heads.head import Belief, Holding, Learner
from scantly._heads.held_out import HeldOutScores
from scantly._heads.pairs import CEILINGS, Penalties, fit_logistic
from scantly._heads.splits import Fold
from scantly._heads.support import Support
from scantly._support.intervals import gains_clearly
from scantly._support.runtime import Job
from scantly._tagger.recipe import Recipe

_CANDIDATES = 16
# Firm, because the calibrator is judged here on the rows that it was fitted to.
_PENALTIES = Penalties(deviation=30.0)
# A change must gain this many standard errors, or few rows would chase noise.
_MARGIN = 0.3

_Scores = tuple[NDArray, NDArray]


@dataclass(frozen=True)
class Trial:
    """One change of one setting, and each tagged held-out row's nDCG@5 before and after it."""

    setting: str
    recipes: tuple[Recipe, Recipe]
    marks: tuple[NDArray, NDArray]
    votes: NDArray
    voters: NDArray
    """The rows, as `Splits.copies` numbers them."""

    @property
    def helps(self) -> bool:
        return gains_clearly(self.marks[1] - self.marks[0], self.votes, _MARGIN)

    @property
    def winner(self) -> Recipe:
        return self.recipes[self.helps]

    def without(self, silent: NDArray) -> "Trial":
        """As if these voters had had no say."""
        return replace(self, votes=self.votes * ~np.isin(self.voters, silent))

    def summary(self) -> dict[str, Any]:
        first, second = (getattr(recipe, self.setting) for recipe in self.recipes)
        shares = self.votes / (self.votes.sum() or 1.0)
        before, after = (float((shares * marks).sum()) for marks in self.marks)
        change = {"setting": self.setting, "from": first, "to": second}
        return change | {"before": before, "after": after, "kept": self.helps}


class Search:
    """Recipes are judged after calibration, which favours stronger noise than raw scores do."""

    def __init__(
        self,
        recipe: Recipe,
        learner_for: Callable[[Recipe], Learner],
        folds: list[Fold],
        reserved: NDArray,
        trials: list[Trial],
        job: Job,
    ) -> None:
        """Each attempt is added to `trials`. The rows that `reserved` marks have no say."""
        self.recipe, self._trials = recipe, trials
        self._learner_for, self._folds, self._job = learner_for, folds, job
        self.learner = learner_for(recipe)
        """The learner for the features of the best recipe so far."""
        problem, rows = self.learner.problem, np.concatenate([fold.held for fold in folds])
        self._support, self._voting = Support.of(problem, folds), ~reserved[rows]
        self._voters = problem.splits.copies[rows[problem.Y.getnnz(axis=1)[rows] > 0]]
        self._ceilings: Sequence[float] = CEILINGS
        self._judged: dict[tuple[Recipe, bool], _Scores] = {}

    def _judge(self, recipe: Recipe, learner: Learner, by_folds: bool) -> _Scores:
        if (recipe, by_folds) not in self._judged:
            holding = Holding(by_folds, leader=self.recipe)
            held = learner.held_out(recipe, self._folds, _CANDIDATES, holding)
            scored = HeldOutScores.of([held], [Belief()], learner.problem, self._support)
            scored = replace(scored, row_weights=scored.row_weights * self._voting)
            best = scored.best()
            fitted, ceiling = fit_logistic(
                best, scored.prior, scored.pooled, self._ceilings, self._job, _PENALTIES
            )
            self._ceilings = [ceiling]
            self._judged[recipe, by_folds] = scored.row_ndcg(best.labels, best.logits(fitted))
        return self._judged[recipe, by_folds]

    def attempt(self, setting: str, value: Any) -> bool:
        """Try one change, and keep it if it helps."""
        recipe, learner = replace(self.recipe, **{setting: value}), self.learner
        if recipe == self.recipe:
            return False
        if not recipe.has_features_of(self.recipe):
            learner = self._learner_for(recipe)
        by_folds = not (learner.leaves_one_out(recipe) and self.learner.leaves_one_out(self.recipe))
        before, weights = self._judge(self.recipe, self.learner, by_folds)
        after, _ = self._judge(recipe, learner, by_folds)
        trial = Trial(setting, (self.recipe, recipe), (before, after), weights, self._voters)
        self._trials.append(trial)
        if trial.helps:
            self.recipe, self.learner = recipe, learner
        return trial.helps

    def choose(self, setting: str, values: Sequence[Any]) -> None:
        start = getattr(self.recipe, setting)
        for value in values:
            if value != start:
                self.attempt(setting, value)

    def walk(self, setting: str, ladder: Sequence[Any]) -> None:
        """Climb while that helps; if the first step does not, descend."""
        start = ladder.index(getattr(self.recipe, setting))
        for steps in (ladder[start + 1 :], ladder[:start][::-1]):
            for value in steps:
                if not self.attempt(setting, value):
                    break
            if getattr(self.recipe, setting) != ladder[start]:
                return
