"""Gathers people's labels for a column. Every job that learns from a file goes through here."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from scantly import io
from scantly._support.wording import counted, excerpt
from scantly._workflow.labelling import reviews
from scantly._workflow.labelling.copies import read_copy, sets_for
from scantly._workflow.labelling.finding import TiedJournal
from scantly._workflow.labelling.journal import Entry, Journal, header_of
from scantly._workflow.labelling.likeness import Spellings
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.labelling.reviews import Answered, Sheet
from scantly.io._ours import Origin

_TO_LABELS = ("rename", "split", "rule")
_WHERE = {
    Origin.GIVEN: "in the label column",
    Origin.CORRECTED: "typed over a suggestion",
    Origin.ANSWERED: "answered in a review",
}


class Gatherer:
    """The label column comes first, then an earlier copy's columns, then the journals."""

    def __init__(
        self,
        data: io.Dataset,
        task: str,
        path: Path | None = None,
        reading: dict[str, Any] | None = None,
        vocabulary: Collection[str] = (),
        unlabeled: Collection[str] = (),
    ) -> None:
        """`path` and `reading` say how `data` was read. Without a path there are no journals."""
        self.data, self.task, self._path = data, task, path
        self.notes: list[str] = []
        self.found = Labelling.of(data, is_exclusive=task == "classify")
        self._spellings = Spellings([*vocabulary, *self.found.names()])
        sets = sets_for(data)
        for added in sets:
            read_copy(data, added, self.found, self._spellings, unlabeled)
        self._sheet = Sheet(data, self.found.copy(), path, reading or {})
        if sets and "choices" not in sets[-1]:
            warnings.warn(
                f"An earlier release wrote {excerpt(sets[-1]['suggested'])} and kept no record of "
                "it, so most corrections that were typed there look like its own guesses. To keep "
                "one, move it to the label column.",
                stacklevel=2,
            )

    def add_reviews(self, named: Sequence[Path] = (), but: Path | None = None) -> None:
        """Take in the `named` journals, and those beside the file that are about its rows."""
        journals = self._journals(named, but)
        changes = [(*change, journal) for journal in journals for change in journal.changes]
        # One journal's order is certain, whatever the clock did.
        if len(journals) > 1:
            changes.sort(key=lambda change: str(change[1].get("time")))
        outdated = self._sheet.found.copy()
        for row, answer, journal in changes:
            if row is None:
                event = answer | self._names_in(answer)
                self.found.change(event)
                outdated.change(event)
            elif answer.get("random") is True:
                self.found.random = [*self.found.random, row]
            if row is None or answer["event"] == "skip":
                continue
            accept, reject = (self._spelt(answer[side]) for side in ("accept", "reject"))
            if journal.finder.is_outdated(row, answer):
                outdated.answer(row, accept, reject)
                self.found.overruled.pop(row, None)
                self.found.overrule(row, self.found.given[row])
                self.found.overrule(row, outdated.labels[row] if accept else [])
            else:
                self.found.answer(row, accept, reject)
        for journal in journals:
            self._tell_of(journal)

    def journal_to_write(self, named: Path | None) -> Path:
        """The journal in which a review of this column goes on, or begins."""
        if named:
            self._refuse_other(named)
            return named
        assert self._path
        own, _ = reviews.journals_beside(self._path)
        for path in sorted(own, key=lambda path: len(path.name)):
            if not reviews.other_column(path, self._sheet):
                return path
        column = re.sub(r"\W+", "-", "-".join(reviews.column_of(self.data)))[:60] or "labels"
        middles = chain(["", f".{column}"], (f".{column}-{number}" for number in count(2)))
        paths = (self._path.with_name(f"{self._path.name}{each}.journal") for each in middles)
        return next(path for path in paths if not path.exists())

    def tied(self, path: Path) -> TiedJournal:
        journal = Journal(path)
        with warnings.catch_warnings(action="ignore"):
            return TiedJournal(journal, reviews.SheetFinder(self._sheet, journal.read()))

    def summary(self) -> list[str]:
        """What was found and where, unless the label column is all there is."""
        counts = self.found.counts()
        if set(counts) <= {Origin.GIVEN} and not self.notes:
            return []
        places = [f"{counts[origin]:,} {_WHERE[origin]}" for origin in _WHERE if counts[origin]]
        where = ", ".join(places)
        lines = [f"People labelled {counted(counts.total(), 'row')}: {where}."]
        if n_disputed := len(self.found.overruled):
            lines.append(
                f"Two labels disagree on {counted(n_disputed, 'row')}. The answer or correction "
                "holds; make the label column agree with it to settle the matter."
            )
        return (lines if counts else []) + self.notes

    def _spelt(self, labels: list[Any]) -> list[str]:
        return [self._spellings.usual(str(label)) for label in labels]

    def _names_in(self, event: Entry) -> Entry:
        """A new name holds as it was typed, even if only its capitals differ from the old one."""
        roles = [role for role in ("old", "label") if event.get(role) is not None]
        names = dict(zip(roles, self._spelt([event[role] for role in roles]), strict=True))
        if "new" in event:
            self._spellings.prefer(str(event["new"]))
        return names

    def fits(self, journal: Path) -> bool:
        return not self._misfit(journal)

    def _misfit(self, path: Path) -> str | None:
        task = header_of(path).get("task", self.task)
        other_task = None if task == self.task else f"is of the task {excerpt(task)}"
        return reviews.other_column(path, self._sheet) or other_task

    def _refuse_other(self, path: Path) -> None:
        if reason := self._misfit(path):
            raise ValueError(
                f"The journal {path} {reason}. See `tag_columns=` and `task=`, or name another "
                "`journal=`."
            )

    def _journals(self, named: Sequence[Path], but: Path | None) -> list[Answered]:
        journals = []
        for path in named:
            if not path.expanduser().exists():
                raise ValueError(f"There is no journal {path}.")
            self._refuse_other(path)
            journals.append(reviews.read_answers(path, self._sheet))
        seen = {path.expanduser().resolve() for path in (*named, but) if path}
        own, others = reviews.journals_beside(self._path)
        for path in (path for path in own if path.resolve() not in seen):
            if reason := self._misfit(path):
                self.notes.append(f"Not used: the journal {path}, which {reason}.")
            else:
                journals.append(reviews.read_answers(path, self._sheet))
        for path in (path for path in others if path.resolve() not in seen):
            # Another file's journal may be anything, and must not stop this job.
            with suppress(OSError, ValueError), warnings.catch_warnings(action="ignore"):
                if "scantly_journal" in header_of(path) and self.fits(path):
                    answered = reviews.read_answers(path, self._sheet)
                    events = [event for _, event in answered.changes]
                    is_found = len(answered.rows) > answered.n_lost
                    if is_found and not reviews.has_other_labels(events, self._sheet.found):
                        journals.append(answered)
        return journals

    def _tell_of(self, journal: Answered) -> None:
        if n_found := len(journal.rows):
            self.notes.append(f"Read the answers for {counted(n_found, 'row')} in {journal.path}.")
        kinds = Counter(event["event"] for _, event in journal.changes)
        if done := [counted(kinds[kind], kind) for kind in _TO_LABELS if kinds[kind]]:
            self.notes.append(f"Read {', '.join(done)} in {journal.path}.")
        if journal.n_lost:
            warnings.warn(
                f"{journal.path} has answers for {counted(journal.n_lost, 'row')} that the data no "
                "longer has, or has in other words. They stay in the journal.",
                stacklevel=3,
            )


def task_of_earlier_work(path: Path | None) -> str | None:
    """What the file's own journal was begun for."""
    own, _ = reviews.journals_beside(path)
    tasks = {str(header_of(journal).get("task")) for journal in own}
    return tasks.pop() if tasks in ({"tag"}, {"classify"}) else None
