"""The review command."""

import gc
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from scantly._support.wording import counted
from scantly.cli._learning import model_settings
from scantly.cli._options import (
    Data,
    EncoderName,
    GuessedTask,
    HintColumns,
    Jobs,
    Overwrite,
    RuleFile,
    Seed,
    Unlabeled,
    Vocabulary,
)
from scantly.cli._reading import Reading, with_reading_options
from scantly.cli._terminal import say, show_notes

if TYPE_CHECKING:
    from scantly._workflow.questions import Question


@with_reading_options
def review(
    data: Data,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Where Export writes the sheet; by default, beside DATA."),
    ] = None,
    task: GuessedTask = None,
    vocabulary: Vocabulary = None,
    rules: RuleFile = None,
    hint_columns: HintColumns = None,
    encoder: EncoderName = "auto",
    unlabeled: Unlabeled = None,
    journal: Annotated[
        Path | None,
        Option(metavar="FILE", help="The file that keeps your answers; by default, DATA.journal."),
    ] = None,
    data_changed: Annotated[
        bool, Option("--data-changed", help="Go on with the journal, though DATA's rows changed.")
    ] = False,
    overwrite: Overwrite = False,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The page's port; 0 takes a free one.")
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page, if run from a terminal.")] = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    *,
    reading: Reading,
) -> None:
    """Label rows on a local page that asks about those that teach most, and learns as you go."""
    from scantly._features.once import encoding_once
    from scantly._workflow import evidence, training
    from scantly._workflow.copying import Copier
    from scantly._workflow.questions import Opener
    from scantly.cli import _gathering
    from scantly.review._page.desk import Desk
    from scantly.review._page.exporting import Exporter
    from scantly.review._page.opening import open_subject
    from scantly.review._page.server import Server

    if str(data) == "-":
        raise ValueError("A review keeps its answers beside a file, so it cannot read a pipe.")
    # Every refit would repeat them.
    warnings.showwarning = _once_each(warnings.showwarning)
    with closing(Server(port)) as server:
        settings = model_settings(encoder, vocabulary, seed, jobs, rules, hint_columns)
        listed = settings["vocabulary"] or ()
        reading, ruled = evidence.reading_for(reading, settings), evidence.ruled_labels(settings)
        opener = Opener(data, reading, task, unlabeled or (), listed, ruled=ruled)
        questions = _gathering.open_questions(opener, data)
        show_notes(training.check_features(questions[0].data, str(data)))
        export = Exporter(Copier(data, questions), output, settings)
        subjects, journals = [], []
        with encoding_once():
            for question in questions:
                journals.append(kept_in := _gather(question, journal))
                labels = [*question.found.names(), *listed, *ruled]
                say(*export.check(labels, kept_in, vocabulary, rules), label="Warning")
                subjects.append(open_subject(question, questions, settings, kept_in, data_changed))
                if n_answers := subjects[-1].review._answers.n_answers:
                    say(f"Going on from {counted(n_answers, 'answer')} in {kept_in}.")
            export.protect(subjects, overwrite)
            say("Choosing the first rows...")
            desk = Desk(subjects, data.name, export)
        with closing(desk), suppress(KeyboardInterrupt):
            # A full collection would walk every library's objects, and stall the page meanwhile.
            gc.freeze()
            # During a refit, a request waits this long each time that it needs the interpreter.
            sys.setswitchinterval(0.0005)
            where = " and ".join(map(str, journals))
            say(f"Each answer is saved in {where}. Open this address, and stop with Ctrl-C:")
            print(server.url, flush=True)
            if browser and sys.stdout.isatty():
                typer.launch(server.url)
            server.run(desk)
    saved = counted(desk.n_answers, "answer")
    say(f"Stopped with {saved} saved. The same command goes on from here.")


def _gather(question: "Question", named: Path | None) -> Path:
    """Take in other reviews' answers, and return the journal of this one. Each column has one."""
    if named and question.column:
        plain = re.sub(r"\W+", "-", question.column)
        named = named.with_stem(f"{named.stem}.{plain}")
    journal = question.gatherer.journal_to_write(named)
    question.gatherer.add_reviews(but=journal)
    lines = question.gatherer.summary()
    if question.column:
        # That the other columns' journals are not this one's goes without saying.
        lines = [f"{question.column}: {own}" for own in lines if "is about the column" not in own]
    say(*lines)
    return journal


def _once_each(show: Callable[..., None]) -> Callable[..., None]:
    shown = set()

    def show_if_new(message: Warning | str, *where: Any, **more: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            show(message, *where, **more)

    return show_if_new
