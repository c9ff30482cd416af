"""What the page can ask for and do. All tabs share one desk, and so see the same row."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock, RLock

from scantly._workflow.records import Record
from scantly._workflow.rows import number, unit
from scantly.io import Dataset
from scantly.review._page import cards
from scantly.review._page.learner import Learner
from scantly.review._quality import FIRST_ESTIMATE
from scantly.review._review import Question, Review

_SUGGESTIONS = {"classify": 5, "tag": 7}
_WORDS_EACH_WAY, _SIMILAR_ROWS = 4, 4


class OutOfDate(Exception):
    """The request comes from a tab that has not seen the latest change."""


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    return str(error) or type(error).__name__


class Desk:
    def __init__(
        self, review: Review, data: Dataset, name: str, export: Callable[[Review], Record]
    ) -> None:
        self._review, self._data, self._name, self._export = review, data, name, export
        self._answers, self._lock, self._exporting = review._answers, RLock(), Lock()
        self._held = ExitStack()
        if journal := review._log.journal:
            self._held.enter_context(journal.reserved())
        self._learner = Learner(review, self._lock, _SUGGESTIONS[review.task])
        self._revision = 0
        self._current: Question | None = None
        # Undo shows a row as it was, before the model learned the answer that is taken back.
        self._asked: dict[int, Question] = {}

    def close(self) -> None:
        with self._lock, self._held:
            self._learner.stop()

    def state(self) -> Record:
        with self._lock:
            answers, failure = self._answers, self._learner.failure
            question = self._current = self._current or self._next()
            descriptions, last = self._review._models.vocabulary, answers.steps[-1:]
            return {
                "file": self._name,
                "unit": unit(self._data),
                "task": self._review.task,
                "revision": self._revision,
                "card": question and cards.card(self._data, question, answers, descriptions),
                "last": self._numbered(last[0]._asdict()) if last else None,
                "n_rows": len(answers.given),
                "n_answers": len(answers.verdicts),
                "n_labelled": answers.n_labelled,
                "estimates": [point._asdict() for point in self._review.estimates],
                "first_estimate": FIRST_ESTIMATE if self._review._sample.is_enough else None,
                "learning": self._learner.is_behind,
                "fitting": self._learner.is_fitting,
                "problem": failure and f"The model could not be updated. {describe(failure)}",
            }

    def labels(self) -> list[Record]:
        """Every label, the most used first."""
        with self._lock:
            known = sorted(self._answers.known(), key=lambda label: -self._answers.uses[label])
        descriptions = self._review._models.vocabulary
        return [{"label": label, "description": descriptions.get(label)} for label in known]

    def answer(self, revision: int, row: int, accept: list[str], reject: list[str]) -> Record:
        if not all(isinstance(label, str) for label in [*accept, *reject]):
            raise TypeError("The labels of a file are strings.")
        with self._changing(revision):
            self._review.answer(row, accept, reject)
            self._move_on()
        return self.state()

    def skip(self, revision: int, row: int) -> Record:
        with self._changing(revision):
            self._review.skip(row)
            self._move_on()
        return self.state()

    def undo(self, revision: int) -> Record:
        with self._changing(revision):
            row = self._review.undo().row
            self._learner.nudge()
            self._current = self._asked.get(row) or self._question(row, "opened")
        return self.state()

    def open(self, revision: int, number: int) -> Record:
        with self._changing(revision):
            self._current = self._question(cards.row_numbered(self._data, number), "opened")
        return self.state()

    def why(self, row: int, label: str) -> Record:
        model = self._learner.plan.model_for(self._review._check_row(row))
        raised, lowered = self._review._models.explain(model, row, label)
        return {"raised": raised[:_WORDS_EACH_WAY], "lowered": lowered[:_WORDS_EACH_WAY]}

    def similar(self, row: int) -> list[Record]:
        with self._lock:
            review = self._review.copy()
        found = (
            {"row": at, "text": cards.summary(self._data, at), "labels": review._answers.of(at)[0]}
            for at in review.similar_rows(row, _SIMILAR_ROWS)
        )
        return list(map(self._numbered, found))

    def export(self) -> Record:
        with self._exporting:
            with self._lock:
                review = self._learner.plan.review
                if review._answers.steps != self._answers.steps:
                    review = self._review.copy()
            return self._export(review)

    @contextmanager
    def _changing(self, revision: int) -> Iterator[None]:
        with self._lock:
            if revision != self._revision:
                raise OutOfDate(
                    "The review had moved on in another tab, so your last key was not saved. "
                    "This is the current row."
                )
            try:
                yield
            except OSError as error:
                raise OSError(
                    f"That was not saved. {describe(error)} Mend that, then try again."
                ) from error
            self._revision += 1

    def _numbered(self, record: Record) -> Record:
        return record | {"number": number(self._data, record["row"])}

    def _move_on(self) -> None:
        if self._current:
            self._asked[self._current.row] = self._current
        self._current = None
        self._learner.nudge()

    def _next(self) -> Question | None:
        answers, sample = self._answers, self._review._sample
        plan = {
            one.row: one for one in self._learner.plan.questions if not answers.is_done(one.row)
        }
        # The plan lags the answers, which may even outrun it. A random row needs no plan.
        if (sample.is_due(answers) or not plan) and (rows := sample.coming(answers, 1)):
            return plan.get(rows[0]) or self._question(rows[0], "random")
        return next(iter(plan.values()), None)

    def _question(self, row: int, reason: str) -> Question:
        review, _, best = self._learner.plan
        if row not in best:
            best = review._suggestions([row], _SUGGESTIONS[review.task])
        return Question(row, reason, best[row])
