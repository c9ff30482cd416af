"""A finished copy of the user's file: where it may go, and what it is given."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from scantly._workflow.figures import summary_rows
from scantly._workflow.finishing import Finished
from scantly._workflow.labelling.copies import sets_for
from scantly._workflow.labelling.losing import work_only_in
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.questions import Question
from scantly._workflow.verdicts import as_columns, reviewed
from scantly._workflow.writeback import Original
from scantly._workflow.writeback.cells import Columns, Look
from scantly.io._ours import SPOT_CHECK

_MOST_OFFERED = 5000


def named(column: str, role: str) -> str:
    return role if role == SPOT_CHECK else f"{column} {role}".lstrip()


def our_names(questions: Sequence[Question]) -> dict[str, str]:
    """What an earlier copy calls our columns, by their usual names."""
    sets = [(own.column, added) for own in questions for added in sets_for(own.data)[-1:]]
    return {
        named(column, role): name for column, added in sets[::-1] for role, name in added.items()
    }


def columns_of(finished: Finished, lists: bool = False) -> dict[str, Any]:
    """With `lists`, classes are suggested as lists too."""
    columns: dict[str, Any] = {}
    for column, verdicts in zip(finished.columns, finished.verdicts, strict=True):
        as_lists = lists or not column.found.is_exclusive
        own = as_columns(verdicts, column.found, column.data.layout, as_lists)
        columns |= {named(column.name, role): cells for role, cells in own.items()}
    return columns | {SPOT_CHECK: finished.spot.column(len(finished.verdicts[0]))}


class Copier:
    def __init__(self, path: Path, questions: Sequence[Question]) -> None:
        first, self._questions = questions[0], questions
        self.original = Original(
            path, first.data, first.reading.get("limits"), our_names(questions)
        )
        self._versions: dict[Path, tuple[int, int] | None] = {}

    def would_lose(self, output: Path, found: Sequence[Labelling] | None = None) -> str | None:
        """What only `output` holds, as a phrase. An unchanged file is not read twice."""
        version = version_of(output)
        if output in self._versions and self._versions[output] == version:
            return None
        found = found or [question.found for question in self._questions]
        for question, own in zip(self._questions, found, strict=True):
            if loss := work_only_in(output, question.data, own, question.task, question.reading):
                return loss
        self._versions[output] = version
        return None

    def give_up(self, output: Path) -> None:
        """What `output` holds now may be lost, but not what is saved there later."""
        self._versions[output] = version_of(output)

    def content(
        self, finished: Finished, lists: bool = False, answered: Sequence[Collection[int]] = ()
    ) -> tuple[Columns, Look]:
        """With each column's rows that were `answered`, it is a review's export."""
        columns, offers = columns_of(finished, lists), {}
        for at, (name, data, found, model) in enumerate(finished.columns):
            suggested, labels = named(name, "suggested"), model.names if model else found.names()
            columns[suggested] = self.original.typed(columns[suggested], data.layout)
            offers[suggested] = (
                sorted(labels, key=str.casefold) if len(labels) <= _MOST_OFFERED else []
            )
            # With several columns, each one's `source` says what was answered.
            if (answered and not name) or named(name, "reviewed") in self.original.ours:
                columns[named(name, "reviewed")] = reviewed(found, answered[at] if answered else ())
        flags, chances = (
            [named(column.name, role) for column in finished.columns]
            for role in ("flag", "confidence")
        )
        offers[SPOT_CHECK] = ["ok", "todo"]
        return columns, Look(flags, chances, offers, list(summary_rows(finished.reports)))

    def write(self, output: Path, content: tuple[Columns, Look]) -> list[str]:
        """Returns the names that our columns have in the copy."""
        names = self.original.write(output, *content)
        self._versions[output] = version_of(output)
        return names


def version_of(path: Path) -> tuple[int, int] | None:
    path = path.expanduser()
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
