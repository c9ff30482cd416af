"""Markdown tables, as the manual has them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from measure.errors import Errors, standard_error


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as it comes."""
    print(f"\n### {title}\n")
    for line in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, line)) + " |", flush=True)


def print_errors(title: str, first_column: str, results: Mapping[str, Errors]) -> None:
    rows = [
        [name, *(f"{runs.mean():.1f} ± {standard_error(runs):.1f}" for runs in errors.values())]
        for name, errors in results.items()
    ]
    print_table(title, [first_column, *next(iter(results.values()))], rows)
