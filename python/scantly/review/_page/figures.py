"""Fills the sheet as an export would, and measures each label."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scantly._workflow import figures
from scantly._workflow.filling import Filling
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.records import Record
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import Verdict, people_only
from scantly.review._page.opening import Subject

_FEWEST_RANDOM = 10
_FEWEST_CONFUSIONS, _MOST_CONFUSED = 2, 3


class Figures(NamedTuple):
    labels: Mapping[str, Record] = {}
    n_tested: int = 0
    """The rows behind the intervals, if there are any."""
    rules: Sequence[Record] = ()


def work_out(subject: Subject) -> tuple[list[Verdict], Labelling, Figures]:
    (_, data, found, model), answers = subject.to_finish(), subject.review._answers
    if model is None:
        return people_only(data, found), found, Figures()
    # The page asks its random rows in their order, so those so far are a fair sample already.
    checked = subject.review._sample.answered(answers)
    checked = [row for row in checked if answers.task.is_settled(found.labels[row])]
    filling = Filling(model, data, found)
    verdicts = filling.fill(_if_enough(checked, sum(map(bool, found.given))))
    confused = _confusions(model, found)
    labels = {
        name: own | {"confused": confused.get(name, [])}
        for name, own in figures.shares_of(filling).items()
    }
    n_tested = filling.appraisal.report()["quality"]["rows"]
    return verdicts, found, Figures(labels, n_tested, model.rules)


def _if_enough(checked: list[int], n_given: int) -> list[int]:
    """Otherwise the sheet's own labels say more, as far as they look like the rest."""
    return checked if len(checked) >= max(_FEWEST_RANDOM, min(n_given / 2, 50)) else []


def _confusions(model: Trained, found: Labelling) -> dict[str, list[tuple[str, int]]]:
    """How often a held-out row with one label was first given the other, either way round."""
    rows, labels, _ = model.estimator.out_of_fold()
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for row, best in zip(rows.tolist(), labels[:, 0].tolist(), strict=True):
        guess, truth = model.names[best], found.labels[row]
        for name in truth if guess not in truth and model.task.is_settled(truth) else ():
            counts[name][guess] += 1
            counts[guess][name] += 1
    return {
        name: [pair for pair in own.most_common(_MOST_CONFUSED) if pair[1] >= _FEWEST_CONFUSIONS]
        for name, own in counts.items()
    }
