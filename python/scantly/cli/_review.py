"""The review command."""

import gc
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from scantly._support.wording import counted
from scantly.cli import _options as option
from scantly.cli._reading import Reading, with_reading_options
from scantly.cli._terminal import say, show_notes


@with_reading_options
def review(
    data: option.Data,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Where Export writes the sheet; by default, beside DATA."),
    ] = None,
    task: option.GuessedTask = None,
    encoder: option.EncoderName = "auto",
    journal: Annotated[
        Path | None,
        Option(metavar="FILE", help="The file that keeps your answers; by default, DATA.journal."),
    ] = None,
    data_changed: Annotated[
        bool, Option("--data-changed", help="Go on with the journal, though DATA's rows changed.")
    ] = False,
    overwrite: option.Overwrite = False,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The page's port; 0 takes a free one.")
    ] = 0,
    browser: Annotated[bool, Option(help="Open the page, if run from a terminal.")] = True,
    *,
    learning: option.Learning,
    reading: Reading,
) -> None:
    """Label rows on a local page that asks about those that teach most, and learns as you go."""
    from scantly._features.once import encoding_once
    from scantly._workflow import evidence, training
    from scantly._workflow.copying import Copier
    from scantly._workflow.questions import Opener
    from scantly.cli import _gathering, _training
    from scantly.review._page.desk import Desk
    from scantly.review._page.exporting import Exporter
    from scantly.review._page.opening import open_subject
    from scantly.review._page.server import Server

    if str(data) == "-":
        raise ValueError("A review keeps its answers beside a file, so it cannot read a pipe.")
    with closing(Server(port)) as server:
        settings = _training.model_settings(learning, encoder)
        reading, ruled = evidence.reading_for(reading, settings), evidence.ruled_labels(settings)
        listed = settings["vocabulary"] or ()
        opener = Opener(data, reading, task, learning.unlabeled or (), listed, ruled=ruled)
        questions = _gathering.open_questions(opener, data)
        show_notes(training.check_features(questions[0].data, str(data)))
        export = Exporter(Copier(data, questions), output, settings)
        subjects, journals = [], []
        with encoding_once():
            for question in questions:
                journals.append(kept_in := _gathering.journal_of_review(question, journal))
                labels = [*question.found.names(), *listed, *ruled]
                notices = export.check(labels, kept_in, learning.vocabulary, learning.rules)
                say(*notices, label="Warning")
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
