"""Walks from a default recipe to a better one, a setting at a time, by held-out nDCG@5."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._support.runtime import Job
from scantly._tagger.evidence import Evidence
from scantly._tagger.learner import Learner
from scantly._tagger.pairs import CEILINGS, fit_logistic
from scantly._tagger.recipe import Recipe
from scantly._tagger.splits import Fold

_CANDIDATES = 16
# Firm, because the calibrator is judged here on the rows that it was fitted to.
_DEVIATION_PENALTY = 30.0
# A change must gain this many standard errors, or few rows would chase noise.
_MARGIN = 0.3

_Scores = tuple[NDArray, NDArray]


class Search:
    """Recipes are judged after calibration, which favours stronger noise than raw scores do."""

    def __init__(
        self,
        recipe: Recipe,
        learner_for: Callable[[Recipe], Learner],
        folds: list[Fold],
        counts: NDArray,
        job: Job,
    ) -> None:
        self.recipe = recipe
        self.trials: list[dict[str, Any]] = []
        self._learner_for, self._folds, self._counts, self._job = learner_for, folds, counts, job
        self._learner = learner_for(recipe)
        self._ceilings: Sequence[float] = CEILINGS
        self._judged: dict[tuple[Recipe, bool], _Scores] = {}

    @property
    def learner(self) -> Learner:
        """The learner for the features of the best recipe so far."""
        return self._learner

    def _judge(self, recipe: Recipe, learner: Learner, by_folds: bool) -> _Scores:
        if (recipe, by_folds) not in self._judged:
            held = learner.held_out(recipe, self._folds, _CANDIDATES, by_folds=by_folds)
            evidence = Evidence.of(held, learner.problem.Y, learner.problem.weights, self._counts)
            fitted, ceiling = fit_logistic(
                [evidence.best], len(self._counts), self._ceilings, self._job, _DEVIATION_PENALTY
            )
            self._ceilings = [ceiling]
            self._judged[recipe, by_folds] = evidence.row_ndcg(evidence.best.logits(fitted))
        return self._judged[recipe, by_folds]

    def attempt(self, setting: str, value: Any) -> bool:
        """Try one change, and keep it if it helps."""
        recipe, learner = replace(self.recipe, **{setting: value}), self._learner
        if recipe == self.recipe:
            return False
        if recipe.feature_settings != self.recipe.feature_settings:
            learner = self._learner_for(recipe)
        by_folds = not (
            learner.leaves_one_out(recipe) and self._learner.leaves_one_out(self.recipe)
        )
        before, weights = self._judge(self.recipe, self._learner, by_folds)
        after, _ = self._judge(recipe, learner, by_folds)
        shares = weights / (weights.sum() or 1.0)
        gain = (shares * (after - before)).sum()
        error = np.sqrt(np.square(shares * (after - before - gain)).sum())
        kept = bool(gain > _MARGIN * error + 1e-9)
        self.trials.append(
            {
                "setting": setting,
                "from": getattr(self.recipe, setting),
                "to": value,
                "before": float((shares * before).sum()),
                "after": float((shares * after).sum()),
                "kept": kept,
            }
        )
        if kept:
            self.recipe, self._learner = recipe, learner
        return kept

    def choose(self, setting: str, values: Sequence[Any]) -> None:
        start = getattr(self.recipe, setting)
        for value in values:
            if value != start:
                self.attempt(setting, value)

    def walk(self, setting: str, ladder: Sequence[Any]) -> bool:
        """Climb while that helps; if the first step does not, descend."""
        start = ladder.index(getattr(self.recipe, setting))
        for steps in (ladder[start + 1 :], ladder[:start][::-1]):
            for value in steps:
                if not self.attempt(setting, value):
                    break
            if getattr(self.recipe, setting) != ladder[start]:
                return True
        return False
