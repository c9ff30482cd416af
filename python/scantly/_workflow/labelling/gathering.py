"""Gathers people's labels for a column. Every job that learns from a file goes through here."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from scantly import io
from scantly._support.wording import counted, excerpt
from scantly._workflow.labelling import reviews
from scantly._workflow.labelling.copies import read_copy, sets_for
from scantly._workflow.labelling.finding import TiedJournal
from scantly._workflow.labelling.journal import Entry, Journal
from scantly._workflow.labelling.likeness import Spellings
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.labelling.reviews import Answered, Sheet
from scantly.io._names import TEXT_NAMES, plain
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
        self.data, self.task, self._path, self._reading = data, task, path, reading or {}
        self.sheet = Sheet(data, self._read_by_names)
        self.notes: list[str] = []
        self.found = Labelling.of(data, is_exclusive=task == "classify")
        self._spellings = Spellings([*vocabulary, *self.found.names()])
        sets = sets_for(data)
        for added in sets:
            read_copy(data, added, self.found, self._spellings, unlabeled)
        self._in_file = self.found.copy()
        if sets and "choices" not in sets[-1]:
            warnings.warn(
                f"An earlier release wrote {excerpt(sets[-1]['suggested'])} and kept no record of "
                "it, so most corrections that were typed there look like its own guesses. To keep "
                "one, move it to the label column.",
                stacklevel=2,
            )

    def add_reviews(self, named: Sequence[Path] = (), but: Path | None = None) -> None:
        """Take in the `named` journals, and those beside the file that are about its rows."""
        before = self._in_file
        journals = [self._named(path, before) for path in named]
        seen = {path.expanduser().resolve() for path in [*named, *filter(None, [but])]}
        for path in reviews.journals_beside(self._path) if self._path else ():
            if path.resolve() not in seen and (answered := self._if_ours(path, before)):
                journals.append(answered)
        changes = [(*change, journal) for journal in journals for change in journal.changes]
        # One journal's order is certain, whatever the clock did.
        if len(journals) > 1:
            changes.sort(key=lambda change: str(change[1].get("time")))
        outdated = before.copy()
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
            self._refuse_other(named, self.found)
            return named
        assert self._path
        own = [p for p in reviews.journals_beside(self._path) if reviews.is_own(p, self._path)]
        own.sort(key=lambda path: len(path.name))
        for path in own:
            if not reviews.other_column(path, self.data, self.found):
                return path
        column = re.sub(r"\W+", "-", "-".join(reviews.column_of(self.data)))[:60] or "labels"
        middles = chain(["", f".{column}"], (f".{column}-{number}" for number in count(2)))
        paths = (self._path.with_name(f"{self._path.name}{each}.journal") for each in middles)
        return next(path for path in paths if not path.exists())

    def tied(self, path: Path) -> TiedJournal:
        journal = Journal(path)
        with warnings.catch_warnings(action="ignore"):
            return TiedJournal(
                journal, reviews.SheetFinder(self.sheet, self._in_file, journal.read())
            )

    def summary(self) -> list[str]:
        """What was found and where, unless the label column is all there is."""
        counts = self.found.counts()
        if set(counts) <= {Origin.GIVEN} and not self.notes:
            return []
        places = [f"{counts[origin]:,} {_WHERE[origin]}" for origin in _WHERE if counts[origin]]
        lines = [
            f"People labelled {counted(counts.total(), 'row')}: {', '.join(places) or 'none'}."
        ]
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

    def _named(self, path: Path, before: Labelling) -> Answered:
        if not path.expanduser().exists():
            raise ValueError(f"There is no journal {path}.")
        self._refuse_other(path, before)
        return reviews.read_answers(path, self.sheet, before)

    def fits(self, journal: Path) -> bool:
        return not self._misfit(journal, self._in_file)

    def _misfit(self, path: Path, found: Labelling) -> str | None:
        task = reviews.header_of(path).get("task", self.task)
        other_task = None if task == self.task else f"is of the task {excerpt(task)}"
        return reviews.other_column(path, self.data, found) or other_task

    def _refuse_other(self, path: Path, found: Labelling) -> None:
        if reason := self._misfit(path, found):
            raise ValueError(
                f"The journal {path} {reason}. See `tag_columns=` and `task=`, or name another "
                "`journal=`."
            )

    def _if_ours(self, path: Path, before: Labelling) -> Answered | None:
        assert self._path
        if reviews.is_own(path, self._path):
            if reason := self._misfit(path, before):
                self.notes.append(f"Not used: the journal {path}, which {reason}.")
                return None
            return reviews.read_answers(path, self.sheet, before)
        # Another file's journal may be anything, and must not stop this job.
        with suppress(OSError, ValueError), warnings.catch_warnings(action="ignore"):
            is_journal = "scantly_journal" in reviews.header_of(path)
            if is_journal and not self._misfit(path, before):
                answered = reviews.read_answers(path, self.sheet, before)
                events = [event for _, event in answered.changes]
                is_found = len(answered.rows) > answered.n_lost
                if is_found and not reviews.has_other_labels(events, before):
                    return answered
        return None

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

    def _read_by_names(self) -> Iterator[io.Dataset]:
        named: dict[str, Any] = {"tag_columns": reviews.column_of(self.data)}
        bars: dict[str, Any] = {"tag_separator": "|"} if self.found.is_exclusive else {}
        texts = [n for n in self.data.layout.get("text_columns", ()) if plain(n) in TEXT_NAMES]
        # It did not know the HTML columns of shops' exports for text.
        known = {"text_columns": [name for name in texts if "html" not in plain(name)]}
        for more in ({}, named, named | known) if self._path else ():
            data = None
            with suppress(ValueError), warnings.catch_warnings(action="ignore"):
                data = io.read(self._path or "", **bars | self._reading | more)
            if data is not None:
                yield data


def task_of_earlier_work(path: Path | None) -> str | None:
    """What the file's own journal was begun for."""
    own = [p for p in reviews.journals_beside(path) if reviews.is_own(p, path)] if path else []
    tasks = {str(reviews.header_of(journal).get("task")) for journal in own}
    return tasks.pop() if tasks in ({"tag"}, {"classify"}) else None
