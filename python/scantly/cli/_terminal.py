"""Printing for people. Users' text is never taken as markup, and never controls the terminal."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

# Control characters, and the marks that reverse the direction of what follows.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_STYLES = {"Error": "bold red", "Warning": "bold yellow"}
_FLAGS = {"format": "input-format"}


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def visible(text: object) -> str:
    """Text with its control characters spelt out."""
    return CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def with_flags(message: str) -> str:
    """A message with the library's options spelt as this command's."""
    message = re.sub(r"`limits=Limits\((\w+)=\.\.\.\)`", r"--limit \1=N", message)
    return re.sub(
        r"`([a-z_]+)=`", lambda name: "--" + _FLAGS.get(name[1], name[1]).replace("_", "-"), message
    )


def say(message: str, label: str = "", style: str = "") -> None:
    """One line on standard error."""
    message = with_flags(message)
    start = (f"{label}: ", _STYLES[label]) if label else ""
    console(stderr=True).print(Text.assemble(start, (visible(message), style)), soft_wrap=True)


def cell(value: Any) -> Text:
    if isinstance(value, float):
        return Text(f"{value:.3f}")
    return Text(visible(value))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """A table on standard output, with numbers to the right. An empty header is left out."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_header=any(header), show_edge=False, pad_edge=False)
    for place, name in enumerate(header):
        numbers = all(isinstance(row[place], int | float) for row in rows)
        table.add_column(name, justify="right" if numbers else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    out = console()
    if title:
        out.print(Text(visible(title), "bold"), soft_wrap=True)
    out.print(table)
    out.print()


def brief(tag: str) -> str:
    """A tag for a narrow column. Of a web address, the end says the most."""
    return re.sub(r"^https?://.+(?=[/#][^/#]+$)", "…", tag)


def preview(text: str, length: int = 160) -> str:
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1] + "…"
