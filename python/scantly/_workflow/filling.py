"""Finishes a half-labelled sheet: a label for each row, and which ones to check."""

from collections.abc import Iterator, Sequence

import numpy as np

from scantly._workflow.labelling.record import Labelling
from scantly._workflow.rows import blank_rows
from scantly._workflow.trained import Scored, Trained
from scantly._workflow.verdicts import N_CHOICES, Verdict, as_said
from scantly.io import Dataset
from scantly.io._dataset import join
from scantly.io._ours import Flag, Origin

# Below these chances, the best label is unsure. With two classes, it always has a half.
_SURE_CLASS, _SURE_TAG = 0.6, 0.5
# From these chances of being wrong, a given label is worth a look.
_DOUBTED_CLASS, _DOUBTED_TAG = 0.3, 0.5


def fill(model: Trained | None, data: Dataset, found: Labelling) -> list[Verdict]:
    """For the rows that the model was trained on. Without one, only people's labels are given."""
    verdicts = people_only(data, found)
    if model is None:
        return verdicts
    blank, rows = blank_rows(data), range(len(data))
    empty = [row for row in rows if not found.origins[row] and row not in blank]
    given = [
        row
        for row in rows
        if found.origins[row] == Origin.GIVEN and row not in blank
        if found.labels[row] and all(name in model.labels for name in found.labels[row])
    ]
    may_have_none = any(o and not own for o, own in zip(found.origins, found.labels, strict=True))
    if empty:
        for row, verdict in zip(empty, suggest(model, data, found, empty), strict=True):
            verdicts[row] = verdict if verdict.labels else _nearest(verdict, may_have_none)
    if given:
        judge = _given_classes if model.classifies else _given_tags
        judged = judge(model, join([data], given), [found.labels[row] for row in given])
        for row, verdict in zip(given, judged, strict=True):
            verdicts[row] = verdict
    return verdicts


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
    rows: list[int],
    top_k: int | None = None,
    threshold: float | None = None,
) -> Iterator[Verdict]:
    """What `predict` chooses for these rows, apart from the labels that people rejected."""
    part = join([data], rows)
    chosen = model.chosen_for(part, top_k, threshold)
    most = max(len(own) + len(found.rejected[row]) for own, row in zip(chosen, rows, strict=True))
    ranked = model.chosen_for(part, top_k=most + N_CHOICES + 1)
    usual = getattr(model.estimator, "report_", {}).get("novelty_threshold")
    is_novel = np.zeros(len(rows), bool)
    if usual is not None:
        is_novel = np.concatenate([model.estimator.novelty(X) for X in model.batches(part)]) > usual
    for row, own, best, novel in zip(rows, chosen, ranked, is_novel.tolist(), strict=True):
        rejected = found.rejected[row]
        left = {name: chance for name, chance in best.items() if name not in rejected}
        if model.classifies:
            share = max(1 - sum(best.get(name, 0) for name in rejected), sum(left.values()), 1e-300)
            left = {name: chance / share for name, chance in left.items()}
            labels = list(left)[: len(own)]
        else:
            labels = [name for name in own if name in left]
        yield _verdict(model, labels, left, novel)


def _verdict(model: Trained, labels: list[str], chances: Scored, is_novel: bool) -> Verdict:
    others = {name: chance for name, chance in chances.items() if name not in labels}
    own = [chances[name] for name in labels]
    if not own:
        return Verdict((), None, Flag.NO_CLASS if model.classifies else Flag.NO_TAG, others)
    # Any of several classes may be the right one, whereas every tag should be.
    confidence = sum(own) if model.classifies else sum(own) / len(own)
    is_sure = confidence >= _SURE_CLASS if model.classifies else max(own) >= _SURE_TAG
    flag = Flag.NO_CLASS if is_novel and model.classifies else None if is_sure else Flag.UNSURE
    return Verdict(labels, min(max(confidence, 0), 1), flag, others)


def _nearest(verdict: Verdict, may_have_none: bool) -> Verdict:
    """Where no tag passes the threshold, the nearest is a better start than an empty cell."""
    if may_have_none or not verdict.others:
        return verdict._replace(flag=None if may_have_none else verdict.flag)
    (name, chance), *others = verdict.others.items()
    return Verdict([name], chance, verdict.flag, dict(others))


def _given_classes(model: Trained, data: Dataset, labels: Sequence[list[str]]) -> Iterator[Verdict]:
    y = [{model.labels[name] for name in row} for row in labels]
    found = model.estimator.wrong_labels(model.features(data), y, limit=len(data))
    doubts = {doubt.row: doubt for doubt in found}
    every = (row for X in model.batches(data) for row in model.estimator.predict_proba(X))
    for row, chances in enumerate(every):
        is_given = np.array([name in labels[row] for name in model.names])
        among, rest = (chances + 1e-30) * is_given, (chances + 1e-30) * ~is_given
        chance, doubt = float(among.max() / among.sum()), doubts.get(row)
        wrong, others = doubt.score if doubt else 0.0, {}
        if doubt:
            better = str(doubt.suggested)
            others = {better: wrong * float(rest[model.names.index(better)] / rest.sum())}
        flag = Flag.UNSURE if chance < _SURE_CLASS else None
        flag = Flag.WRONG if wrong >= _DOUBTED_CLASS else flag
        yield Verdict([model.names[among.argmax()]], (1 - wrong) * chance, flag, others)


def _given_tags(model: Trained, data: Dataset, labels: Sequence[list[str]]) -> Iterator[Verdict]:
    X, y = model.features(data), [[model.labels[name] for name in row] for row in labels]
    found = model.estimator.wrong_labels(X, y, limit=sum(map(len, y)))
    wrong = {(doubt.row, str(doubt.given)): doubt.score for doubt in found}
    ranked = model.chosen_for(data, top_k=max(map(len, labels)) + 1)
    for row, names in enumerate(labels):
        right = {name: 1 - wrong.get((row, name), 0.0) for name in names}
        kept = {name: chance for name, chance in right.items() if chance > 1 - _DOUBTED_TAG}
        confidence = sum(right.values()) / len(right)
        if len(kept) == len(names):
            yield Verdict(names, confidence)
        else:
            others = {name: chance for name, chance in ranked[row].items() if name not in names}
            yield Verdict(names, confidence, Flag.WRONG, kept or others)
