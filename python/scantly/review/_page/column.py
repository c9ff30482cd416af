"""One label column under review: its answers, its model, and the next row to ask about."""

from threading import RLock

from scantly._workflow.records import Record
from scantly.review._page.learner import Learner
from scantly.review._page.opening import Subject
from scantly.review._page.outlook import Lookout
from scantly.review._quality import FIRST_ESTIMATE
from scantly.review._review import Question


class Column:
    def __init__(self, subject: Subject, lock: RLock) -> None:
        self.subject, self.review, self.answers = subject, subject.review, subject.review._answers
        self.review._sample.begin_with(subject.question.found.spot, self.answers)
        self.learner = Learner(self.review, lock)
        self.lookout = Lookout(subject, self.learner)

    def state(self) -> Record:
        answers, advice = self.answers, self.learner.advice
        return {
            "name": self.subject.name,
            "task": self.review.task,
            "n_labels": len(answers.known()),
            "n_labelled": answers.n_labelled,
            "n_again": len(answers.again),
            "estimates": [point._asdict() for point in self.review.estimates],
            "first_estimate": FIRST_ESTIMATE if self.review._sample.is_enough else None,
            "advice": advice and advice._asdict(),
        }

    def lacks(self, row: int) -> bool:
        """Whether the row has yet to get its one class, or to be looked at for tags."""
        answers = self.answers
        is_seen = row in answers.verdicts and not answers.task.exclusive
        return not (is_seen or answers.task.is_settled(answers.of(row).labels))

    def is_next_at_random(self, row: int) -> bool:
        return [row] == self.review._sample.coming(self.answers, 1)

    def due_at_random(self) -> list[int]:
        sample = self.review._sample
        return sample.coming(self.answers, 1) if sample.is_due(self.answers) else []

    def next(self) -> tuple[int, str] | None:
        """A row and why it is asked. The plan lags the answers, which may even outrun it."""
        answers, planned = self.answers, self.learner.plan.questions
        if answers.again:
            first = (one.row for one in planned if one.row in answers.again)
            return next(first, min(answers.again)), "split"
        for row, reason, _ in planned:
            if reason not in ("split", "random") and not answers.is_done(row):
                return row, reason
        rows = self.review._sample.coming(answers, 1)
        return (rows[0], "random") if rows else None

    def question(self, row: int, reason: str) -> Question:
        reason = "split" if row in self.answers.again else reason
        return Question(row, reason, self.learner.plan.suggestions(row, self.answers))
