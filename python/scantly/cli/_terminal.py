"""Printing for people. Users' text is never taken as markup, and never controls the terminal."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scantly._workflow.records import Record, visible
from scantly.cli._reading import with_flags

_STYLES = {"Error": "bold red", "Warning": "bold yellow"}
_ROWS_AT_A_TIME = 200


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(*messages: str, label: str = "", style: str = "", about: str = "") -> None:
    """A line for each message, on standard error. They may be `about` one of several columns."""
    start = (f"{label}: ", _STYLES[label]) if label else ""
    for message in messages:
        text = visible(with_flags(f"{about}: {message}" if about else message))
        line = Text.assemble(start, (text, style))
        console(stderr=True).print(line, soft_wrap=True)


def show_notes(notes: list[str]) -> None:
    say(*(f"  {note}" for note in notes), style="dim")


def print_paragraph(text: str) -> None:
    print(visible(text), end="\n\n")


def print_section(title: str, records: Iterable[Record], header: bool = True) -> None:
    console().print(Text(visible(title), "bold"), soft_wrap=True)
    print_table(records, header)
    console().print()


def print_table(records: Iterable[Record], header: bool = True) -> None:
    """A few rows at a time, so that the first ones show at once. Numbers stand to the right."""
    records, is_long = iter(records), False
    while rows := list(islice(records, _ROWS_AT_A_TIME)):
        is_long = is_long or len(rows) == _ROWS_AT_A_TIME
        table = Table(
            box=box.SIMPLE_HEAD, show_header=header, show_edge=False, pad_edge=False, expand=is_long
        )
        for name, value in rows[0].items():
            if isinstance(value, int | float):
                table.add_column(name, justify="right", min_width=7 if is_long else None)
            else:
                table.add_column(name, overflow="fold", ratio=1 if name == "id" else 3)
        for row in rows:
            table.add_row(*map(_cell, row.values()))
        console().print(table)
        header = False


def _cell(value: Any) -> Text:
    return Text(f"{value:.3f}" if isinstance(value, float) else visible(value))
