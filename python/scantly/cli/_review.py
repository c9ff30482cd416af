"""The review command."""

import gc
import sys
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from scantly._support.wording import counted
from scantly.cli._learning import model_settings
from scantly.cli._options import (
    Data,
    EncoderName,
    GuessedTask,
    Jobs,
    Overwrite,
    Seed,
    Unlabeled,
    Vocabulary,
)
from scantly.cli._reading import Reading, with_reading_options
from scantly.cli._terminal import say, show_notes


@with_reading_options
def review(
    data: Data,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Where Export writes the sheet; by default, beside DATA."),
    ] = None,
    task: GuessedTask = None,
    vocabulary: Vocabulary = None,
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
    from scantly._workflow import training
    from scantly._workflow.copying import Copier
    from scantly._workflow.questions import Opener
    from scantly.cli import _gathering
    from scantly.review._page.desk import Desk
    from scantly.review._page.exporting import Exporter
    from scantly.review._page.opening import review_of
    from scantly.review._page.server import Server

    if str(data) == "-":
        raise ValueError("A review keeps its answers beside a file, so it cannot read a pipe.")
    # Every refit would repeat them.
    warnings.showwarning = _once_each(warnings.showwarning)
    with closing(Server(port)) as server:
        settings = model_settings(encoder, vocabulary, seed, jobs)
        listed = settings["vocabulary"] or ()
        opener = Opener(data, reading, task, unlabeled or (), listed)
        question, *more = _gathering.open_questions(opener, data)
        if more:
            raise ValueError("A review asks about one label column. Name it with `label_columns=`.")
        rows, found, gatherer = question.data, question.task, question.gatherer
        show_notes(training.check_features(rows, str(data)))
        journal = gatherer.journal_to_write(journal)
        gatherer.add_reviews(but=journal)
        say(*gatherer.summary())
        export = Exporter(Copier(data, [question]), [question], output)
        say(*export.check([*gatherer.found.names(), *listed], journal, vocabulary), label="Warning")
        settings |= {"journal": gatherer.tied(journal), "data_changed": data_changed}
        opened = review_of(gatherer.found.on(rows), found, **settings)
        export.protect([opened], overwrite)
        if n_answers := len(opened._answers.verdicts):
            say(f"Going on from {counted(n_answers, 'answer')} in {journal}.")
        say("Choosing the first rows...")
        with closing(Desk(opened, rows, data.name, export)) as desk, suppress(KeyboardInterrupt):
            # A full collection would walk every library's objects, and stall the page meanwhile.
            gc.freeze()
            # During a refit, a request waits this long each time that it needs the interpreter.
            sys.setswitchinterval(0.0005)
            say(f"Each answer is saved in {journal}. Open this address, and stop with Ctrl-C:")
            print(server.url, flush=True)
            if browser and sys.stdout.isatty():
                typer.launch(server.url)
            server.run(desk)
    n_answers = len(opened._answers.verdicts)
    say(f"Stopped with {counted(n_answers, 'answer')} saved. The same command goes on from here.")


def _once_each(show: Callable[..., None]) -> Callable[..., None]:
    shown = set()

    def show_if_new(message: Warning | str, *where: Any, **more: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            show(message, *where, **more)

    return show_if_new
