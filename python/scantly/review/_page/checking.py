"""The spot check: the rows that `fill` would mark, asked one after another."""

from collections.abc import Sequence
from itertools import takewhile

from scantly._workflow import spot_check
from scantly._workflow.records import Record
from scantly._workflow.rows import blank_rows
from scantly.review._changes import Move
from scantly.review._page.column import Column


class Checking:
    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns, self.is_on = columns, False
        self._rows: list[int] = []
        self._since = 0

    def begin(self) -> None:
        """Random rows that were answered earlier count. Once those suffice, it adds as many."""
        self.is_on, first = True, self._columns[0]
        if self.left():
            return
        blank, log = blank_rows(first.subject.question.data), first.review._log
        said = [column.subject.said() for column in self._columns]
        todo = spot_check.draw(said, blank, log.seed).todo
        rows = todo or first.review._sample.coming(first.answers, spot_check.N_ROWS)
        # Not in the sheet's order, so that the first few are a fair sample too.
        self._rows = sorted(rows, key=first.review._sample.place_of)
        self._since = max((move.id for move in self._latest()), default=0)
        for column in self._columns:
            column.review._sample.begin_with(self._rows, column.answers)

    def left(self) -> list[int]:
        moves = (
            move
            for column in self._columns
            for move in takewhile(lambda move: move.id > self._since, column.answers.moves[::-1])
        )
        seen = {move.steps[0].row for move in moves if move.random}
        return [row for row in self._lacking(self._rows) if row not in seen]

    def state(self) -> Record:
        left, marked = self.left(), self._columns[0].subject.question.found.spot
        last = max(self._latest(), key=lambda move: move.id, default=None)
        return {
            "on": self.is_on and bool(left),
            "n_rows": len(self._rows),
            "n_left": len(left),
            "n_marked": len(self._lacking(marked)),
            "n_unsettled": len(self._lacking(self._rows)),
            "is_last": bool(last and last.random and last.steps[0].row in self._rows),
        }

    def _latest(self) -> list[Move]:
        return [move for column in self._columns for move in column.answers.moves[-1:]]

    def _lacking(self, rows: list[int]) -> list[int]:
        return [row for row in rows if any(column.lacks(row) for column in self._columns)]
