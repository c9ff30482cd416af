"""The commands and their options. Their work is imported late, so that --help is quick."""

import time
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scantly._core import __version__
from scantly._workflow.destination import check_destination
from scantly.cli._options import (
    TASKS,
    AsJson,
    Data,
    Jobs,
    Model,
    NewData,
    Output,
    OutputFormat,
    Seed,
    Task,
    Texts,
    Unlabeled,
)
from scantly.cli._reading import Reading, with_reading_options
from scantly.cli._terminal import console, say, show_notes
from scantly.cli._writing import Sink

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"scantly {__version__}")
        raise typer.Exit


@app.callback()
def _scantly(
    version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Train classifiers from incomplete tags and from missing or ambiguous classes."""


@app.command()
@with_reading_options
def train(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    task: Annotated[Task, Option(metavar="TASK", help=TASKS)] = Task.tag,
    favor_rare_tags: Annotated[
        bool, Option("--favor-rare-tags", help="Find more rare tags, at a cost in precision.")
    ] = False,
    unlabeled: Unlabeled = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Train a model, and report its quality on rows that it did not learn from."""
    from scantly._workflow import training
    from scantly.cli import _opening, _reports

    if favor_rare_tags if task == Task.classify else unlabeled:
        raise ValueError("--favor-rare-tags is for tagging, and --unlabeled for --task classify.")
    check_destination(output, data)
    settings = {"random_state": seed, "n_jobs": jobs, "verbose": console(stderr=True).is_terminal}
    rows, _ = _opening.read_for_task(data, task, reading)
    if task == Task.classify:
        plan = training.plan_classifier(rows, unlabeled or (), **settings)
    else:
        favor = "rare_tags" if favor_rare_tags else "overall"
        plan = training.plan_tagger(rows, favor=favor, **settings)
    show_notes(training.check_features(rows, str(data)))
    say(*plan.notes, "Training...")
    start = time.perf_counter()
    estimator = training.train(rows, plan)
    estimator.save(output)
    say(f"Trained in {time.perf_counter() - start:.1f} s, and saved {output}.")
    if task == Task.classify:
        say(estimator.report_["reason"])
    _reports.print_training(estimator, as_json)


@app.command()
@with_reading_options
def predict(
    model: Model,
    data: NewData = None,
    text: Texts = None,
    output: Output = None,
    format: OutputFormat = None,
    top_k: Annotated[
        int | None, Option("--top-k", "-k", min=1, help="Give each row its best K.", metavar="K")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Give only what scores at least this; by default, as tuned.")
    ] = None,
    keep_columns: Annotated[
        bool,
        Option(
            "--keep-columns",
            help="Write a copy of DATA, in its own format, with the predictions at the right.",
        ),
    ] = False,
    batch_size: Annotated[int, Option(min=1, help="Rows to hold in memory at a time.")] = 10_000,
    jobs: Jobs = None,
    *,
    reading: Reading,
) -> None:
    """Predict the tags or the class of each row."""
    from scantly._workflow import predicting
    from scantly.cli import _copying, _opening

    trained = _opening.open_model(model, jobs)
    if keep_columns:
        if text or format:
            raise ValueError("--keep-columns copies DATA as it is, so takes no --text or --format.")
        if output:
            check_destination(output, model)
        rows, copy = _copying.open_for_copy(trained, data, output, reading)
        copy.write(predicting.as_columns(trained, rows, top_k, threshold))
        return
    sink = Sink(format, output, model, data)
    batches = _opening.new_rows(trained, data, text, reading, batch_size)
    sink.write(predicting.predict(trained, batches, top_k, threshold, sink.is_table), "row")


@app.command()
@with_reading_options
def evaluate(
    model: Model,
    data: Data,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write every tag's figures to a file.")
    ] = None,
    plots: Annotated[Path | None, Option(metavar="FOLDER", help="Draw plots there.")] = None,
    as_json: AsJson = False,
    jobs: Jobs = None,
    *,
    reading: Reading,
) -> None:
    """Measure a model on labelled rows, overall and for each tag."""
    from scantly._workflow import drawing, evaluating
    from scantly.cli import _opening, _reports

    trained, sink = _opening.open_model(model, jobs), Sink(None, output, model, data)
    if plots:
        drawing.prepare(plots)
    rows = _opening.read(data, trained.reading() | reading, trained.noun)
    result = evaluating.evaluate(trained, rows)
    _reports.print_evaluation(result, trained.noun, as_json, each_is_written=bool(output))
    if output:
        sink.write(result.each, trained.noun, [trained.noun])
    if plots:
        say(f"Drew {', '.join(drawing.draw(plots, trained, result))} in {plots}.")


@app.command()
@with_reading_options
def suggest(
    model: Model,
    data: Data,
    top: Annotated[int, Option("--top", "-n", min=1, help="How many to suggest.")] = 100,
    exclude: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Earlier suggestions that you rejected. Repeat it for several files.",
        ),
    ] = None,
    output: Output = None,
    format: OutputFormat = None,
    jobs: Jobs = None,
    *,
    reading: Reading,
) -> None:
    """List the tags that rows most likely lack, best first."""
    from scantly._workflow import rejections, suggesting
    from scantly.cli import _opening

    trained = _opening.open_model(model, jobs)
    sink = Sink(format, output, model, data, *exclude or ())
    trained.require_tagger("suggest")
    rows = _opening.read(data, trained.reading() | reading, labelled=False)
    rejected = list(rejections.read_rejected(exclude, trained, rows)) if exclude else []
    records = suggesting.suggest(trained, rows, top, rejected, sink.is_table)
    sink.write(records, "suggestion", ["row", "tag", "score"])


@app.command()
@with_reading_options
def explain(
    model: Model,
    data: NewData = None,
    text: Texts = None,
    row: Annotated[int, Option(min=1, help="The row of DATA, counted from 1.")] = 1,
    tag: Annotated[
        list[str] | None, Option("--tag", metavar="TAG", help="By default, those predicted.")
    ] = None,
    top: Annotated[int, Option("--top", "-n", min=1, help="How many words each way.")] = 5,
    output: Output = None,
    format: OutputFormat = None,
    *,
    reading: Reading,
) -> None:
    """Show the words or features that raised and lowered a row's tags."""
    from scantly._workflow import explaining, rows
    from scantly.cli import _opening

    trained, sink = _opening.open_model(model), Sink(format, output, model, data)
    trained.require_tagger("explain")
    found = explaining.find_row(_opening.new_rows(trained, data, text, reading, 1000), row)
    records = explaining.explain(trained, found, tag or (), top, sink.is_table)
    if shown := rows.text_of(found, 0):
        say(f"Explaining: {shown['text']}")
    sink.write(records, "contribution", ["tag", "score", "feature", "contribution"])


@app.command()
@with_reading_options
def info(
    file: Annotated[Path, Argument(metavar="FILE", help="A model, or a file of data.")],
    as_json: AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Describe a model, or show how a file of data is read."""
    from scantly import io
    from scantly.cli import _opening, _reports

    if _reports.is_model(file):
        _reports.print_model(file, _opening.open_model(file), as_json)
    else:
        _reports.print_data(file, io.read(_opening.source_of(file), **reading), as_json)


@app.command()
def demo() -> None:
    """Hide some tags in generated data, and find them again."""
    from rich.console import Console

    from scantly._demo import run

    run(Console())
