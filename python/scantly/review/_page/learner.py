"""Refits in the background, on a copy of the review, so that no answer waits for a fit."""

import time
from dataclasses import replace
from threading import Event, RLock, Thread
from typing import NamedTuple

from scantly.review._answers import Answers
from scantly.review._changes import Label
from scantly.review._models import Model
from scantly.review._review import Question, Review
from scantly.review._stopping import N_WATCHED, Advice, Watch

_N_SUGGESTIONS = 9
_QUESTIONS_AHEAD, _SPARE_ROWS = 30, 200
_MOST_REST_SECONDS = 10


class Plan(NamedTuple):
    review: Review
    """The review as it stood, with its model fitted. Nothing changes it any more."""
    questions: list[Question]
    ready: dict[int, dict[Label, float]]
    """Their suggestions, and those of the random rows that are asked once they run out."""

    def model_for(self, row: int) -> Model | None:
        """The model behind the row's suggestions, which has not seen a doubtful label."""
        doubtful = [one.row for one in self.questions if one.reason == "doubtful"]
        return self.review._fitted(doubtful if row in doubtful else ())

    def suggestions(self, row: int, answers: Answers) -> dict[Label, float]:
        """Under the names that the labels have been given since."""
        made = self.ready if row in self.ready else self.review._suggestions([row], _N_SUGGESTIONS)
        since, chances = len(self.review._answers.renames), dict[Label, float]()
        for label, chance in made[row].items():
            now = answers.renamed(label, since)
            chances[now] = min(chances.get(now, 0) + chance, 1)
        return dict(sorted(chances.items(), key=lambda pair: -pair[1]))


class Learner:
    def __init__(self, review: Review, lock: RLock) -> None:
        """`lock` guards `review`. The first plan is made at once."""
        self._review, self._lock = review, lock
        self._wanted, self._stopped = Event(), Event()
        self.failure: Exception | None = None
        self.is_behind = self.is_fitting = False
        self.advice: Advice | None = None
        self.plan = self._plan(review.copy())
        self._watch, self._watched = Watch(), self.plan.review._answers.given
        self._advise(self.plan.review)
        Thread(target=self._run, daemon=True).start()

    def nudge(self) -> None:
        """Say, while holding the lock, that the answers have changed."""
        self.is_behind = True
        self._wanted.set()

    def stop(self) -> None:
        self._stopped.set()
        self._wanted.set()

    def _plan(self, review: Review) -> Plan:
        questions = review.ask(_QUESTIONS_AHEAD, _N_SUGGESTIONS)
        coming = review._sample.coming(review._answers, _SPARE_ROWS)
        spare = review._suggestions(coming, _N_SUGGESTIONS)
        return Plan(review, questions, spare | {one.row: one.suggestions for one in questions})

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
        # A rename or a split replaces the given labels, and outdates what was measured.
        is_relabelled = review._answers.given is not self._watched
        if is_relabelled:
            self._watch, self._watched = Watch(), review._answers.given
        self._advise(review)
        last = review.estimates[-1].rows if review.estimates else 0
        if len(review._sample.answered(review._answers)) == last and not is_relabelled:
            return
        estimate, moves = review.estimate(), review._answers.moves
        with self._lock:
            undone = self._review._answers.moves[: len(moves)] != moves
            if estimate and not undone and not self._stopped.is_set():
                self._review._log.estimate(estimate)

    def _advise(self, review: Review) -> None:
        answers = review._answers
        rows = list(filter(answers.is_open, review._sample.order[-N_WATCHED:]))
        best = {row: label for row, own in review._suggestions(rows, 1).items() for label in own}
        self.advice = self._watch.advise(answers.n_answers, best)
