"""What an export would say of every row, worked out in the background when someone looks."""

from collections.abc import Iterable
from copy import copy
from threading import Lock, Thread
from typing import Self

import numpy as np

from scantly._workflow.labelling.record import Labelling
from scantly._workflow.verdicts import Verdict, people_only
from scantly.io._ours import Origin
from scantly.review._answers import Answers
from scantly.review._page.column import Column
from scantly.review._page.figures import Figures, work_out
from scantly.review._page.learner import Plan

# Long enough for a small sheet's outlook, and short enough for a search to feel quick.
_PATIENCE_SECONDS = 0.1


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
        sources = zip(verdicts, found.origins, strict=True)
        self.sources = np.array([_source(*pair) for pair in sources], object)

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


def _source(verdict: Verdict, origin: Origin | None) -> str:
    return origin or (verdict.origin if verdict.labels else "")


class Lookout:
    """Keeps one column's outlook."""

    def __init__(self, column: Column) -> None:
        self._column, self._lock = column, Lock()
        self._worker: Thread | None = None
        self._wanted: Plan | None = None
        subject = column.subject._replace(review=column.learner.plan.review)
        found = subject.said()
        verdicts = people_only(subject.question.data, found)
        self.latest = Outlook(verdicts, found, subject.review._answers, Figures())
        self.plan: Plan | None = None
        """The one that `latest` comes from."""
        self._now: tuple[Outlook, int, Outlook] | None = None

    @property
    def is_behind(self) -> bool:
        learner = self._column.learner
        return learner.is_behind or self.plan is not learner.plan

    def refresh(self) -> None:
        with self._lock:
            plan, worker = self._column.learner.plan, self._worker
            if plan is self._wanted or (worker and worker.is_alive()):
                return
            self._wanted = plan
            self._worker = worker = Thread(target=self._work, args=[plan], daemon=True)
            worker.start()
        worker.join(_PATIENCE_SECONDS)

    def now(self, revision: int) -> Outlook:
        """Call it while holding the desk's lock."""
        column, latest = self._column, self.latest
        if not self._now or self._now[:2] != (latest, revision):
            self._now = (
                latest,
                revision,
                latest.after(column.answers, column.subject.question.found),
            )
        return self._now[2]

    def _work(self, plan: Plan) -> None:
        try:
            verdicts, found, figures = work_out(self._column.subject._replace(review=plan.review))
            self.latest = Outlook(verdicts, found, plan.review._answers, figures)
        except Exception as error:
            self._column.learner.failure = error
        self.plan = plan
