"""The options that every command has for reading data, and what it says it read."""

import inspect
import os
import sys
import zlib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scantly._support.wording import counted
from scantly.cli._terminal import say

if TYPE_CHECKING:
    from scantly.io import Dataset

Reading = dict[str, Any]
"""Arguments of `scantly.io.read`."""

_Names = list[str] | None
_SEVERAL = "Repeat it, or use commas or *, for several."
# Each option's type, flags, placeholder and help.
_OPTIONS: dict[str, tuple[Any, str, str, str]] = {
    "tag_columns": (_Names, "--tag-columns --tags", "NAME", f"The column of tags. {_SEVERAL}"),
    "text_columns": (_Names, "--text-columns", "NAME", "The columns of text."),
    "number_columns": (_Names, "--number-columns", "NAME", "The columns of numbers."),
    "id_column": (str | None, "--id-column", "NAME", "The column that identifies a row."),
    "tag_separator": (str | None, "--tag-separator", "TEXT", "What stands between tags."),
    "separator": (str | None, "--separator", "CHAR", "What stands between columns, or 'tab'."),
    "decimal": (str | None, "--decimal", "CHAR", "The decimal mark, '.' or ','."),
    "header": (int | None, "--header", "LINE", "The line with the columns' names; 0 for none."),
    "quotes": (bool | None, "--quotes/--no-quotes", "", "Whether quotes enclose cells."),
    "sheet": (str | None, "--sheet", "NAME", "The workbook's sheet."),
    "encoding": (str | None, "--encoding", "NAME", "The text's encoding, such as cp1251."),
    "format": (
        str | None,
        "--input-format",
        "NAME",
        "csv, json, xlsx, parquet, fasttext, lines, arff, libsvm or xc.",
    ),
    "tag_file": (Path | None, "--tag-file", "FILE", "Mulan's XML, or a separate tag matrix."),
    "index_base": (int | None, "--index-base", "0|1", "LIBSVM: the first feature's index."),
    "n_features": (int | None, "--n-features", "N", "LIBSVM: the number of features."),
    "limits": (_Names, "--limit", "NAME=N", "Raise a limit that an error names."),
}
_SPELT_OUT = {"tab": "\t", "\\t": "\t", "space": " ", "\\n": "\n"}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options above, which it receives together as `reading`."""

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        given = {name: arguments.pop(f"reading_{name}") for name in _OPTIONS}
        command(**arguments, reading=_as_arguments(given))

    signature = inspect.signature(command)
    parameters = [p for p in signature.parameters.values() if p.name != "reading"]
    for name, (kind, flags, placeholder, help) in _OPTIONS.items():
        option = typer.Option(
            *flags.split(),
            metavar=placeholder or None,
            help=help,
            show_default=False,
            rich_help_panel="Reading the data (found from the file unless you say)",
        )
        parameters.append(
            inspect.Parameter(
                f"reading_{name}",
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind, option],
            )
        )
    gathered.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered


def _as_arguments(given: dict[str, Any]) -> Reading:
    reading = {name: value for name, value in given.items() if value not in (None, [], ())}
    for name in ("separator", "tag_separator"):
        if name in reading:
            reading[name] = _SPELT_OUT.get(reading[name], reading[name])
    if "limits" in reading:
        from scantly.io import Limits

        try:
            pairs = (setting.split("=") for setting in reading["limits"])
            reading["limits"] = Limits(**{name: int(float(value)) for name, value in pairs})
        except (TypeError, ValueError, OverflowError):
            names = ", ".join(vars(Limits()))
            raise ValueError(f"--limit takes NAME=N, with N above 0 and one of {names}.") from None
    return reading


def source_of(data: Path | None) -> Any:
    """What to hand the reader: the path, or standard input for "-" or no path."""
    if data is not None and str(data) != "-":
        if " " in str(data) and not data.suffix[1:].isalnum() and not os.path.exists(data):
            raise ValueError(f"There is no file {str(data)!r}. To give text itself, use --text.")
        return data
    if data is None and sys.stdin.isatty():
        raise ValueError("There is nothing to read. Name a file, pass --text, or pipe lines in.")
    return sys.stdin.buffer


def summarise(data: "Dataset", noun: str = "tag") -> str:
    n_labelled = int((data.Y.getnnz(axis=1) > 0).sum())
    if isinstance(data.X, list):
        features = "text"
    else:
        n_features = len(data.X) if isinstance(data.X, dict) else data.X.shape[1]
        features = counted(n_features, "feature")
    summary = f"{counted(len(data), 'row')} of {features}, {counted(data.Y.shape[1], noun)}"
    if 0 < n_labelled < len(data):
        summary += f", {counted(len(data) - n_labelled, 'row')} with none"
    return summary


def fingerprint(data: "Dataset") -> int:
    """Enough to know the training rows again."""
    first = data.X[:100] if isinstance(data.X, list) else data.ids and data.ids[:100]
    return zlib.crc32(ascii((len(data), first, data.tags[:1000])).encode())


def report(path: Path | None, data: "Dataset", noun: str = "tag") -> None:
    say(f"Read {path or 'standard input'}: {summarise(data, noun)}.")
    show_notes(data.notes)


def show_notes(notes: list[str]) -> None:
    for note in notes:
        say(f"  {note}", style="dim")


def require_tags(path: Path, data: "Dataset", what: str = "tags") -> None:
    if data.Y.nnz:
        return
    from scantly._support.wording import listing

    layout = data.layout
    if layout.get("tag_columns"):
        raise ValueError(f"{path} has no {what}: {listing(layout['tag_columns'], 3)} holds none.")
    if "columns" in layout:
        raise ValueError(
            f"{path}: no column of {what} was found among {listing(layout['columns'])}. "
            "Name it with --tag-columns."
        )
    raise ValueError(
        f"{path} has no {what}. {' '.join(data.notes)} If that is wrong, see --input-format."
    )
