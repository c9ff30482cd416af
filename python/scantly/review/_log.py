"""Everything that happened in a review: written to the journal first, and replayed from it."""

import math
import warnings
from copy import copy
from typing import Any, Self

from scantly._support.wording import counted
from scantly.review._answers import Answers, Step
from scantly.review._identity import digest
from scantly.review._journal import VERSION, Entry, Journal
from scantly.review._quality import Estimate


class Log:
    def __init__(self, answers: Answers, keys: list[str], seed: int) -> None:
        self.answers, self._keys, self.seed = answers, keys, seed
        self.estimates: list[Estimate] = []
        self.journal: Journal | None = None

    def copy(self) -> Self:
        """The same state, with no journal."""
        twin = copy(self)
        twin.answers, twin.estimates, twin.journal = self.answers.copy(), [*self.estimates], None
        return twin

    def step(self, step: Step) -> None:
        if self.journal:
            where = {"row": step.row, "key": self._keys[step.row]}
            labels = {} if step.skipped else {"accept": step.accept, "reject": step.reject}
            self.journal.append({"event": "skip" if step.skipped else "answer"} | where | labels)
        self.answers.take(step)

    def undo(self) -> Step:
        if self.journal:
            row = self.answers.steps[-1].row
            self.journal.append({"event": "undo", "row": row, "key": self._keys[row]})
        return self._take_back()

    def estimate(self, estimate: Estimate) -> None:
        if self.journal:
            self.journal.append({"event": "estimate"} | estimate._asdict())
        self._keep(estimate)

    def _take_back(self) -> Step:
        step, count = self.answers.take_back(), len(self.answers.verdicts)
        self.estimates = [point for point in self.estimates if point.answers <= count]
        return step

    def _keep(self, estimate: Estimate) -> None:
        earlier = [point for point in self.estimates if point.answers < estimate.answers]
        self.estimates = [*earlier, estimate]

    def resume(self, journal: Journal, task: str, data_changed: bool) -> None:
        """Replay the journal, or begin it, and write to it from now on."""
        entries, data = journal.read(), {"rows": len(self._keys), "data": digest(*self._keys)}
        self.journal = journal
        if not entries:
            journal.append({"scantly_journal": VERSION, "task": task, "seed": self.seed} | data)
            return
        (line, header), *events = entries
        if not _is_count(header.get("seed")):
            raise journal.damaged(line)
        if header.get("task") != task:
            raise ValueError(
                f"The journal {journal.name} is of the task {header.get('task')!r}, not {task!r}. "
                "Change `task=`, or name another `journal=`."
            )
        self.seed, n_lost = header["seed"], self._replay(journal, events)
        recorded = [entry for _, entry in entries if "data" in entry] or [header]
        if recorded[-1].get("data") == data["data"]:
            return
        n_kept = len(self.answers.verdicts)
        if n_kept + n_lost and not data_changed:
            raise ValueError(
                f"The data is not what the journal {journal.name} was begun on: rows were edited, "
                f"added, removed or moved, or other columns are read. Of its "
                f"{counted(n_kept + n_lost, 'answered row')}, {n_kept:,} can still be found. Pass "
                "`data_changed=` to go on with those, or name another `journal=` to start afresh."
            )
        if n_lost:
            message = f"Left out {counted(n_lost, 'answered row')} that the data no longer has."
            warnings.warn(message, stacklevel=3)
        journal.append({"event": "data"} | data)

    def _replay(self, journal: Journal, events: list[tuple[int, Entry]]) -> int:
        """Returns how many answered rows are no longer among the data."""
        rows, lost = {key: row for row, key in enumerate(self._keys)}, list[Entry]()
        for line, entry in events:
            if not _is_sound(entry):
                raise journal.damaged(line)
            event, steps = entry["event"], self.answers.steps
            if event == "data":
                continue
            if event == "estimate":
                self._keep(Estimate(*(entry[name] for name in Estimate._fields)))
            elif (row := rows.get(entry["key"])) is None:
                lost = lost[:-1] if event == "undo" else [*lost, entry]
            elif event == "skip":
                self.answers.take(Step(row, skipped=True))
            elif event == "answer":
                self.answers.take(Step(row, tuple(entry["accept"]), tuple(entry["reject"])))
            elif steps and steps[-1].row == row:
                self._take_back()
            else:
                self._withdraw(row)
        return len({entry["key"] for entry in lost if entry["event"] == "answer"})

    def _withdraw(self, row: int) -> None:
        """Undo a row's last step from under later ones, whose rows were absent at the time."""
        later = []
        while self.answers.steps and (step := self.answers.take_back()).row != row:
            later.append(step)
        for step in reversed(later):
            self.answers.take(step)


def _is_count(value: Any) -> bool:
    return isinstance(value, int) and value >= 0


def _is_number(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def _are_labels(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(v, str) or _is_number(v) for v in value)


def _is_sound(entry: Entry) -> bool:
    event, has_key = entry.get("event"), isinstance(entry.get("key"), str)
    if event == "answer":
        return has_key and _are_labels(entry.get("accept")) and _are_labels(entry.get("reject"))
    if event == "estimate":
        return all(_is_number(entry.get(name)) for name in Estimate._fields)
    return event == "data" or (has_key and event in ("skip", "undo"))
