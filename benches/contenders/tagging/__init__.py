"""Taggers. A module's `CONTENDER` is known by the module's name.

These modules also load under the separate Python that PECOS needs, so each imports its library
only when it fits.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from contenders.tagging.ranking import Ranking
from discovery import declared


class Tuning(NamedTuple):
    """The peer's name in tables, the argument that sets its regularisation, and its first value."""

    label: str
    argument: str
    start: float


@dataclass(frozen=True)
class Contender:
    fit: Callable[..., Callable[[Any], Any]]
    """Takes X, Y, a number of threads and any arguments, and gives a function that predicts."""
    to_ranking: Callable[[Any], Ranking] = lambda found: found
    """Converts what that function gives, outside the timing."""
    prepare: Callable[[Any, Any], None] = lambda X, Y: None
    """Writes any file that `fit` reads, outside the timing."""
    tuning: Tuning | None = None
    """A peer that has this joins the comparison of quality."""
    library: str | None = None
    python: Path = Path(sys.executable)
    dtype: str = "float64"


def contender(name: str) -> Contender:
    return import_module(f"{__name__}.{name}").CONTENDER


def tunable() -> dict[str, Tuning]:
    found = declared(__name__, "CONTENDER")
    return {name: peer.tuning for name, peer in found.items() if peer.tuning}


@cache
def available(name: str) -> bool:
    """Says once that a peer is missing, since a table without it would flatter the others."""
    peer = contender(name)
    found = peer.python.exists() and (peer.library is None or find_spec(peer.library) is not None)
    if not found:
        print(f"Leaving out {name}: `make bench-tools` installs it.", file=sys.stderr)
    return found
