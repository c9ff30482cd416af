"""A label for each row of a half-labelled column, and which ones to check."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._evidence.tree import Tree, lineage
from scantly._trust.appraisal import Appraisal
from scantly._trust.confidence import Confidence, acceptable, strangers
from scantly._trust.guesses import Guesses
from scantly._workflow.judging import judge_given
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import N_CHOICES, Verdict, people_only
from scantly.io import Dataset
from scantly.io._ours import Flag, Origin

# Enough for the next best labels, and for nearly all of a row's chance.
_WIDTH = 10
_SURE_PARENT = 0.85


class Filling:
    """What the model makes of the `rows` that nobody has labelled, and every row's verdict."""

    appraisal: Appraisal
    """Only `fill` makes one."""

    def __init__(
        self,
        model: Trained,
        data: Dataset,
        found: Labelling,
        top_k: int | None = None,
        threshold: float | None = None,
    ) -> None:
        self.model, self.data, self.found = model, data, found
        self.verdicts = people_only(data, found)
        pairs = enumerate(zip(found.origins, self.verdicts, strict=True))
        self.rows = [row for row, (origin, verdict) in pairs if not (origin or verdict.flag)]
        parts = [_assess(model, X, top_k, threshold) for X in model.batches(data, self.rows)]
        guesses = Guesses.stacked([Guesses(*part[:3]) for part in parts])
        self._novelty = np.concatenate([part[3] for part in parts] or [[]])
        # A saved model does not know what was rejected since.
        is_out = np.zeros(guesses.labels.shape, bool)
        for at, row in enumerate(self.rows):
            if rejected := found.rejected[row]:
                is_out[at] = [model.names[label] in rejected for label in guesses.labels[at]]
        self.guesses = guesses.without(is_out, model.task.exclusive)

    def fill(
        self, checked: Sequence[int] = (), precision: float | None = None, tested: Any = None
    ) -> list[Verdict]:
        """For the rows of the model's fit, of which `checked` are a whole spot check.

        `tested` is an estimator that stands in for the model's own in holding rows out.
        """
        model, found, verdicts = self.model, self.found, self.verdicts
        chosen = sorted(found.chosen(after_a_draw=bool(checked)).difference(checked))
        appraisal = (tested or model.estimator).appraise(model.features(self.data), chosen, checked)
        self.appraisal = appraisal
        model.estimator.report_ = model.estimator.report_ | appraisal.report()
        if not found.has_rows_with_none():
            self._give_nearest()
        self._suggest(appraisal.confidence)
        # With no row that lacks the tag, only its likeness to the tagged rows speaks for it.
        goes_without = appraisal.cause == "only positives" and not found.is_exclusive
        for row in set(appraisal.uncovered.tolist()).intersection(self.rows):
            verdict = Verdict(()) if goes_without else verdicts[row]
            verdicts[row] = verdict._replace(flag=Flag.UNLIKE)
        for row, verdict in judge_given(model, self.data, found):
            verdicts[row] = verdict
        return self._finish(precision)

    def predict(self, precision: float | None = None) -> list[Verdict]:
        """For new rows. People's labels stay unjudged, and the rest get what `predict` gives."""
        stored = self.model.report.get("confidence", {})
        self._suggest(None if stored is None else Confidence(**stored))
        return self._finish(precision)

    def acceptable(self, precision: float) -> dict[int, bool]:
        """For each row that need only be sure enough: whether it can be accepted unread."""
        verdicts, mild = self.verdicts, (None, Flag.UNSURE, Flag.PARENT)
        rows = [row for row in self.rows if verdicts[row].labels and verdicts[row].flag in mild]
        sure = np.array([verdicts[row].confidence or 0.0 for row in rows])
        return dict(zip(rows, acceptable(sure, precision).tolist(), strict=True))

    def _give_nearest(self) -> None:
        """Where no tag passes the threshold, the nearest is a better start than an empty cell."""
        _, chances, counts = self.guesses
        lacking = (counts == 0) & (chances[:, 0] > 0)
        for at in np.flatnonzero(lacking).tolist():
            self.verdicts[self.rows[at]] = Verdict((), flag=Flag.NO_TAG)
        self.guesses = self.guesses._replace(counts=counts + lacking)

    def _suggest(self, confidence: Confidence | None) -> None:
        """A row that has a flag already keeps it."""
        task, guesses, verdicts = self.model.task, self.guesses, self.verdicts
        chances = _calibrated(guesses, confidence or Confidence(), task.exclusive)
        threshold = self.model.report.get("novelty_threshold")
        unseen = 1 - confidence.ceiling if confidence else 0
        is_strange = strangers(self._novelty, threshold, chances[:, 0], unseen) & task.exclusive
        misfit = Flag.NO_CLASS if task.exclusive else Flag.NO_TAG
        may_have_none = not task.exclusive and self.found.has_rows_with_none()
        pairs = _pairs(self.model, guesses.labels, chances * (guesses.chances > 0))
        for row, ranked, count, strange in zip(
            self.rows, pairs, guesses.counts.tolist(), is_strange.tolist(), strict=True
        ):
            chosen, others = dict(ranked[:count]), dict(ranked[count : count + N_CHOICES])
            sure = task.confidence(chosen.values()) if chosen else None
            flag = verdicts[row].flag
            if strange or not (chosen or may_have_none):
                flag = misfit
            elif chosen and not flag and max(sure or 0, ranked[0][1]) < task.sure:
                flag = Flag.UNSURE
            if confidence is None:
                verdicts[row] = Verdict(list(chosen), None, flag, dict.fromkeys(others))
            else:
                verdicts[row] = Verdict(list(chosen), sure and min(max(sure, 0), 1), flag, others)

    def _finish(self, precision: float | None) -> list[Verdict]:
        """Leave unflagged as many rows as can be accepted unread at that `precision`."""
        for row, is_accepted in self.acceptable(precision).items() if precision else ():
            flag = None if is_accepted else Flag.UNSURE
            self.verdicts[row] = self.verdicts[row]._replace(flag=flag)
        if self.model.rules:
            self._credit_rules()
        if self.model.tree and self.model.task.exclusive:
            self._offer_parents(self.model.tree)
        return self.verdicts

    def _credit_rules(self) -> None:
        batches = self.model.batches(self.data, self.rows)
        named = (own for X in batches for own in self.model.estimator.by_rule(X))
        for row, own in zip(self.rows, named, strict=True):
            verdict = self.verdicts[row]
            if not set(map(str, own)).isdisjoint(verdict.labels):
                # A rule's row needs no labelled row that is like it.
                flag = None if verdict.flag in (Flag.NO_CLASS, Flag.UNLIKE) else verdict.flag
                self.verdicts[row] = verdict._replace(origin=Origin.RULE, flag=flag)

    def _offer_parents(self, tree: Tree) -> None:
        unsure = np.flatnonzero([self.verdicts[row].flag == Flag.UNSURE for row in self.rows])
        levels = tree.levels(*self.guesses.take(unsure)[:2])
        for at, line in zip(unsure.tolist(), levels, strict=True):
            verdict = self.verdicts[self.rows[at]]
            sure = [(node, chance) for node, chance in line[:-1] if chance >= _SURE_PARENT]
            if sure and sure[-1][0] in lineage(verdict.labels[0], tree.separator):
                parent, chance = sure[-1]
                shown = verdict.confidence and max(chance, verdict.confidence)
                others = {parent: shown, **verdict.others}
                self.verdicts[self.rows[at]] = verdict._replace(flag=Flag.PARENT, others=others)


def _assess(model: Trained, X: Any, top_k: int | None, threshold: float | None) -> tuple[Any, ...]:
    """The papers' models can only rank."""
    is_usual = top_k is None and threshold is None
    if is_usual and model.can_assess:
        return tuple(model.estimator.assess(X, _WIDTH))
    counts = np.diff(model.task.choose(model.estimator, X, top_k, threshold).offsets)
    k = min(len(model.names), counts.max() + N_CHOICES)
    _, labels, chances = model.task.choose(model.estimator, X, k, None)
    novelty = model.estimator.novelty(X) if model.can_assess else np.zeros(len(counts))
    return labels.reshape(-1, k).astype(np.intp), chances.reshape(-1, k), counts, novelty


def _calibrated(guesses: Guesses, confidence: Confidence, exclusive: bool) -> NDArray:
    if confidence == Confidence():
        return guesses.chances
    chances = confidence(guesses.chances)
    if exclusive:
        # The other classes share what the best one leaves.
        best = chances[:, :1]
        left = (confidence.ceiling - best) / np.maximum(1 - guesses.chances[:, :1], 1e-9)
        chances[:, 1:] = np.minimum(guesses.chances[:, 1:] * left, best)
    return chances


def _pairs(model: Trained, labels: NDArray, chances: NDArray) -> Iterator[list[tuple[str, float]]]:
    for own, values in zip(labels.tolist(), chances.tolist(), strict=True):
        yield [(model.names[at], value) for at, value in zip(own, values, strict=True) if value]
