"""The commands and their options. Their work is imported late, so that --help is quick."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import scantly
from scantly.cli._reading import Reading, with_reading_options
from scantly.cli._records import Format
from scantly.cli._terminal import console

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class Task(StrEnum):
    tag = "tag"
    classify = "classify"


Model = Annotated[Path, Argument(metavar="MODEL", help="A file that train wrote.")]
Data = Annotated[
    Path,
    Argument(
        metavar="DATA", help="CSV, TSV, xlsx, JSON, Parquet, fastText, ARFF, LIBSVM and more."
    ),
]
NewData = Annotated[
    Path | None,
    Argument(
        metavar="[DATA]", help="A file, or - or nothing for standard input. It needs no tags."
    ),
]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Write to a .csv, .tsv, .jsonl or .json file.")
]
OutputFormat = Annotated[
    Format | None, Option("--format", metavar="NAME", help="table, csv, tsv, jsonl or json.")
]
Texts = Annotated[
    list[str] | None, Option("--text", metavar="TEXT", help="Text to use in place of DATA.")
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[int | None, Option("--jobs", metavar="N", help="Threads; by default, one a core.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"scantly {scantly.__version__}")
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
    task: Annotated[
        Task,
        Option(
            metavar="TASK",
            help="tag: any number of tags a row. classify: one class a row, where an empty cell "
            "is unlabelled and a|b means one of a and b.",
        ),
    ] = Task.tag,
    favor_rare_tags: Annotated[
        bool, Option("--favor-rare-tags", help="Find more rare tags, at a cost in precision.")
    ] = False,
    unlabeled: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="For classify: a value, such as ?, that means no label."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Equal seeds give equal models.")] = 0,
    jobs: Jobs = None,
    as_json: AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Train a model, and report its quality on rows that it did not learn from."""
    from scantly.cli import _train

    if favor_rare_tags if task == Task.classify else unlabeled:
        raise ValueError("--favor-rare-tags is for tagging, and --unlabeled for --task classify.")
    settings = {"random_state": seed, "n_jobs": jobs, "verbose": console(stderr=True).is_terminal}
    if task == Task.classify:
        _train.classify(data, output, reading, settings, unlabeled or [], as_json)
    else:
        favor = "rare_tags" if favor_rare_tags else "overall"
        _train.tag(data, output, reading, settings | {"favor": favor}, as_json)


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
    batch_size: Annotated[int, Option(min=1, help="Rows to hold in memory at a time.")] = 10_000,
    jobs: Jobs = None,
    *,
    reading: Reading,
) -> None:
    """Predict the tags or the class of each row."""
    from scantly.cli import _predict
    from scantly.cli._trained import Trained

    trained = Trained(model, jobs)
    batches = trained.batches(data, text, reading, batch_size)
    _predict.predict(trained, batches, top_k, threshold, _predict.Sink(format, output, model, data))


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
    from scantly.cli import _evaluate
    from scantly.cli._trained import Trained

    _evaluate.evaluate(Trained(model, jobs), data, reading, output, plots, as_json)


@app.command()
@with_reading_options
def suggest(
    model: Model,
    data: Data,
    top: Annotated[int, Option("--top", "-n", min=1, help="How many to suggest.")] = 100,
    exclude: Annotated[
        Path | None, Option(metavar="FILE", help="Earlier suggestions that you rejected.")
    ] = None,
    output: Output = None,
    format: OutputFormat = None,
    jobs: Jobs = None,
    *,
    reading: Reading,
) -> None:
    """List the tags that rows most likely lack, best first."""
    from scantly.cli import _predict, _suggest
    from scantly.cli._trained import Trained

    sink = _predict.Sink(format, output, model, data, exclude)
    _suggest.suggest(Trained(model, jobs), data, reading, top, exclude, sink)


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
    from scantly.cli import _explain, _predict
    from scantly.cli._trained import Trained

    trained, sink = Trained(model, None), _predict.Sink(format, output, model, data)
    _explain.explain(trained, trained.batches(data, text, reading, 1000), row, tag, top, sink)


@app.command()
@with_reading_options
def info(
    file: Annotated[Path, Argument(metavar="FILE", help="A model, or a file of data.")],
    as_json: AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Describe a model, or show how a file of data is read."""
    from scantly.cli import _info

    _info.info(file, reading, as_json)


@app.command()
def demo() -> None:
    """Hide some tags in generated data, and find them again."""
    from rich.console import Console

    from scantly._demo import run

    run(Console())
