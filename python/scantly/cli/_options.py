"""The arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Option

from scantly.cli._writing import Format


class Task(StrEnum):
    tag = "tag"
    classify = "classify"


Model = Annotated[Path, Argument(metavar="MODEL", help="A file that train wrote.")]
_FORMATS = "CSV, TSV, xlsx, JSON, Parquet, fastText, ARFF, LIBSVM and more."
Data = Annotated[Path, Argument(metavar="DATA", help=_FORMATS)]
Files = Annotated[list[Path], Argument(metavar="DATA...", help=f"One or more files: {_FORMATS}")]
_NEW = "or - or nothing for standard input. No labels are needed."
NewData = Annotated[Path | None, Argument(metavar="[DATA]", help=f"A file, {_NEW}")]
NewFiles = Annotated[list[Path] | None, Argument(metavar="[DATA]...", help=f"Files, {_NEW}")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Write to a .csv, .tsv, .jsonl or .json file.")
]
OutputFormat = Annotated[
    Format | None, Option(metavar="NAME", help="table, csv, tsv, jsonl or json.")
]
Texts = Annotated[
    list[str] | None, Option("--text", metavar="TEXT", help="Text to use in place of DATA.")
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads; by default, one a core.")]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS",
        help="A Dask scheduler, such as tcp://host:8786. Its workers read the files themselves.",
    ),
]
Seed = Annotated[int, Option(metavar="N", help="Equal seeds give equal models.")]
TASKS = (
    "tag: any number of tags a row. classify: one class a row, where an empty cell is unlabelled "
    "and a|b means one of a and b."
)
GuessedTask = Annotated[
    Task | None, Option("--task", metavar="TASK", help=f"{TASKS} By default, as the labels look.")
]
EncoderName = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="A model that knows what texts mean: auto (chosen for the sheet, downloaded once), a "
        "Hugging Face name, a folder, or none.",
    ),
]
EncoderFolder = Annotated[
    str | None,
    Option(
        metavar="FOLDER",
        help="Where the model's own encoder is, if it has moved or there is no network.",
    ),
]
Journals = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE", help="A review's answers. Those that lie beside DATA are found without it."
    ),
]
Precision = Annotated[
    float | None,
    Option(
        metavar="P",
        help="Leave unflagged as many rows as can be accepted unread with this share right.",
    ),
]
Overwrite = Annotated[
    bool,
    Option("--overwrite", help="Replace the output even if it holds labels found nowhere else."),
]


class Learning(NamedTuple):
    """The options of every command that fits a model."""

    vocabulary: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The labels, also those that no row has: a list, or a table with descriptions.",
        ),
    ] = None
    rules: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A table of rules: label, then contains or pattern, and optionally column.",
        ),
    ] = None
    hint_columns: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A column of guesses from elsewhere. Repeat it, or use commas, for several.",
        ),
    ] = None
    unlabeled: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A value, such as ?, that means no label.")
    ] = None
    seed: Seed = 0
    jobs: Jobs = None
