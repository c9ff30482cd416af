"""Finishes a half-labelled sheet: a label for each row, and which ones to check."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._trust.appraisal import Appraisal
from scantly._trust.confidence import Confidence, acceptable, strangers
from scantly._trust.guesses import Guesses
from scantly._workflow.annotating import annotate
from scantly._workflow.judging import judge_given
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.rows import blank_rows
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import N_CHOICES, Verdict, as_said
from scantly.io import Dataset
from scantly.io._dataset import join
from scantly.io._ours import Flag, Origin

# Enough for the next best labels, and for nearly all of a row's chance.
_WIDTH = 10


class Suggested(NamedTuple):
    """What the model made of the rows that nobody has labelled."""

    rows: list[int]
    guesses: Guesses
    novelty: NDArray


class Filling(NamedTuple):
    verdicts: list[Verdict]
    suggested: Suggested | None = None
    appraisal: Appraisal | None = None


def fill(
    model: Trained | None,
    data: Dataset,
    found: Labelling,
    checked: Sequence[int] = (),
    precision: float | None = None,
    tested: Any = None,
) -> Filling:
    """For the rows of the model's fit, of which `checked` are a whole spot check.

    Without a model, only people's labels are given. `tested` is an estimator that stands in for
    the model's own in holding rows out.
    """
    verdicts = people_only(data, found)
    if model is None:
        return Filling(verdicts)
    chosen = sorted(found.chosen(after_a_draw=bool(checked)).difference(checked))
    appraisal = (tested or model.estimator).appraise(model.features(data), chosen, checked)
    model.estimator.report_ = model.estimator.report_ | appraisal.report()
    suggested = suggest(model, data, found, verdicts)
    if not found.has_rows_with_none():
        # Where no tag passes the threshold, the nearest is a better start than an empty cell.
        suggested = _with_nearest(suggested, verdicts)
    _put(model, suggested, appraisal.confidence, found, verdicts)
    for row in set(appraisal.uncovered.tolist()).intersection(suggested.rows):
        # With no row that lacks the tag, only its likeness to the tagged rows speaks for it.
        nothing = (
            Verdict(()) if appraisal.cause == "only positives" and not found.is_exclusive else None
        )
        verdicts[row] = (nothing or verdicts[row])._replace(flag=Flag.UNLIKE)
    given = [row for row, origin in enumerate(found.origins) if origin == Origin.GIVEN]
    for row, verdict in judge_given(model, data, found, given):
        verdicts[row] = verdict
    _accept(verdicts, suggested.rows, precision)
    annotate(model, data, suggested.rows, suggested.guesses, verdicts)
    return Filling(verdicts, suggested, appraisal)


def predict(
    model: Trained,
    data: Dataset,
    found: Labelling,
    top_k: int | None = None,
    threshold: float | None = None,
    precision: float | None = None,
) -> Filling:
    """For new rows. People's labels stay unjudged, and the rest get what `predict` gives."""
    verdicts = people_only(data, found)
    suggested = suggest(model, data, found, verdicts, top_k, threshold)
    stored = getattr(model.estimator, "report_", {}).get("confidence", {})
    _put(model, suggested, None if stored is None else Confidence(**stored), found, verdicts)
    _accept(verdicts, suggested.rows, precision)
    annotate(model, data, suggested.rows, suggested.guesses, verdicts)
    return Filling(verdicts, suggested)


def people_only(data: Dataset, found: Labelling) -> list[Verdict]:
    blank = blank_rows(data)
    return [
        as_said(found, row) if origin else Verdict((), flag=Flag.NO_TEXT if row in blank else None)
        for row, origin in enumerate(found.origins)
    ]


def suggest(
    model: Trained,
    data: Dataset,
    found: Labelling,
    verdicts: Sequence[Verdict],
    top_k: int | None = None,
    threshold: float | None = None,
) -> Suggested:
    rows = [row for row, own in enumerate(verdicts) if not (found.origins[row] or own.flag)]
    batches = model.batches(join([data], rows)) if rows else ()
    parts = [_assess(model, X, top_k, threshold) for X in batches]
    parts = parts or [(np.zeros((0, 1), np.intp), np.zeros((0, 1)), np.zeros(0, int), np.zeros(0))]
    width = max(labels.shape[1] for labels, *_ in parts)
    labels, chances, counts, novelty = (
        np.concatenate(
            [np.pad(a, ((0, 0), (0, width - a.shape[1]))) if a.ndim > 1 else a for a in own]
        )
        for own in zip(*parts, strict=True)
    )
    guesses = Guesses(labels, chances, counts)
    # A saved model does not know what was rejected since.
    is_out = np.zeros(labels.shape, bool)
    for at, row in enumerate(rows):
        if rejected := found.rejected[row]:
            is_out[at] = [model.names[label] in rejected for label in labels[at].tolist()]
    return Suggested(rows, guesses.without(is_out, model.task.exclusive), novelty)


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


def _with_nearest(suggested: Suggested, verdicts: list[Verdict]) -> Suggested:
    labels, chances, counts = suggested.guesses
    lacking = (counts == 0) & (chances[:, 0] > 0)
    for at in np.flatnonzero(lacking).tolist():
        verdicts[suggested.rows[at]] = Verdict((), flag=Flag.NO_TAG)
    return suggested._replace(guesses=Guesses(labels, chances, counts + lacking))


def _put(
    model: Trained,
    suggested: Suggested,
    confidence: Confidence | None,
    found: Labelling,
    verdicts: list[Verdict],
) -> None:
    """A row that has a flag already keeps it."""
    task, guesses = model.task, suggested.guesses
    chances = _calibrated(guesses, confidence or Confidence(), task.exclusive)
    threshold = getattr(model.estimator, "report_", {}).get("novelty_threshold")
    unseen = 1 - confidence.ceiling if confidence else 0
    is_strange = strangers(suggested.novelty, threshold, chances[:, 0], unseen) & task.exclusive
    misfit = Flag.NO_CLASS if task.exclusive else Flag.NO_TAG
    may_have_none = not task.exclusive and found.has_rows_with_none()
    pairs = _pairs(model, guesses.labels, chances * (guesses.chances > 0))
    for row, ranked, count, strange in zip(
        suggested.rows, pairs, guesses.counts.tolist(), is_strange.tolist(), strict=True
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


def confidences(verdicts: Sequence[Verdict], rows: Sequence[int]) -> tuple[list[int], NDArray]:
    """Those of the `rows` that may be accepted unread if they are sure enough, and how sure."""
    rows = [
        row
        for row in rows
        if verdicts[row].labels and verdicts[row].flag in (None, Flag.UNSURE, Flag.PARENT)
    ]
    return rows, np.array([verdicts[row].confidence or 0.0 for row in rows])


def _accept(verdicts: list[Verdict], rows: Sequence[int], precision: float | None) -> None:
    """Leave unflagged as many rows as can be accepted unread at that `precision`."""
    if precision is not None:
        rows, sure = confidences(verdicts, rows)
        for row, is_accepted in zip(rows, acceptable(sure, precision).tolist(), strict=True):
            verdicts[row] = verdicts[row]._replace(flag=None if is_accepted else Flag.UNSURE)
