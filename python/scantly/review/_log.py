"""Everything that happened in a review: written to the journal first, and replayed from it."""

import warnings
from copy import copy
from typing import Self

from scantly._support.wording import counted
from scantly._workflow.labelling.finding import RowFinder
from scantly._workflow.labelling.journal import VERSION, Entry, Journal, latest
from scantly.review._answers import Answers, Step
from scantly.review._quality import Estimate


class Log:
    def __init__(self, answers: Answers, finder: RowFinder, seed: int) -> None:
        self.answers, self.finder, self.seed = answers, finder, seed
        self.estimates: list[Estimate] = []
        self.journal: Journal | None = None

    def copy(self) -> Self:
        """The same state, with no journal."""
        twin = copy(self)
        twin.answers, twin.estimates, twin.journal = self.answers.copy(), [*self.estimates], None
        return twin

    def step(self, step: Step) -> None:
        if self.journal:
            event = {"event": "skip" if step.skipped else "answer"}
            labels = {} if step.skipped else {"accept": step.accept, "reject": step.reject}
            self.journal.append(event | self.finder.where(step.row) | labels)
        self.answers.take(step)

    def undo(self) -> Step:
        if self.journal:
            self.journal.append({"event": "undo"} | self.finder.where(self.answers.steps[-1].row))
        step, count = self.answers.take_back(), len(self.answers.verdicts)
        self.estimates = [point for point in self.estimates if point.answers <= count]
        return step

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
        header, *events = entries
        if header.get("task") != task:
            raise ValueError(
                f"The journal {journal.name} is of the task {header.get('task')!r}, not {task!r}. "
                "Change `task=`, or name another `journal=`."
            )
        self.seed, n_lost = header["seed"], self._replay(events)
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

    def _replay(self, events: list[Entry]) -> int:
        """Returns how many answered rows are no longer among the data."""
        lost = set()
        for row, entry in self.finder.standing(events):
            if entry["event"] == "estimate":
                self._keep(Estimate(*(entry[name] for name in Estimate._fields)))
            elif row is None:
                lost.update([entry["key"]] if entry["event"] == "answer" else [])
            elif entry["event"] == "skip":
                self.answers.take(Step(row, skipped=True))
            elif not self.finder.is_outdated(row, entry):
                self.answers.take(Step(row, tuple(entry["accept"]), tuple(entry["reject"])))
        return len(lost)
