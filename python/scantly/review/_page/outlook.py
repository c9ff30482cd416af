"""What an export would say of each row and label, worked out in the background on request."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from threading import Lock, Thread
from typing import NamedTuple, Self

import numpy as np

from scantly._workflow import spot_check
from scantly._workflow.figures import shares_of
from scantly._workflow.filling import Filling
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.records import Record
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import Verdict, people_only
from scantly.io._ours import Origin
from scantly.review._answers import Answers
from scantly.review._page.learner import Learner, Plan
from scantly.review._page.opening import Subject

# Long enough for a small sheet's outlook, and short enough for a search to feel quick.
_PATIENCE_SECONDS = 0.1
_FEWEST_RANDOM = 10
_FEWEST_CONFUSIONS, _MOST_CONFUSED = 2, 3


class Figures(NamedTuple):
    labels: Mapping[str, Record] = {}
    n_tested: int = 0
    """The rows behind the intervals, if there are any."""
    rules: Sequence[Record] = ()


class Outlook:
    """An array for each of our columns, so that a filter is quick however many rows there are."""

    def __init__(
        self, verdicts: list[Verdict], found: Labelling, answers: Answers, figures: Figures
    ) -> None:
        self._answers, self.figures = answers, figures
        self.sets: dict[tuple[str, ...], int] = {}
        """Each set of labels that a row has, and its code in `codes`."""
        self.codes = np.array([self._code(one.labels) for one in verdicts])
        self.confidence = np.array([one.confidence for one in verdicts], float)
        self.flags = np.array([one.flag or "" for one in verdicts], object)
        guessed = (one.origin if one.labels else "" for one in verdicts)
        sources = zip(found.origins, guessed, strict=True)
        self.sources = np.array([origin or other for origin, other in sources], object)

    def _code(self, labels: Iterable[object]) -> int:
        return self.sets.setdefault(tuple(map(str, labels)), len(self.sets))

    def after(self, answers: Answers, before: Labelling) -> Self:
        """With what people have said since. `before` is what they had said before the review."""
        now, then = copy(self), self._answers
        for name in ("sets", "codes", "confidence", "flags", "sources"):
            setattr(now, name, getattr(self, name).copy())
        rows = then.verdicts.keys() | answers.verdicts.keys()
        rows = {row for row in rows if then.verdicts.get(row) != answers.verdicts.get(row)}
        if answers.given is not then.given:
            since, known = len(then.renames), set(answers.known())
            named = ([answers.renamed(name, since) for name in own] for own in self.sets)
            codes = [now._code(dict.fromkeys(filter(known.__contains__, own))) for own in named]
            now.codes, now.figures = np.array(codes)[self.codes], Figures()
            pairs = enumerate(zip(then.given, answers.given, strict=True))
            rows.update(row for row, (old, new) in pairs if old != new)
        for row in rows:
            labels, is_answered = answers.of(row).labels, row in answers.verdicts
            is_said = bool(labels) or (is_answered and not answers.task.exclusive)
            is_certain = is_answered and answers.task.is_settled(labels)
            now.codes[row], now.flags[row] = now._code(labels), ""
            now.confidence[row] = 1 if is_certain else np.nan
            origin = Origin.ANSWERED if is_answered else before.origins[row]
            now.sources[row] = origin if is_said and origin else ""
        return now

    def has(self, label: str) -> np.ndarray:
        """Which rows have the label, or for "" no label at all."""
        return np.array([label in own if label else not own for own in self.sets])[self.codes]


class Lookout:
    """Keeps one column's outlook."""

    def __init__(self, subject: Subject, learner: Learner) -> None:
        self._subject, self._learner, self._lock = subject, learner, Lock()
        self._worker: Thread | None = None
        self._wanted: Plan | None = None
        found = subject.said()
        verdicts = people_only(subject.question.data, found)
        self._latest = Outlook(verdicts, found, learner.plan.review._answers, Figures())
        self._plan: Plan | None = None
        """The one that the latest outlook comes from."""
        self._now: tuple[Outlook, int, Outlook] | None = None

    @property
    def is_behind(self) -> bool:
        return self._learner.is_behind or self._plan is not self._learner.plan

    def refresh(self) -> None:
        with self._lock:
            plan, worker = self._learner.plan, self._worker
            if plan is self._wanted or (worker and worker.is_alive()):
                return
            self._wanted = plan
            self._worker = worker = Thread(target=self._work, args=[plan], daemon=True)
            worker.start()
        worker.join(_PATIENCE_SECONDS)

    def now(self, revision: int) -> Outlook:
        """Call it while holding the desk's lock."""
        (question, review), latest = self._subject, self._latest
        if not self._now or self._now[:2] != (latest, revision):
            self._now = latest, revision, latest.after(review._answers, question.found)
        return self._now[2]

    def _work(self, plan: Plan) -> None:
        try:
            self._latest = _work_out(self._subject._replace(review=plan.review))
        except Exception as error:
            self._learner.failure = error
        self._plan = plan


def _work_out(subject: Subject) -> Outlook:
    """Fills the sheet as an export would, and measures each label."""
    (_, data, found, model), answers = subject.to_finish(), subject.review._answers
    if model is None:
        return Outlook(people_only(data, found), found, answers, Figures())
    # The page asks its random rows in their order, so those so far are a fair sample already.
    checked = subject.review._sample.answered(answers)
    checked = [row for row in checked if answers.task.is_settled(found.labels[row])]
    # With too few, the sheet's own labels say more, as far as they look like the rest.
    fewest = max(_FEWEST_RANDOM, min(sum(map(bool, found.given)) / 2, spot_check.N_ROWS))
    filling, confused = Filling(model, data, found), _confusions(model, found)
    verdicts = filling.fill(checked if len(checked) >= fewest else [])
    shares = shares_of(filling).items()
    labels = {name: own | {"confused": confused.get(name, [])} for name, own in shares}
    n_tested = filling.appraisal.report()["quality"]["rows"]
    return Outlook(verdicts, found, answers, Figures(labels, n_tested, model.rules))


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
