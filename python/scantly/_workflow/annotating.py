"""What a filled row says beside its label: that a rule gave it, or that its parent is sure."""

import numpy as np

from scantly._evidence.tree import lineage
from scantly._trust.guesses import Guesses
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import Verdict
from scantly.io import Dataset
from scantly.io._dataset import join
from scantly.io._ours import Flag, Origin

_SURE_PARENT = 0.85


def annotate(
    model: Trained, data: Dataset, rows: list[int], guesses: Guesses, verdicts: list[Verdict]
) -> None:
    """`guesses` are the model's for these `rows`."""
    if model.rules and rows:
        named = (
            own for X in model.batches(join([data], rows)) for own in model.estimator.by_rule(X)
        )
        for row, own in zip(rows, named, strict=True):
            if not set(map(str, own)).isdisjoint(verdicts[row].labels):
                # A rule's row needs no labelled row that is like it.
                flag = (
                    None
                    if verdicts[row].flag in (Flag.NO_CLASS, Flag.UNLIKE)
                    else verdicts[row].flag
                )
                verdicts[row] = verdicts[row]._replace(origin=Origin.RULE, flag=flag)
    if model.tree and model.task.exclusive:
        unsure = np.flatnonzero([verdicts[row].flag == Flag.UNSURE for row in rows])
        levels = model.tree.levels(*guesses.take(unsure)[:2])
        for at, line in zip(unsure.tolist(), levels, strict=True):
            verdict = verdicts[rows[at]]
            sure = [(node, chance) for node, chance in line[:-1] if chance >= _SURE_PARENT]
            if sure and sure[-1][0] in lineage(verdict.labels[0], model.tree.separator):
                parent, chance = sure[-1]
                shown = verdict.confidence and max(chance, verdict.confidence)
                others = {parent: shown, **verdict.others}
                verdicts[rows[at]] = verdict._replace(flag=Flag.PARENT, others=others)
