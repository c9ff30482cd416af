"""What the other rows say of each label in the label column."""

from collections.abc import Iterator, Sequence

import numpy as np

from scantly._workflow.labelling.record import Labelling
from scantly._workflow.rows import blank_rows
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import Verdict
from scantly.io import Dataset
from scantly.io._dataset import join
from scantly.io._ours import Flag, Origin


def judge_given(model: Trained, data: Dataset, found: Labelling) -> Iterator[tuple[int, Verdict]]:
    """A label stays whatever the verdict. Of several candidates, the likeliest is taken."""
    blank, labels = blank_rows(data), found.labels
    if model.task.exclusive:
        labels = list(map(model.implied, labels))
    rows = [row for row, origin in enumerate(found.origins) if origin == Origin.GIVEN]
    rows = [row for row in rows if labels[row] and row not in blank]
    rows = [row for row in rows if all(name in model.labels for name in labels[row])]
    judge = _classes if model.task.exclusive else _tags
    judged = judge(model, join([data], rows), [labels[row] for row in rows]) if rows else ()
    return zip(rows, judged, strict=True)


def _classes(model: Trained, data: Dataset, labels: Sequence[list[str]]) -> Iterator[Verdict]:
    y = [{model.labels[name] for name in row} for row in labels]
    found = model.estimator.wrong_labels(model.features(data), y, limit=len(data))
    doubts = {doubt.row: doubt for doubt in found}
    needed = [row for row, own in enumerate(labels) if len(own) > 1 or row in doubts]
    every = (row for X in model.batches(data, needed) for row in model.estimator.predict_proba(X))
    chances_of = dict(zip(needed, every, strict=True))
    for row, names in enumerate(labels):
        if row not in chances_of:
            yield Verdict(names, 1.0)
            continue
        chances, doubt = chances_of[row] + 1e-30, doubts.get(row)
        places = [model.places[name] for name in names]
        among = chances[places]
        chance, wrong, others = float(among.max() / among.sum()), 0.0, {}
        if doubt:
            wrong, better = doubt.score, str(doubt.suggested)
            rest = np.delete(chances, places).sum()
            others = {better: wrong * float(chances[model.places[better]] / rest)}
        flag = Flag.UNSURE if chance < model.task.sure else None
        flag = Flag.WRONG if wrong >= model.task.doubted else flag
        yield Verdict([names[among.argmax()]], (1 - wrong) * chance, flag, others)


def _tags(model: Trained, data: Dataset, labels: Sequence[list[str]]) -> Iterator[Verdict]:
    X, y = model.features(data), [[model.labels[name] for name in row] for row in labels]
    found = model.estimator.wrong_labels(X, y, limit=sum(map(len, y)))
    wrong = {(doubt.row, str(doubt.given)): doubt.score for doubt in found}
    for row, names in enumerate(labels):
        right = {name: 1 - wrong.get((row, name), 0.0) for name in names}
        kept = {name: chance for name, chance in right.items() if chance > 1 - model.task.doubted}
        verdict = Verdict(names, model.task.confidence(right.values()))
        if not kept:
            best = model.chosen_for(data, [row], top_k=len(names) + 1)[0]
            kept = {name: chance for name, chance in best.items() if name not in names}
        is_doubted = any(name not in kept for name in names)
        yield verdict._replace(flag=Flag.WRONG, others=kept) if is_doubted else verdict
