"""Refits in the background, on a copy of the review, so that no answer waits for a fit."""

import time
from dataclasses import replace
from threading import Event, RLock, Thread
from typing import NamedTuple

from scantly.review._answers import Label
from scantly.review._models import Model
from scantly.review._review import Question, Review

_QUESTIONS_AHEAD, _SPARE_ROWS = 30, 200
_MOST_REST_SECONDS = 10


class Plan(NamedTuple):
    review: Review
    """The review as it stood, with its model fitted. Nothing changes it any more."""
    questions: list[Question]
    spare: dict[int, dict[Label, float]]
    """Suggestions for the coming random rows, which are asked once the questions run out."""

    def model_for(self, row: int) -> Model | None:
        """The model behind the row's suggestions, which has not seen a doubtful label."""
        doubtful = [one.row for one in self.questions if one.reason == "doubtful"]
        return self.review._fitted(doubtful if row in doubtful else ())


class Learner:
    def __init__(self, review: Review, lock: RLock, n_suggestions: int) -> None:
        """`lock` guards `review`. The first plan is made at once."""
        self._review, self._lock, self._n_suggestions = review, lock, n_suggestions
        self._wanted, self._stopped = Event(), Event()
        self.failure: Exception | None = None
        self.is_behind = self.is_fitting = False
        self.plan = self._plan(review.copy())
        Thread(target=self._run, daemon=True).start()

    def nudge(self) -> None:
        """Say, while holding the lock, that the answers have changed."""
        self.is_behind = True
        self._wanted.set()

    def stop(self) -> None:
        self._stopped.set()
        self._wanted.set()

    def _plan(self, review: Review) -> Plan:
        questions = review.ask(_QUESTIONS_AHEAD, self._n_suggestions)
        coming = review._sample.coming(review._answers, _SPARE_ROWS)
        return Plan(review, questions, review._suggestions(coming, self._n_suggestions))

    def _run(self) -> None:
        while self._wanted.wait() and not self._stopped.is_set():
            start = time.monotonic()
            with self._lock:
                self._wanted.clear()
                review, self.is_fitting = self._review.copy(), True
            # The page and the browser need a core too.
            review._models = replace(review._models, n_jobs=max(1, review._job.threads - 1))
            try:
                self._learn(review)
                self.failure = None
            except Exception as error:
                # Answering can go on with the old plan, and the page says what went wrong.
                self.failure = error
            with self._lock:
                self.is_behind, self.is_fitting = self._wanted.is_set(), False
            # Resting as long as it worked keeps a laptop cool.
            self._stopped.wait(min(time.monotonic() - start, _MOST_REST_SECONDS))

    def _learn(self, review: Review) -> None:
        self.plan = self._plan(review)
        last = review.estimates[-1].rows if review.estimates else 0
        if len(review._sample.answered(review._answers)) == last:
            return
        estimate, steps = review.estimate(), review._answers.steps
        with self._lock:
            undone = self._review._answers.steps[: len(steps)] != steps
            if estimate and not undone and not self._stopped.is_set():
                self._review._log.estimate(estimate)
