"""The options that every command has for reading data."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from scantly._support.arguments import Separate
from scantly._support.privacy import as_private_as

Reading = dict[str, Any]
"""Arguments of `scantly.io.read`."""

_Names = list[str] | None
_SEVERAL = "Repeat it, or use commas or *, for several."
# Each option's type, flags, placeholder and help.
_OPTIONS: dict[str, tuple[Any, str, str, str]] = {
    "tag_columns": (_Names, "--tag-columns --tags", "NAME", f"The column of tags. {_SEVERAL}"),
    "label_columns": (_Names, "--label-columns", "NAME", f"The column of classes. {_SEVERAL}"),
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
_INPUTS = ("data", "model", "journal")
_SPELT_OUT = {"tab": "\t", "\\t": "\t", "space": " ", "\\n": "\n"}
# The flag for each option that a message of the library may name.
_FLAGS = {name: re.split("[ /]", flags)[0] for name, (_, flags, *_) in _OPTIONS.items()}
_FLAGS |= {name: f"--{name}" for name in ("encoder", "exclude", "journal", "overwrite", "port")}
_FLAGS |= {name: f"--{name}" for name in ("precision", "row", "task", "unlabeled")}
_FLAGS |= {"data_changed": "--data-changed", "hint_columns": "--hint-columns"}
_PHRASES = {
    "turn off `quotes=`": "pass --no-quotes",
    "`quotes=False`": "--no-quotes",
    "`header=False`": "--header 0",
    "`skip_untagged=True`": "--skip-untagged",
    "`wrong=True`": "--wrong",
    "load(path, encoder=...)": "--encoder",
    "encoder=None": "--encoder none",
    "in vocabulary=": "in --vocabulary",
    "of y, such as": "of the data, such as",
    "but X has no column": "but the data has no column",
    "y has only one class": "The labels name only one class",
    "hint_columns names": "--hint-columns names",
    "but X is no table": "but the data is no table",
    "if X has text": "if the data has text",
    "see `label_column=`": "put the labels in its first column",
}


def with_flags(message: str) -> str:
    """A message with the library's options, such as `sheet=` or `sheet='A'`, spelt as flags."""

    def flag(found: re.Match[str]) -> str:
        return f"{_FLAGS[found[1]]} {found[2]}".strip() if found[1] in _FLAGS else found[0]

    for phrase, spelt in _PHRASES.items():
        message = re.sub(rf"(?<!\w){re.escape(phrase)}", spelt, message)
    message = re.sub(r"`limits=Limits\((\w+)=\.\.\.\)`", r"--limit \1=N", message)
    return re.sub(r"`(\w+)=([^`]*)`", flag, message)


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options above, which it receives together as `reading`.

    If it takes `learning`, it also gets the options in that record. Whatever the command writes is
    as private as what it reads.
    """
    signature = inspect.signature(command)
    own = {name: each for name, each in signature.parameters.items() if name != "reading"}
    if learning := own.pop("learning", None):
        own |= inspect.signature(learning.annotation).parameters

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        given = {name: arguments.pop(f"reading_{name}") for name in _OPTIONS}
        if learning:
            record = learning.annotation
            arguments["learning"] = record(*map(arguments.pop, record._fields))
        values = (arguments.get(name) for name in _INPUTS)
        inputs = chain(*(value if isinstance(value, list) else [value] for value in values))
        with as_private_as(filter(None, inputs)):
            command(**arguments, reading=_as_arguments(given))

    parameters = list(own.values())
    for name, (kind, flags, placeholder, help) in _OPTIONS.items():
        option = Option(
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
    if "label_columns" in reading:
        names = reading.pop("label_columns") + reading.get("tag_columns", [])
        reading["tag_columns"] = Separate(names)
    for name in ("separator", "tag_separator"):
        if name in reading:
            reading[name] = _SPELT_OUT.get(reading[name], reading[name])
    if "limits" in reading:
        from scantly.io import Limits

        try:
            pairs = (setting.split("=") for setting in reading["limits"])
            reading["limits"] = Limits(**{name: int(float(value)) for name, value in pairs})
        except (TypeError, ValueError, OverflowError):
            known = ", ".join(vars(Limits()))
            raise ValueError(f"--limit takes NAME=N, with N above 0 and one of {known}.") from None
    return reading
