"""The commands and their options. Their work is imported late, so that --help is quick."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import tee
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scantly._core import __version__
from scantly._workflow.destination import check_destination
from scantly._workflow.records import Record
from scantly.cli import _options as option
from scantly.cli._learning import fill, train
from scantly.cli._reading import Reading, with_reading_options
from scantly.cli._review import review
from scantly.cli._terminal import say
from scantly.cli._themes import themes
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


app.command()(fill)
app.command()(review)
app.command()(themes)
app.command()(train)


@app.command()
@with_reading_options
def predict(
    model: option.Model,
    data: option.NewFiles = None,
    text: option.Texts = None,
    output: option.Output = None,
    format: option.OutputFormat = None,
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
    precision: option.Precision = None,
    overwrite: option.Overwrite = False,
    batch_size: Annotated[int, Option(min=1, help="Rows to hold in memory at a time.")] = 10_000,
    encoder: option.EncoderFolder = None,
    jobs: option.Jobs = None,
    scheduler: option.Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Predict the tags or the class of each row."""
    from scantly._workflow import predicting
    from scantly.cli import _opening

    if scheduler and (text or keep_columns or not data):
        raise ValueError("--scheduler needs files as DATA, and takes no --text or --keep-columns.")
    if precision is not None and not keep_columns:
        raise ValueError("--precision sets the flags of a copy, so it needs --keep-columns.")
    models = _opening.open_models(model, jobs, encoder)
    paths: list[Path | None] = [*data] if data else [None]
    first, *more = paths
    if keep_columns:
        from scantly._workflow import finishing
        from scantly.cli import _copying

        finishing.check_precision(precision)
        if text or format:
            raise ValueError("--keep-columns copies DATA as it is, so takes no --text or --format.")
        if more:
            raise ValueError("--keep-columns makes a copy of one file. Run it for each in turn.")
        if output:
            check_destination(output, model)
        columns, copy = _copying.open_for_copy(models, first, output, reading, overwrite)
        finished = finishing.predict_sheet(columns, top_k, threshold, precision)
        copy.write(finished, lists=threshold is not None if top_k is None else top_k > 1)
        return
    sink = Sink(format, output, model, *paths, overwrite=overwrite)
    choose = partial(predicting.predict, top_k=top_k, threshold=threshold, readable=sink.is_table)

    def here(path: Path | None) -> Iterable[Iterable[Record]]:
        # The models of one file all read the same features.
        batches = _opening.new_rows(next(iter(models.values())), path, text, reading, batch_size)
        return map(choose, models.values(), tee(batches, len(models)))

    def records(files: Iterable[Iterable[Iterable[Record]]]) -> Iterator[Record]:
        for path, each in zip(paths, files, strict=True):
            # All records need the same keys, though only some of the files may have ids.
            start = {"file": str(path), "row": 0, "id": ""} if more else {}
            for record in predicting.side_by_side(dict(zip(models, each, strict=True))):
                yield start | record

    if not (scheduler and data):
        sink.write(records(map(here, paths)), "row")
        return
    from scantly.cli import _cluster

    with _cluster.connection(scheduler) as client:
        files = _cluster.predict(client, models, data, reading, batch_size, choose)
        sink.write(records(files), "row")


@app.command()
@with_reading_options
def evaluate(
    model: option.Model,
    data: option.Data,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write every tag's figures to a file.")
    ] = None,
    plots: Annotated[Path | None, Option(metavar="FOLDER", help="Draw plots there.")] = None,
    as_json: option.AsJson = False,
    encoder: option.EncoderFolder = None,
    jobs: option.Jobs = None,
    *,
    reading: Reading,
) -> None:
    """Measure a model on labelled rows, overall and for each tag."""
    from scantly._workflow import drawing, evaluating
    from scantly.cli import _opening, _reports

    trained = _opening.open_model(model, jobs, encoder, reading)
    sink = Sink(None, output, model, data)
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
    model: option.Model,
    data: option.Data,
    top: Annotated[int, Option("--top", "-n", min=1, help="How many to suggest.")] = 100,
    wrong: Annotated[
        bool, Option("--wrong", help="List the given tags or classes that look wrong instead.")
    ] = False,
    exclude: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Suggestions that you rejected. Repeat it for several files."),
    ] = None,
    output: option.Output = None,
    format: option.OutputFormat = None,
    encoder: option.EncoderFolder = None,
    jobs: option.Jobs = None,
    *,
    reading: Reading,
) -> None:
    """List the tags that rows most likely lack, or the labels that look wrong."""
    from scantly._workflow import rejections, suggesting
    from scantly.cli import _opening

    trained = _opening.open_model(model, jobs, encoder, reading)
    sink = Sink(format, output, model, data, *exclude or ())
    trained.require("wrong_labels" if wrong else "missing_tags", "suggest")
    rows = _opening.read(data, trained.reading() | reading, trained.noun, labelled=wrong)
    dismissed = list(rejections.read_rejected(exclude, trained, rows)) if exclude else []
    find = suggesting.wrong_labels if wrong else suggesting.suggest
    names = ["row", "given", "suggested", "score"] if wrong else ["row", "tag", "score"]
    sink.write(find(trained, rows, top, dismissed, sink.is_table), "suggestion", names)


@app.command()
@with_reading_options
def explain(
    model: option.Model,
    data: option.NewData = None,
    text: option.Texts = None,
    row: Annotated[int, Option(min=1, help="The row of DATA, counted from 1.")] = 1,
    tag: Annotated[
        list[str] | None,
        Option("--tag", "--class", metavar="LABEL", help="By default, those predicted."),
    ] = None,
    top: Annotated[int, Option("--top", "-n", min=1, help="How many words each way.")] = 5,
    output: option.Output = None,
    format: option.OutputFormat = None,
    encoder: option.EncoderFolder = None,
    *,
    reading: Reading,
) -> None:
    """Show the words, features and heads that raised and lowered a row's tags or class."""
    from scantly._workflow import explaining, rows
    from scantly.cli import _opening

    trained = _opening.open_model(model, None, encoder, reading)
    sink = Sink(format, output, model, data)
    trained.require("explain", "explain")
    found = explaining.find_row(_opening.new_rows(trained, data, text, reading, 1000), row)
    records = explaining.explain(trained, found, tag or (), top, sink.is_table)
    if shown := rows.text_of(found, 0):
        say(f"Explaining: {shown['text']}")
    sink.write(records, "contribution", [trained.noun, "score", "feature", "contribution"])


@app.command()
@with_reading_options
def info(
    file: Annotated[Path, Argument(metavar="FILE", help="A model, or a file of data.")],
    as_json: option.AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Describe a model, or show how a file of data is read."""
    from scantly import io
    from scantly.cli import _opening, _reports

    if _reports.is_model(file):
        _reports.print_models(file, _opening.open_models(file, None, None), as_json)
    else:
        _reports.print_data(file, io.read(_opening.source_of(file), **reading), as_json)


@app.command()
def demo(
    sheet: Annotated[
        Path | None,
        Option(metavar="FILE", help="Only write the sample sheet, as CSV, to try the commands on."),
    ] = None,
) -> None:
    """Finish a sample sheet, and find hidden tags and classes again."""
    from rich.console import Console

    from scantly._demo import run
    from scantly._demo.sheet import write_sample

    if sheet is None:
        run(Console())
        return
    check_destination(sheet)
    if sheet.expanduser().exists() or sheet.suffix.lower() != ".csv":
        raise ValueError(f"The sample goes to a new file that ends in .csv, and {sheet} is none.")
    write_sample(sheet.expanduser())
    say(f"Wrote {sheet}: summaries of SciPy's functions, some of which have their subject.")
