"""Walks from a default recipe to a better one, a setting at a time, by held-out nDCG@5."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._heads.head import Belief, Holding, Learner
from scantly._heads.held_out import HeldOutScores
from scantly._heads.pairs import CEILINGS, Penalties, fit_logistic
from scantly._heads.splits import Fold
from scantly._heads.support import Support
from scantly._support.runtime import Job
from scantly._tagger.recipe import Recipe

_CANDIDATES = 16
# Firm, because the calibrator is judged here on the rows that it was fitted to.
_PENALTIES = Penalties(deviation=30.0)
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
        reserved: NDArray,
        trials: list[dict[str, Any]],
        job: Job,
    ) -> None:
        """Each attempt is added to `trials`. The rows that `reserved` marks have no say."""
        self.recipe, self._trials = recipe, trials
        self._learner_for, self._folds, self._job = learner_for, folds, job
        self.learner = learner_for(recipe)
        """The learner for the features of the best recipe so far."""
        self._support = Support.of(self.learner.problem, folds)
        self._voting = ~reserved[np.concatenate([fold.held for fold in folds])]
        self._ceilings: Sequence[float] = CEILINGS
        self._judged: dict[tuple[Recipe, bool], _Scores] = {}

    def _judge(self, recipe: Recipe, learner: Learner, by_folds: bool) -> _Scores:
        if (recipe, by_folds) not in self._judged:
            held = learner.held_out(recipe, self._folds, _CANDIDATES, Holding(by_folds))
            scored = HeldOutScores.of([held], [Belief()], learner.problem, self._support)
            scored = replace(scored, row_weights=scored.row_weights * self._voting)
            best = scored.best
            fitted, ceiling = fit_logistic(
                [best], scored.prior, scored.pooled, self._ceilings, self._job, _PENALTIES
            )
            self._ceilings = [ceiling]
            self._judged[recipe, by_folds] = scored.row_ndcg(best.logits(fitted))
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
        shares = weights / (weights.sum() or 1.0)
        gain = (shares * (after - before)).sum()
        error = np.sqrt(np.square(shares * (after - before - gain)).sum())
        kept = bool(gain > _MARGIN * error + 1e-9)
        self._trials.append(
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
            self.recipe, self.learner = recipe, learner
        return kept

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
