"""The card, and what is done on it. All tabs share one desk, and so see the same row."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from threading import Lock, RLock
from typing import Any, NamedTuple

from scantly._workflow.labelling.reviews import column_of
from scantly._workflow.records import Record
from scantly._workflow.rows import unit
from scantly.io._ours import Flag
from scantly.review._changes import Move, Step
from scantly.review._page import cards
from scantly.review._page.checking import Checking
from scantly.review._page.column import Column
from scantly.review._page.equals import equal_rows
from scantly.review._page.opening import Subject
from scantly.review._review import Question

_WORDS_EACH_WAY, _SIMILAR_ROWS = 4, 4


class OutOfDate(Exception):
    """The request comes from a tab that has not seen the latest change."""


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    return str(error) or type(error).__name__


def require_strings(*labels: Any) -> None:
    if not all(isinstance(label, str) for label in labels):
        raise TypeError("The labels of a file are strings.")


class _Card(NamedTuple):
    row: int
    reason: str
    questions: list[Question]
    """One for each column."""
    random: list[Column]
    """Those for which it is a random row."""
    asker: int | None
    """The column that chose the row, if one did."""


class Desk:
    def __init__(
        self, subjects: Sequence[Subject], name: str, export: Callable[[list[Subject]], Record]
    ) -> None:
        """The `subjects` are columns of the same rows."""
        self._name, self._export, self.lock, self._exporting = name, export, RLock(), Lock()
        self._held, first = ExitStack(), subjects[0]
        for subject in subjects:
            if journal := subject.review._log.journal:
                self._held.enter_context(journal.reserved())
        self.columns = [Column(subject, self.lock) for subject in subjects]
        asked = [name for one in subjects for name in column_of(one.question.data)]
        self.cells = cards.Cells(first.question.data, asked)
        self._equals = equal_rows(first.review._rows, first.review._log.finder.keys)
        self.revision = 0
        self._checking = Checking(self.columns)
        self._current: _Card | None = None
        # Undo shows a row as it was, before the model learned the answer that is taken back.
        self._asked: dict[int, _Card] = {}

    def close(self) -> None:
        with self.lock, self._held:
            for column in self.columns:
                column.learner.stop()

    def state(self) -> Record:
        with self.lock:
            card = self._current = self._current or self._next()
            learners = [column.learner for column in self.columns]
            failure = next(filter(None, (learner.failure for learner in learners)), None)
            return {
                "file": self._name,
                "unit": unit(self.cells.data),
                "revision": self.revision,
                "columns": [column.state() for column in self.columns],
                "card": card and self._shown(card),
                "last": self._last(),
                "spot": self._checking.state(),
                "has_text": bool(self.columns[0].review._rows.strings),
                "flags": list(Flag),
                "n_rows": len(self.cells.data),
                "n_answers": self.n_answers,
                "learning": any(learner.is_behind for learner in learners),
                "fitting": any(learner.is_fitting for learner in learners),
                "problem": failure and f"The model could not be updated. {describe(failure)}",
            }

    @property
    def n_answers(self) -> int:
        return len(set().union(*(column.answers.read for column in self.columns)))

    def column(self, place: Any) -> Column:
        if type(place) is not int or not 0 <= place < len(self.columns):
            raise ValueError("There is no such column.")
        return self.columns[place]

    def labels(self) -> list[list[Record]]:
        """Each column's labels, the most used first."""
        with self.lock:
            return [
                [
                    {"label": label, "description": answers.descriptions.get(label)}
                    for label in sorted(answers.known(), key=answers.uses.__getitem__, reverse=True)
                ]
                for answers in (column.answers for column in self.columns)
            ]

    def answer(
        self,
        revision: int,
        row: int,
        accept: list[str],
        reject: list[str],
        column: int = 0,
        others: Sequence[Record] = (),
        equal: bool = False,
    ) -> Record:
        """`others` are the replies for further columns. With `equal`, equal rows get them too."""
        replies = [{"column": column, "accept": accept, "reject": reject}, *others]
        with self._changing(revision):
            self._move_on(dict(self._reply(row, bool(equal), **reply) for reply in replies))
        return self.state()

    def _reply(
        self, row: int, equal: bool, column: int, accept: list[str], reject: list[str]
    ) -> tuple[Column, Move]:
        require_strings(*accept, *reject)
        own = self.column(column)
        step = own.review._checked(row, accept, reject)
        steps = [step._replace(row=other) for other in self._open_equals(own, row) if equal]
        return own, Move((step, *steps), 0, "equal" if steps else "", self._was_random(own, row))

    def skip(self, revision: int, row: int) -> Record:
        with self._changing(revision):
            step = Step(self.columns[0].review._check_row(row), skipped=True)
            self._move_on({c: Move((step,), random=self._was_random(c, row)) for c in self.columns})
        return self.state()

    def undo(self, revision: int) -> Record:
        with self._changing(revision):
            if not (latest := self._latest()):
                raise ValueError("There is nothing to undo.")
            for column in latest:
                column.review.undo()
                column.learner.nudge()
            move, self._current = next(iter(latest.values())), None
            if move.steps and move.action in ("", "equal"):
                row, reason = move.steps[0].row, "random" if move.random else "opened"
                self._current = self._asked.get(row) or self._card(row, reason)
        return self.state()

    def open(self, revision: int, number: int) -> Record:
        with self._changing(revision):
            self._current = self._card(cards.row_numbered(self.cells.data, number), "opened")
        return self.state()

    def spot(self, revision: int, on: bool) -> Record:
        """Begin a spot check, go on with one, or leave it."""
        with self._changing(revision):
            self._checking.is_on, self._current = False, None
            if on:
                self._checking.begin()
        return self.state()

    def change(self, make: Callable[..., Move], revision: int, column: int, **asked: Any) -> Record:
        """Save the move that `make` makes of a column and the rest of a request."""
        with self._changing(revision):
            own = self.column(column)
            self._take({own: make(own, **asked)})
            # It may have answered the card's row, or outdated its labels.
            self._current, self._asked = None, {}
        return self.state()

    def why(self, row: int, label: str, column: int = 0) -> Record:
        own = self.column(column)
        model = own.learner.plan.model_for(own.review._check_row(row))
        raised, lowered = own.review._models.explain(model, row, label)
        return {"raised": raised[:_WORDS_EACH_WAY], "lowered": lowered[:_WORDS_EACH_WAY]}

    def similar(self, row: int, column: int = 0) -> list[Record]:
        with self.lock:
            review = self.column(column).review.copy()
        return [
            self.cells.where(at)
            | {"text": self.cells.summary(at), "labels": review._answers.of(at).labels}
            for at in review.similar_rows(row, _SIMILAR_ROWS)
        ]

    def export(self) -> Record:
        with self._exporting:
            with self.lock:
                subjects = [own.subject._replace(review=own.review.copy()) for own in self.columns]
            return self._export(subjects)

    @contextmanager
    def _changing(self, revision: int) -> Iterator[None]:
        with self.lock:
            if revision != self.revision:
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
            self.revision += 1

    def _take(self, moves: dict[Column, Move]) -> None:
        """Save the moves, so that one undo takes them all back."""
        shared, saved = max(column.review._log.next_id() for column in self.columns), []
        try:
            for column, move in moves.items():
                column.review._take(move._replace(id=shared))
                column.learner.nudge()
                saved.append(column)
        except OSError:
            for column in saved:
                with suppress(OSError):
                    column.review.undo()
            raise

    def _move_on(self, moves: dict[Column, Move]) -> None:
        self._take(moves)
        if self._current:
            self._asked[self._current.row] = self._current
        self._current = None

    def _was_random(self, column: Column, row: int) -> bool:
        return bool(self._current and self._current.row == row and column in self._current.random)

    def _open_equals(self, column: Column, row: int) -> list[int]:
        """A random row stands alone, since it is later tested on a model that knows the rest."""
        is_random = self._current and self._current.reason == "random"
        rows = () if is_random else self._equals[row]
        answers = column.answers
        return [at for at in rows if at != row and answers.is_open(at) and not answers.given[at]]

    def _differ(self, column: Column, row: int) -> bool:
        labels = {frozenset(column.answers.of(at).labels) for at in self._equals[row]}
        return len(labels - {frozenset()}) > 1

    def _next(self) -> _Card | None:
        due = [row for column in self.columns for row in column.due_at_random()]
        is_split = any(column.answers.again for column in self.columns)
        to_check = self._checking.left() if self._checking.is_on else []
        if rows := to_check or ([] if is_split else due):
            return self._card(rows[0], "random")
        # The columns take turns to choose, and one that has only random rows left gives way.
        turn = self.n_answers % len(self.columns)
        columns = self.columns[turn:] + self.columns[:turn]
        chosen = [(*found, column) for column in columns if (found := column.next())]
        chosen.sort(key=lambda found: (found[1] != "split", found[1] == "random"))
        return self._card(*chosen[0]) if chosen else None

    def _card(self, row: int, reason: str, asker: Column | None = None) -> _Card:
        questions = [
            column.question(row, reason if asker in (None, column) else "")
            for column in self.columns
        ]
        is_drawn = row in self._checking.left()
        random = [column for column in self.columns if is_drawn or column.is_next_at_random(row)]
        place = self.columns.index(asker) if asker else None
        return _Card(row, reason, questions, random if reason == "random" else [], place)

    def _shown(self, card: _Card) -> Record:
        row, data, pairs = card.row, self.cells.data, zip(self.columns, card.questions, strict=True)
        questions = [
            {
                "options": cards.options(question, column.answers),
                "split": column.answers.again.get(row),
                "is_asked": column.lacks(row) or question.reason not in ("", "random"),
            }
            for column, question in pairs
        ]
        return self.cells.where(row) | {
            "id": data.ids[row] if data.ids else None,
            "reason": card.reason,
            "asker": card.asker,
            "cells": self.cells.main(row),
            "facts": self.cells.facts(row),
            "n_equal": max(len(self._open_equals(column, row)) for column in self.columns),
            "equals_differ": any(self._differ(column, row) for column in self.columns),
            "questions": questions,
        }

    def _latest(self) -> dict[Column, Move]:
        """The last thing that was done. A journal of version 1 has no ids to share."""
        moves = {one: one.answers.moves[-1] for one in self.columns if one.answers.moves}
        newest = max((move.id for move in moves.values()), default=0)
        latest = [(column, move) for column, move in moves.items() if move.id == newest]
        return dict(latest if newest else latest[:1])

    def _last(self) -> Record | None:
        if not (latest := self._latest()):
            return None
        moves = list(latest.values())
        first = moves[0].changes[0]
        kind = moves[0].action or type(first).__name__.lower()
        last = first._asdict() | {"id": moves[0].id, "kind": kind}
        last["n_rows"] = max(len(move.steps) for move in moves)
        if isinstance(first, Step):
            replies = [[own.review.task, move.steps[0].accept] for own, move in latest.items()]
            last |= self.cells.where(first.row) | {"replies": replies}
        return last
