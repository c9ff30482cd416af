"""Files that list the labels themselves, with or without descriptions."""

import os
import re
from collections.abc import Sequence
from typing import IO, Any

from scantly._support.wording import excerpt, listing
from scantly.io._limits import ReadError
from scantly.io._names import COUNTER_NAMES, ID_NAMES, TAG_NAMES, plain
from scantly.io._parents import PARENT_HEADINGS, Entry, paths_by_parents
from scantly.io._read import read
from scantly.io._source import name_of

_LABELS = frozenset().union(*TAG_NAMES) | {"name", "names", "intent", "term", "title", "text"}
_CODES = ID_NAMES | {"uri", "code", "key", "notation"}
_DESCRIPTIONS = re.compile(
    r".*(description|definition|meaning|explanation|scope note|beschreibung)s?|desc|synonyms"
)
# Annif's "label_en", SKOS's "prefLabel", "class name" and the like.
_NAMES = re.compile(r"(pref|alt) ?labels?|label [a-z]{2,3}|\w+ name")

_Row = tuple[str, ...]


def read_vocabulary(
    path: str | os.PathLike[str] | IO[bytes],
    *,
    label_column: str | None = None,
    path_separator: str | None = None,
    **options: Any,
) -> dict[str, str | None]:
    """Read the labels that a model may give, for `vocabulary=`.

    Parameters
    ----------
    path : str, path or binary stream
        A list with one name a line, a table of names and descriptions, a JSON list or object, or
        one of Annif's subject vocabularies.
    label_column : str, optional
        The column that holds the labels as the data spells them. By default it is `uri`, or else
        the first that holds neither row numbers nor descriptions.
    path_separator : str, optional
        If it is given and the table has a column `parent` or `broader`, the labels are paths, such
        as "Food > Bakery". Give the model the same separator.
    **options
        `format`, `encoding`, `separator`, `quotes`, `header`, `sheet` or `limits`, as for `read`.

    Returns
    -------
    dict
        Each label's description, or None, in the order of the file. For Annif, the label is the
        URI and the description is its name.

    Raises
    ------
    ReadError
        If the file cannot be read, describes one label in two ways, or has a cycle of parents.

    Examples
    --------
    >>> from io import BytesIO
    >>> from scantly import io
    >>> io.read_vocabulary(BytesIO(b"name,description\\nrye,Dark bread\\ntea,\\n"))
    {'rye': 'Dark bread', 'tea': None}
    """
    names, rows = _table(path, options.pop("header", None), options)
    try:
        return _vocabulary(names, rows, label_column, path_separator)
    except ValueError as error:
        raise ReadError(f"{name_of(path)}: {error}.") from None


def _table(path: Any, header: Any, options: dict[str, Any]) -> tuple[list[str], list[_Row]]:
    """The header is looked for here, since the first of a list of names is easily taken for one."""
    options = options | {"header": header or False, "like": {"separate_texts": True}}
    data = read(path, text_columns="*", tag_columns=[], **options)
    names, rows = list(data.X), list(zip(*data.X.values(), strict=True))
    if data.layout["format"] == "json" and len(rows) == 1 and not all(map(_is_heading, names)):
        return ["label", "description"], list(zip(names, rows[0], strict=True))
    if header is None and not data.layout["header"] and (place := _header(rows)) is not None:
        return list(rows[place]), rows[place + 1 :]
    return names, rows


def _vocabulary(
    names: list[str], rows: list[_Row], label_column: str | None, path_separator: str | None
) -> dict[str, str | None]:
    columns = {place: cells for place, cells in enumerate(zip(*rows, strict=True)) if any(cells)}
    kinds = {place: plain(names[place]) for place in columns}
    above = [place for place, kind in kinds.items() if PARENT_HEADINGS.fullmatch(kind)]
    if path_separator:
        kinds = {place: kind for place, kind in kinds.items() if place not in above}
    if label_column is None:
        ranks = {place: _rank(kind, columns[place]) for place, kind in kinds.items()}
    else:
        ranks = {place: () for place, kind in kinds.items() if kind == plain(label_column)}
    if not ranks:
        raise ValueError(f"it has no labels in {listing(names)}; see `label_column=`")
    key = min(ranks, key=ranks.__getitem__)
    others = [place for place, kind in kinds.items() if place != key and kind not in _CODES]
    telling = [p for p in others if _is_heading(kinds[p])] or [p for p in others if p > key][:1]
    vocabulary: dict[str, str | None] = {}
    labels = [_bare(row[key]) for row in rows]
    if path_separator and above:
        codes = next((columns[p] for p in kinds if kinds[p] in _CODES), [""] * len(rows))
        entries = map(Entry, labels, map(_bare, columns[above[0]]), map(_bare, codes))
        labels = paths_by_parents(list(entries), path_separator)
    for label, row in zip(labels, rows, strict=True):
        description = "; ".join(dict.fromkeys(row[p] for p in telling if row[p])) or None
        if description and vocabulary.get(label) not in (None, description):
            cause = "has two descriptions. Keep one, or see `label_column=`"
            raise ValueError(f"{excerpt(label)} {cause}")
        if label:
            vocabulary[label] = description or vocabulary.get(label)
    return vocabulary


def _bare(label: str) -> str:
    return re.sub(r"^<(\S+)>$|^__label__", r"\1", label)


def _is_heading(cell: str) -> bool:
    name = plain(cell)
    return name in _LABELS | _CODES or any(p.fullmatch(name) for p in (_DESCRIPTIONS, _NAMES))


def _header(rows: list[_Row]) -> int | None:
    """The first full row, if its cells are usual headings or it is far shorter than the rest."""
    filled = [list(filter(None, row)) for row in rows[:30]]
    place = next((p for p, cells in enumerate(filled[:4]) if len(cells) > 1), 0)
    first, below = filled[place], [cells[-1].split() for cells in filled[place + 1 :] if cells[1:]]
    if any(":" in cell for cell in first) or any(len(cell.split()) > 3 for cell in first):
        return None
    if any(_is_heading(cell) or plain(cell) == "parent" for cell in first):
        return place
    is_terse = len(first) > 1 and " " not in first[-1] and len(below) > 2
    return place if is_terse and min(map(len, below)) > 2 else None


def _rank(heading: str, cells: Sequence[str]) -> tuple[bool, ...]:
    """Lower for a column that is likelier to hold the labels."""
    is_counter = heading in ID_NAMES | COUNTER_NAMES | {""} and all(map(str.isdecimal, cells))
    return bool(_DESCRIPTIONS.fullmatch(heading)), is_counter, heading != "uri"
