"""The columns that finish a half-labelled sheet: a label for each row, and which ones to check."""

from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from scantly._workflow.predicting import confidence
from scantly._workflow.rows import blank_rows
from scantly._workflow.trained import Scored, Trained
from scantly.io import Dataset
from scantly.io._dataset import join

# Below these chances, the best label is unsure. With two classes, it always has a half.
_SURE_CLASS, _SURE_TAG = 0.6, 0.5
# From these chances of being wrong, a given label is worth a look. A doubted tag is also left out.
_DOUBTED_CLASS, _DOUBTED_TAG = 0.3, 0.5

Labels = Sequence[Collection[str]]


class Flag(StrEnum):
    UNSURE = "unsure"
    NO_CLASS = "fits no class"
    NO_TAG = "fits no tag"
    WRONG = "label looks wrong"
    NO_TEXT = "no text"


class _Verdict(NamedTuple):
    chosen: Scored
    flag: Flag | None = None


_Verdicts = Iterator[tuple[int, _Verdict]]


def fill(
    model: Trained, data: Dataset, labels: Labels | None = None, checked: Collection[int] = ()
) -> dict[str, list[Any]]:
    """`suggested`, `confidence` and `flag` for the rows that the model was trained on.

    A labelled row keeps its `labels`, by default those of `data`, unless they look wrong to heads
    that have not seen it. The rows in `checked`, and those with no text, keep theirs in any case.
    """
    labels = [list(map(str, row)) for row in (model.truth(data) if labels is None else labels)]
    verdicts = [_Verdict(dict.fromkeys(row, 1.0)) for row in labels]
    blank = blank_rows(data)
    # One class is written, so a row that has several candidates is still open.
    settled = {row for row in checked if not model.classifies or len(labels[row]) == 1} | blank
    known = [[name for name in row if name in model.labels] for row in labels]
    given = [row for row, names in enumerate(known) if names]
    empty = [row for row, names in enumerate(labels) if not names and row not in settled]
    judges = (_new_classes, _given_classes) if model.classifies else (_new_tags, _given_tags)
    for rows, judge in zip((empty, given), judges, strict=True):
        if not rows:
            continue
        for at, verdict in judge(model, join([data], rows), [known[row] for row in rows]):
            if (row := rows[at]) not in settled and known[row] == labels[row]:
                verdicts[row] = verdict._replace(flag=None) if row in checked else verdict
    for row in blank.difference(checked):
        verdicts[row] = verdicts[row]._replace(flag=None if labels[row] else Flag.NO_TEXT)
    return _as_columns(verdicts, model.classifies)


def without_model(labels: Labels, classifies: bool) -> dict[str, list[Any]]:
    """The same columns while there is nothing to learn from."""
    return _as_columns([_Verdict(dict.fromkeys(map(str, row), 1.0)) for row in labels], classifies)


def _as_columns(verdicts: list[_Verdict], classifies: bool) -> dict[str, list[Any]]:
    chosen = [verdict.chosen for verdict in verdicts]
    return {
        "suggested": ["|".join(row) or None if classifies else list(row) for row in chosen],
        "confidence": [confidence(row, exclusive=False) for row in chosen],
        "flag": [flag and flag.value for _, flag in verdicts],
    }


def _chances(model: Trained, data: Dataset) -> Iterator[Any]:
    for X in model.batches(data):
        yield from model.estimator.predict_proba(X)


def _best_among(model: Trained, chances: Any, allowed: Any) -> tuple[str, float]:
    """The likeliest of the allowed classes, and its chance if the class is one of those."""
    chances = (chances + 1e-30) * allowed
    return model.names[chances.argmax()], float(chances.max() / max(chances.sum(), 1e-300))


def _mask(model: Trained, names: Collection[str]) -> Any:
    return np.array([name in names for name in model.names]) if names else np.False_


def _new_classes(model: Trained, data: Dataset, labels: Labels) -> _Verdicts:
    usual = model.estimator.report_["novelty_threshold"]
    novelty = np.concatenate([model.estimator.novelty(X) for X in model.batches(data)])
    for row, chances in enumerate(_chances(model, data)):
        if not (allowed := ~_mask(model, data.rejected[row])).any():
            yield row, _Verdict({}, Flag.NO_CLASS)
            continue
        name, chance = _best_among(model, chances, allowed)
        is_novel = usual is not None and novelty[row] > usual
        flag = Flag.NO_CLASS if is_novel else Flag.UNSURE if chance < _SURE_CLASS else None
        yield row, _Verdict({name: chance}, flag)


def _given_classes(model: Trained, data: Dataset, labels: Labels) -> _Verdicts:
    y = [{model.labels[name] for name in row} for row in labels]
    found = model.estimator.wrong_labels(model.features(data), y, limit=len(data))
    doubts = {doubt.row: doubt for doubt in found}
    for row, chances in enumerate(_chances(model, data)):
        given, doubt = _mask(model, labels[row]), doubts.get(row)
        if doubt and doubt.score >= _DOUBTED_CLASS:
            better = str(doubt.suggested)
            share = (chances[model.names.index(better)] + 1e-30) / (chances[~given] + 1e-30).sum()
            yield row, _Verdict({better: doubt.score * float(share)}, Flag.WRONG)
            continue
        name, chance = _best_among(model, chances, given)
        right = 1 - doubt.score if doubt else 1.0
        yield row, _Verdict({name: right * chance}, Flag.UNSURE if chance < _SURE_CLASS else None)


def _new_tags(model: Trained, data: Dataset, labels: Labels) -> _Verdicts:
    """Where no tag passes the threshold, the nearest is a better start than an empty cell."""
    may_have_none = any(set(model.names).issubset(names) for names in data.rejected if names)
    offers = zip(model.chosen_for(data), model.chosen_for(data, top_k=1), strict=True)
    for row, offer in enumerate(offers):
        chosen, nearest = (
            {name: score for name, score in each.items() if name not in data.rejected[row]}
            for each in offer
        )
        if not chosen:
            yield row, _Verdict({}) if may_have_none else _Verdict(nearest, Flag.NO_TAG)
        else:
            yield row, _Verdict(chosen, Flag.UNSURE if max(chosen.values()) < _SURE_TAG else None)


def _given_tags(model: Trained, data: Dataset, labels: Labels) -> _Verdicts:
    X, y = model.features(data), [[model.labels[name] for name in row] for row in labels]
    found = model.estimator.wrong_labels(X, y, limit=sum(map(len, y)))
    wrong = {(doubt.row, str(doubt.given)): doubt.score for doubt in found}
    for row, names in enumerate(labels):
        kept = {name: 1 - wrong.get((row, name), 0.0) for name in names}
        kept = {name: chance for name, chance in kept.items() if chance > 1 - _DOUBTED_TAG}
        if kept:
            yield row, _Verdict(kept, Flag.WRONG if len(kept) < len(names) else None)
            continue
        best = model.chosen(model.features(join([data], [row])), top_k=len(names) + 1)[0]
        others = [pair for pair in best.items() if pair[0] not in [*names, *data.rejected[row]]]
        yield row, _Verdict(dict(others[:1]), Flag.WRONG)
