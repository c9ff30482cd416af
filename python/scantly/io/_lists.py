"""Cells that hold their tags as a list or an object, in any notation."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from scantly._core import formats
from scantly._support.wording import excerpt, listing
from scantly.io._cells import ELIDED, as_text, presence, tidy
from scantly.io._exports import chosen_paths, span_label
from scantly.io._names import plain
from scantly.io._source import Reading

_OBJECTS = re.compile(r"""[\[\s]*\{\s*['"].*[\]}]""", re.DOTALL)
_NAME_KEYS = ("uri", "name", "label", "tag", "title", "term", "value", "id")
_NULLS = {"", "nan", "NaN", "None", "null", "NULL", "NA", "<NA>", "\\N"}
_FLAGS = re.compile(r"[01](\.0*(e\+00)?)?|true|false|[tf]|", re.IGNORECASE)
_SCORE = re.compile(r"-?\d(\.\d*)?(e[-+]\d+)?|true|false|[tf]|", re.IGNORECASE)


def unpack(source: Reading, column: Sequence[Any]) -> list[str | list[str]]:
    """The tags of each cell that is a list, and the text of the others."""
    texts = {cell for cell in column if isinstance(cell, str)}
    parsed = {text: _parse(source, text.strip()) for text in texts}
    bare = {cell for cell in parsed.values() if isinstance(cell, str)}
    bracketed = {text: found.items for text in bare if (found := formats.read_list(text))}
    words = bare - bracketed.keys()
    n_lists = sum(isinstance(cell, list | tuple) for cell in chain(parsed.values(), column))
    # "[draft]" is a tag among words, and a list among lists. There, "nan" is a row with no tags.
    if n_lists or (bracketed and words <= _NULLS):
        lists: dict[str, Any] = bracketed | dict.fromkeys(words if words <= _NULLS else (), ())
        parsed |= {text: lists[text.strip()] for text in texts if text.strip() in lists}
    cells = [parsed[cell] if isinstance(cell, str) else cell for cell in column]
    if _mark_positions(source, cells):
        return [[str(p) for p, flag in enumerate(cell or ()) if _is_on(flag)] for cell in cells]
    try:
        return [cell if isinstance(cell, str) else tidy(_names(source, cell)) for cell in cells]
    except RecursionError:
        raise source.error(f"the nesting of its tags is {source.above('max_depth')}") from None


def _parse(source: Reading, text: str) -> Any:
    if isinstance(found := formats.read_tags(text), formats.ListInCell):
        if found.elided:
            raise source.error(f"the tags {excerpt(text)} are {ELIDED}")
        return found.items
    text = found
    if _OBJECTS.fullmatch(text):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_int=str, parse_float=str)
        errors = ValueError, SyntaxError, TypeError, MemoryError, RecursionError
        with suppress(*errors), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    return text


def _is_on(flag: Any) -> bool:
    return as_text(flag).lower()[:1] in ("1", "t")


def _mark_positions(source: Reading, cells: list[Any]) -> bool:
    """Whether the lists are all of 0 and 1. Lists of tags' numbers would never repeat an item."""
    lists = [cell for cell in cells if isinstance(cell, list | tuple) and any(map(as_text, cell))]
    if not lists or not all(_SCORE.fullmatch(as_text(item)) for item in chain(*lists)):
        return False
    lengths = list(set(map(len, lists)))
    before = source.layout.get("n_positions") or source.like.get("n_positions")
    repeats = any(len(set(map(as_text, items))) < len(items) for items in lists)
    if slips := [text for text in map(as_text, chain(*lists)) if not _FLAGS.fullmatch(text)]:
        are_scores = all(re.match(r"0\.|.*e-", text) for text in slips)
        if len(lengths) == 1 and lengths[0] > 1 and (repeats or are_scores):
            raise source.error(f"its lists of tags hold {slips[0]}, where 0 or 1 was expected")
        return False
    if not (before or repeats or (len(lists) > 2 and lengths == [2])):
        return False
    if len(lengths := sorted({*lengths, before or lengths[0]})) > 1:
        raise source.error(f"its lists of 0 and 1 differ in length: {lengths[0]} and {lengths[-1]}")
    if odd := [cell for cell in cells if not isinstance(cell, list | tuple) and as_text(cell)]:
        raise source.error(f"{excerpt(odd[0])} stands among tags that are lists of 0 and 1")
    source.layout["n_positions"] = lengths[0]
    source.note("The lists of 0 and 1 mark tags by position, from 0.")
    return True


def _names(source: Reading, item: Any) -> list[str]:
    if isinstance(item, list | tuple):
        return [tag for inner in item for tag in _names(source, span_label(inner))]
    if not isinstance(item, dict):
        return [as_text(item)]
    values = {plain(str(key)): value for key, value in item.items() if value is not None}
    if (choices := chosen_paths(values)) is not None:
        return choices
    if names := [as_text(values[key]) for key in _NAME_KEYS if key in values]:
        return names[:1]
    if None in map(presence, item.values()):
        raise source.error(f"the tag {excerpt(item)} has none of the keys {listing(_NAME_KEYS)}")
    return [str(key) for key, value in item.items() if presence(value)]
