"""The review of one of a file's label columns."""

from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

from scantly._evidence.aside import with_aside
from scantly._tasks import TASKS
from scantly._workflow import evidence, finishing, grouping, training
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.labelling.relabelling import new_names
from scantly._workflow.labelling.reviews import features_to_review
from scantly._workflow.questions import Question
from scantly._workflow.trained import Trained
from scantly.io import Dataset
from scantly.review._changes import NAMES, Step
from scantly.review._review import Review


def review_of(data: Dataset, task: str, renames: Mapping[str, str] = {}, **settings: Any) -> Review:
    """`renames` are those of other reviews, which the hints must follow."""
    own = TASKS[task]
    settings = training.with_structure(data, own.exclusive, settings)
    rules = settings.get("rules") or ()
    cells = evidence.cells_for(data, rules, renames, data.tag_names, own.exclusive)
    if own.exclusive:
        training.warn_of_classes(data.tag_names)
    X, y = with_aside(features_to_review(data), cells), own.as_y(data.tags)
    rejected = list(map(set, data.rejected))
    return Review(X, y, task=task, unlabeled=None, rejected=rejected, **settings)


class Subject(NamedTuple):
    question: Question
    """With what people had said before this review's journal."""
    review: Review

    @property
    def name(self) -> str | None:
        return ", ".join(self.question.data.layout.get("tag_columns") or ()) or None

    def said(self) -> Labelling:
        """All that people have said, here or before."""
        found, random = self.question.found.copy(), []
        for move in self.review._answers.moves:
            random += [step.row for step in move.steps[:1] if move.random]
            for change in move.changes:
                if not isinstance(change, Step):
                    found.change({"event": NAMES[type(change)]} | change._asdict())
                elif not change.skipped:
                    found.answer(change.row, [*map(str, change.accept)], [*map(str, change.reject)])
        found.random = [*found.random, *random]
        return found

    def as_question(self) -> Question:
        """As `fill` would open it now."""
        gatherer = copy(self.question.gatherer)
        gatherer.found = self.said()
        return self.question._replace(gatherer=gatherer)

    def to_finish(self) -> finishing.Column:
        """With the review's own model, if it has one."""
        question, said = self.question, self.said()
        remembered = question.remembered | {"renames": new_names(said.renames)}
        # A copy, since the review goes on using its own.
        if (model := copy(self.review._fitted())) is not None:
            training.remember(model, question.data, remembered)
        trained = None if model is None else Trained(model)
        return finishing.Column(question.column, question.data, said, trained)


def open_subject(
    question: Question,
    every: Sequence[Question],
    settings: dict[str, Any],
    journal: Path,
    data_changed: bool,
) -> Subject:
    own = grouping.settings_for(question, every, settings)
    own |= {"journal": question.gatherer.tied(journal), "data_changed": data_changed}
    renames = new_names(question.found.renames)
    return Subject(question, review_of(question.rows, question.task, renames, **own))
