"""Sets with many tags a row. Each entry of a module's `SETS` is a function that gives a `Split`."""

from collections.abc import Callable

from data.split import Split
from discovery import declared_sets

COMPARED = (
    "Bibtex",
    "Bibtex-thinned",
    "Bibtex-500",
    "Enron",
    "Enron-thinned",
    "Delicious",
    "Cooking",
    "CiteULike",
    "Finnish",
)
"""The sets on which the manual compares Tagger with tuned peers."""


def loaders() -> dict[str, Callable[[], Split]]:
    return declared_sets(__name__)


def load(name: str) -> Split:
    return loaders()[name]()
