"""Everything that happened in a review: written to the journal first, and replayed from it."""

import time
import warnings
from copy import copy
from itertools import groupby
from typing import Self

from scantly._support.wording import counted
from scantly._workflow.labelling.finding import RowFinder
from scantly._workflow.labelling.journal import VERSION, Entry, Journal, latest
from scantly.review._answers import Answers
from scantly.review._changes import EVENTS, NAMES, Change, Move, Step
from scantly.review._quality import Estimate


class Log:
    def __init__(self, answers: Answers, finder: RowFinder, seed: int) -> None:
        self.answers, self.finder, self.seed = answers, finder, seed
        self.estimates: list[Estimate] = []
        self.journal: Journal | None = None
        self._last_id = 0

    def copy(self) -> Self:
        """The same state, with no journal."""
        twin = copy(self)
        twin.answers, twin.estimates, twin.journal = self.answers.copy(), [*self.estimates], None
        return twin

    def next_id(self) -> int:
        """The time orders the moves of several journals, but a clock may be put back."""
        return max(time.time_ns() // 1000, self._last_id + 1)

    def take(self, move: Move) -> None:
        """One line holds the whole move, so that none is ever half saved."""
        move = move._replace(id=move.id or self.next_id())
        self._last_id = move.id
        if self.journal:
            first, *others = map(self._entry, move.changes)
            first |= {"random": True} if move.random else {}
            batch = {"event": "batch", "action": move.action, "events": [first, *others]}
            self.journal.append((batch if move.action else first) | {"id": move.id})
        self.answers.take(move)

    def _entry(self, change: Change) -> Entry:
        if not isinstance(change, Step):
            return {"event": NAMES[type(change)]} | change._asdict()
        event = {"event": "skip" if change.skipped else "answer"}
        labels = {} if change.skipped else {"accept": change.accept, "reject": change.reject}
        return event | self.finder.where(change.row) | labels

    def undo(self) -> Move:
        move = self.answers.moves[-1]
        if self.journal:
            is_one = move.steps and not move.action
            which = self.finder.where(move.steps[0].row) if is_one else {"of": move.id}
            self.journal.append({"event": "undo"} | which)
        self.answers.take_back()
        count = self.answers.n_answers
        self.estimates = [point for point in self.estimates if point.answers <= count]
        return move

    def estimate(self, estimate: Estimate) -> None:
        if self.journal:
            self.journal.append({"event": "estimate"} | estimate._asdict())
        self._keep(estimate)

    def _keep(self, estimate: Estimate) -> None:
        earlier = [point for point in self.estimates if point.answers < estimate.answers]
        self.estimates = [*earlier, estimate]

    def resume(self, journal: Journal, task: str, data_changed: bool) -> None:
        """Replay the journal, or begin it, and write to it from now on."""
        with journal.reserved():
            entries, facts = journal.read(), self.finder.facts()
        self.journal = journal
        if not entries:
            journal.append({"scantly_journal": VERSION, "task": task, "seed": self.seed} | facts)
            return
        header = entries[0]
        if header.get("task") != task:
            raise ValueError(
                f"The journal {journal.name} is of the task {header.get('task')!r}, not {task!r}. "
                "Change `task=`, or name another `journal=`."
            )
        self.seed, n_lost = header["seed"], self._replay(entries)
        n_kept = len(self.answers.verdicts)
        if not self.finder.is_unchanged(entries):
            if n_kept + n_lost and not data_changed:
                raise ValueError(
                    f"The data is not what the journal {journal.name} was begun on: rows were "
                    f"edited, added, removed or moved, or other columns are read. Of its "
                    f"{counted(n_kept + n_lost, 'answered row')}, {n_kept:,} can still be found. "
                    "Pass `data_changed=` to go on with those, or name another `journal=` to start "
                    "afresh."
                )
            if n_lost:
                message = f"Left out {counted(n_lost, 'answered row')} that the data no longer has."
                warnings.warn(message, stacklevel=3)
        if any(latest(entries, name) != fact for name, fact in facts.items()):
            journal.append({"event": "data"} | facts)

    def _replay(self, entries: list[Entry]) -> int:
        """Returns how many answered rows are no longer among the data."""
        self._last_id = max((entry.get("id", 0) for entry in entries[1:]), default=0)
        standing = self.finder.standing(entries)
        for _, group in groupby(standing, lambda pair: pair[1].get("id") or object()):
            pairs = list(group)
            first = pairs[0][1]
            changes = [self._change(row, entry) for row, entry in pairs]
            if first["event"] == "estimate":
                self._keep(Estimate(*(first[name] for name in Estimate._fields)))
            elif kept := tuple(filter(None, changes)):
                is_random = bool(changes[0] and first.get("random"))
                self.answers.take(
                    Move(kept, first.get("id", 0), first.get("action", ""), is_random)
                )
        return len({e["key"] for row, e in standing if row is None and e["event"] == "answer"})

    def _change(self, row: int | None, entry: Entry) -> Change | None:
        if kind := EVENTS.get(entry["event"]):
            return kind(*map(entry.get, kind._fields))
        if row is None:
            return None
        if entry["event"] == "skip":
            return Step(row, skipped=True)
        if self.finder.is_outdated(row, entry):
            return None
        return Step(row, tuple(entry["accept"]), tuple(entry["reject"]))
