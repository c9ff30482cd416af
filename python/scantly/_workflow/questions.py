"""Opens a sheet's label columns. Each asks one question, and all share the sheet's features."""

import re
import warnings
from collections.abc import Collection, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from scantly._support.arguments import Separate
from scantly._workflow import tasks, training
from scantly._workflow.labelling.copies import holds_lists
from scantly._workflow.labelling.gathering import Gatherer, task_of_earlier_work
from scantly._workflow.labelling.likeness import gist
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.notation import NOTATION
from scantly._workflow.rows import with_tags
from scantly.io import Dataset, ReadError
from scantly.io._ours import added_sets
from scantly.io._read import read_sheet
from scantly.io._tags import notes_on_twins

_OF_THE_LABELS = (*NOTATION, "tag_columns", "tag_flags", "tag_separator", "marks_in_tags")
# Columns that share more of their values than this draw on one list of tags.
_MOST_SHARED = 0.2


class Question(NamedTuple):
    column: str
    """The label column's name, if the sheet has several."""
    data: Dataset
    """With the label column's own labels."""
    task: str
    reading: dict[str, Any]
    """The arguments of `io.read` for this column alone."""
    gatherer: Gatherer
    remembered: dict[str, Any]
    """What a model must know of how the labels were tidied."""
    notes: list[str]

    @property
    def found(self) -> Labelling:
        return self.gatherer.found

    @property
    def rows(self) -> Dataset:
        """With all of people's labels."""
        is_changed = self.gatherer.summary() or self.found.labels != self.data.tags
        return self.found.on(self.data) if is_changed else self.data


class Opener(NamedTuple):
    """`source` is a file or a stream that can be read again."""

    source: Any
    reading: dict[str, Any]
    task: str | None = None
    unlabeled: Sequence[str] = ()
    vocabulary: Collection[str] = ()
    by_content: bool = True
    """Otherwise columns are chosen by their names, and labels are taken as they stand."""
    usual_task: str | None = None
    """For a single label column, if no `task` is given. By default its labels decide."""
    ruled: Collection[str] = ()
    """The labels of rules, which help to find the label column."""

    def questions(self) -> list[Question]:
        named = self.reading.get("tag_columns")
        if named is None:
            return self._unnamed()
        may_be_several = len(named) > 1 or bool(re.search("[,*]", "".join(named)))
        if may_be_several and (isinstance(named, Separate) or self.task != "tag"):
            with warnings.catch_warnings(action="ignore"):
                whole = self._read(None, self.reading | {"tag_separator": ""})[0]
            names = whole.layout["tag_columns"]
            if names[1:] and (isinstance(named, Separate) or _ask_different_things(whole)):
                return [self._one_of_several(whole, name) for name in names]
        return [self._only()]

    def _unnamed(self) -> list[Question]:
        """A copy with several label columns names them itself."""
        try:
            only = self._only()
            cells = only.data.cells
        except ReadError:
            try:
                cells = read_sheet(self._rewound(), **self.reading | {"tag_columns": []}).cells
            except ReadError:
                cells = {}
            if not any(column for column, _ in added_sets(cells)):
                raise
        named = [column for column, _ in added_sets(cells) if column in cells]
        if not named:
            return [only]
        return self._replace(reading=self.reading | {"tag_columns": Separate(named)}).questions()

    def _only(self) -> Question:
        data, task = self._read(self.task or self.usual_task, self.reading)
        if not (self.task or self.usual_task or any(data.tags)):
            earlier = task_of_earlier_work(self._path) or ("tag" if holds_lists(data) else task)
            data, task = (data, task) if earlier == task else self._read(earlier, self.reading)
        return self._question("", data, task, self.reading)

    def _one_of_several(self, whole: Dataset, name: str) -> Question:
        features = {key: whole.layout[key] for key in ("text_columns", "number_columns")}
        reading = self.reading | features | {"tag_columns": [name]}
        own, task = tasks.read_for(
            self.task, self._rewound(), reading, True, self.unlabeled, self.vocabulary
        )
        data = with_tags(whole, own.tags, own.rejected)
        shared = {key: value for key, value in whole.layout.items() if key not in _OF_THE_LABELS}
        data.layout = shared | {key: own.layout[key] for key in _OF_THE_LABELS if key in own.layout}
        return self._question(name, data, task, reading)

    def _question(self, column: str, data: Dataset, task: str, reading: dict[str, Any]) -> Question:
        remembered: dict[str, Any] = {}
        notes: list[str] = []
        if self.by_content:
            # Tidying joins most labels that look alike, and tells of the rest.
            untrue = notes_on_twins(data.tag_names)
            data.notes = [note for note in data.notes if note not in untrue]
            data, remembered, notes = training.tidy_labels(
                data, self.unlabeled, self.vocabulary, alone=not column
            )
        marks = remembered.get("unlabeled", self.unlabeled)
        gatherer = Gatherer(data, task, self._path, reading, self.vocabulary, marks)
        return Question(column, data, task, reading, gatherer, remembered, notes)

    def _read(self, task: str | None, reading: dict[str, Any]) -> tuple[Dataset, str]:
        source = self._rewound()
        return tasks.read_for(
            task, source, reading, self.by_content, self.unlabeled, [*self.vocabulary, *self.ruled]
        )

    def _rewound(self) -> Any:
        if not self._path:
            self.source.seek(0)
        return self.source

    @property
    def _path(self) -> Path | None:
        return self.source if isinstance(self.source, Path) else None


def _ask_different_things(data: Dataset) -> bool:
    """Each column has several values of its own. Tag 1 and Tag 2, or 0/1 columns, have not."""
    names = data.layout["tag_columns"]
    stems = {re.sub(r"[\W\d_]+$", "", name.casefold()) for name in names}
    values = [set(map(gist, data.cells[name])) - {""} for name in names]
    if data.layout["tag_flags"] or len(stems) < len(names) or min(map(len, values)) < 2:
        return False
    return all(len(a & b) <= _MOST_SHARED * min(len(a), len(b)) for a, b in combinations(values, 2))
