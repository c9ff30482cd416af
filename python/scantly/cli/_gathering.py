"""Opens a sheet that is to be learnt from, and says which labels were found where."""

import re
from collections.abc import Sequence
from pathlib import Path

from scantly import io
from scantly._support.wording import counted, excerpt
from scantly._tasks import TASKS
from scantly._workflow.questions import Opener, Question
from scantly._workflow.rows import require_alike, require_labels, together
from scantly.cli._copying import as_file
from scantly.cli._opening import announce
from scantly.cli._terminal import say, show_notes


def open_questions(opener: Opener, name: Path) -> list[Question]:
    """Messages call the file `name`."""
    questions = opener.questions()
    first, *more = questions
    if more:
        say(f"Read {name}: {counted(len(first.data), 'row')}, with {len(questions)} label columns.")
        show_notes([note.replace("Tags:", "Labels:") for note in first.data.notes])
    else:
        announce(first.data, name, TASKS[first.task].noun)
    for question in questions:
        task, data = TASKS[question.task], question.data
        kind = "one class" if task.exclusive else "any number of tags"
        if more:
            n_labelled = sum(map(bool, data.tags))
            labels = f"{counted(len(data.tag_names), task.noun)} on {n_labelled:,} rows"
            show_notes([f"{excerpt(question.column)} has {labels}, and {kind} a row."])
        elif not (opener.task or opener.usual_task):
            show_notes([f"Each row is taken to have {kind}; see `task=`."])
        say(*question.notes)
    return questions


def add_reviews(questions: Sequence[Question], journals: Sequence[Path]) -> None:
    """Of several columns, each takes the named journals that are about it."""
    for question in questions:
        gatherer = question.gatherer
        gatherer.add_reviews([p for p in journals if not question.column or gatherer.fits(p)])
        say(*gatherer.summary(), about=question.column)


def journal_of_review(question: Question, named: Path | None) -> Path:
    """Take in other reviews' answers, and return the journal of this one. Each column has one."""
    if named and question.column:
        plain = re.sub(r"\W+", "-", question.column)
        named = named.with_stem(f"{named.stem}.{plain}")
    journal = question.gatherer.journal_to_write(named)
    question.gatherer.add_reviews(but=journal)
    lines = question.gatherer.summary()
    if question.column:
        # That the other columns' journals are not this one's goes without saying.
        lines = [line for line in lines if "is about the column" not in line]
    say(*lines, about=question.column)
    return journal


def read_together(
    paths: Sequence[Path], opener: Opener, journals: Sequence[Path], labelled: bool
) -> list[tuple[Question, io.Dataset]]:
    """For `train`: each label column, with the rows of all the files.

    Later files are read as the first labelled one is, and need have no labels.
    """
    files: list[list[Question]] = []
    for path in paths:
        like = {"like": _leading([own[0].data for own in files]).layout} if files else {}
        with as_file(path) as place:
            own = open_questions(opener._replace(source=place, reading=like | opener.reading), path)
            add_reviews(own, journals)
        files.append(own)
        require_alike({paths[0]: type(files[0][0].data.X), path: type(own[0].data.X)})
        if [one.column for one in own] != [one.column for one in files[0]]:
            raise ValueError(
                f"{path} has other label columns than {paths[0]}. See `label_columns=`."
            )
    columns = []
    for questions in zip(*files, strict=True):
        parts = [question.rows for question in questions]
        whole = together(parts)
        whole.layout = _leading(parts).layout
        if labelled:
            require_labels(whole, ", ".join(map(str, paths)), TASKS[questions[0].task].noun)
        columns.append((questions[0], whole))
    return columns


def _leading(files: list[io.Dataset]) -> io.Dataset:
    return next((data for data in files if data.Y.nnz), files[0])
