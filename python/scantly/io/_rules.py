"""Tables of rules, such as "a text that contains UBER is transport"."""

import os
import re
from collections.abc import Mapping
from typing import IO, Any

from scantly._core import text
from scantly._support.wording import listing
from scantly.io._cells import as_text
from scantly.io._limits import ReadError
from scantly.io._names import plain
from scantly.io._read import read_sheet
from scantly.io._source import name_of

_FORM = "A rule has a label, then contains or pattern, and optionally column"


def read_rules(path: str | os.PathLike[str] | IO[bytes], **options: Any) -> list[dict[str, Any]]:
    """Read a table of rules, for `rules=`.

    Parameters
    ----------
    path : str, path or binary stream
        A table with the columns ``label``, then ``contains`` or ``pattern`` or both, and
        optionally ``column``. Other columns, such as remarks, are passed over.
    **options
        `format`, `encoding`, `separator`, `quotes`, `sheet` or `limits`, as for `read`.

    Returns
    -------
    list of dict
        Each rule's filled cells, and its ``line`` in the file.

    Raises
    ------
    ReadError
        If the file cannot be read, or a rule cannot be used. It names the line.

    Examples
    --------
    >>> from io import BytesIO
    >>> from scantly import io
    >>> io.read_rules(BytesIO(b"label,contains\\ntransport,UBER\\n"))
    [{'label': 'transport', 'contains': 'UBER', 'line': 2}]
    """
    name = name_of(path)
    data = read_sheet(path, text_columns="*", tag_columns=[], header=True, **options)
    headings = set(map(plain, data.cells))
    if "label" not in headings or headings.isdisjoint(("contains", "pattern")):
        raise ReadError(f"{name}: its columns are {listing(list(data.cells))}. {_FORM}.")
    rules = []
    for row, line in enumerate(data.lines or range(1, len(data) + 1)):
        rule = {heading: as_text(cells[row]) for heading, cells in data.cells.items()}
        try:
            rules.append(checked_rule(rule) | {"line": line})
        except ValueError as error:
            raise ReadError(f"{name}, line {line}: {error}.") from None
    return rules


def checked_rule(rule: Mapping[Any, Any]) -> dict[str, Any]:
    """Its filled cells. A ValueError says what is wrong with it, but not where it stands."""
    filled = {plain(str(key)): cell for key, cell in rule.items() if as_text(cell)}
    kept = {
        key: filled[key] if isinstance(filled[key], str) else as_text(filled[key])
        for key in ("contains", "pattern", "column")
        if key in filled
    }
    if "label" not in filled:
        raise ValueError(f"the rule has no label. {_FORM}")
    if ("contains" in kept) == ("pattern" in kept):
        found = "both contains and" if "pattern" in kept else "neither contains nor"
        raise ValueError(f"the rule has {found} pattern. {_FORM}")
    if "pattern" in kept and (fault := text.pattern_fault(kept["pattern"])):
        literal = not re.search(r"\\\d|\(\?<?[=!]|\d\}", kept["pattern"])
        remedy = ". To look for these very characters, put them under contains" if literal else ""
        raise ValueError(f"the pattern '{kept['pattern'][:50]}' cannot be used: {fault}{remedy}")
    return {"label": filled["label"]} | kept
