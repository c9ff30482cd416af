"""ARFF files, with tags named by Mulan's XML file or by MEKA's -C option."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from scantly._core import formats
from scantly._support.memory import require_memory
from scantly._support.wording import listing
from scantly.io import _mulan
from scantly.io._columns import ID_NAMES, require_columns
from scantly.io._dataset import Dataset, tag_lists
from scantly.io._decode import Block, blocks
from scantly.io._options import Options, match_columns, plain
from scantly.io._source import Source, open_source
from scantly.io._table import features_of
from scantly.io._tags import TagSplitter

_BINARY = {"0", "1", "0.0", "1.0", "false", "true", "no", "yes", "f", "t", "n", "y"}
Attributes = dict[str, tuple[str, list[str]]]
"""Each attribute's kind and declared values."""


def read_arff(source: Source, options: Options) -> Iterator[Dataset]:
    header, data_line, data = _read_header(source, options)
    attributes = {name: (kind, values) for name, kind, values in header.attributes()}
    roles, layout = _choose_roles(source, options, attributes, header.relation())
    with source.parsing():
        reader = formats.ArffReader(header, list(roles.values()), data_line)
    numbers, tag_names, text_names = reader.names()
    order = _model_order(source, options, numbers)
    layout["number_columns"] = numbers = numbers if order is None else [numbers[i] for i in order]
    if not numbers and not layout["text_columns"]:
        raise source.error("no attribute is left to serve as a feature")
    listed = [name for name in layout["tag_columns"] if roles[name] == "text"]
    splitter = TagSplitter(source, options, layout)
    sparse, n_unknown = None, 0
    for line, block in data:
        n_lines = block.count("\n")
        width = reader.implied_per_row() + (len(numbers) if layout["text_columns"] else 0)
        require_memory(24 * n_lines * width, f"Reading {source.name}", "Use fewer attributes.")
        with source.parsing():
            X, Y, texts, in_braces, unknown, weighted = reader.read(block, line)
        if not X.shape[0]:
            continue
        sparse = in_braces if sparse is None else sparse
        n_unknown += unknown
        if weighted:
            source.note("The rows' weights are not used.")
        X = X if order is None else X[:, order].sorted_indices()
        columns = dict(zip(text_names, texts, strict=True))
        text = {name: columns[name] for name in layout["text_columns"]}
        tags = None
        if listed:
            tags = splitter.split([tag_lists(Y, tag_names), *(columns[name] for name in listed)])
        yield Dataset(
            features_of(text, X if sparse and not text else X.toarray(), numbers),
            feature_names=[*text, *numbers],
            tags=tags,
            Y=None if listed else Y,
            tag_names=tag_names,
            ids=columns.get(layout["id_column"]),
            notes=source.notes,
            layout=layout,
        )
    if n_unknown:
        source.note(f"{n_unknown:,} tag values are '?', and count as not given.")


def _read_header(source: Source, options: Options) -> tuple[Any, int, Iterator[Block]]:
    header = formats.ArffHeader()
    stream = blocks(source, options.encoding)
    for line, block in stream:
        with source.parsing():
            n_lines = header.read(block, line)
        if n_lines is not None:
            rest = block.split("\n", n_lines)[-1]
            return header, line + n_lines - 1, chain([(line + n_lines, rest)], stream)
    raise source.error("it has no @data line, so it is cut off or is not ARFF")


def _choose_roles(
    source: Source, options: Options, attributes: Attributes, relation: str
) -> tuple[dict[str, str], dict[str, Any]]:
    names = list(attributes)
    tags = _tag_attributes(source, options, attributes, relation)
    free = [name for name in names if name not in tags]
    if options.id_column is None:
        ids = [n for n in free if attributes[n][0] == "string" and plain(n) in ID_NAMES][:1]
    else:
        ids = require_columns(source, "id_column", [options.id_column], names)
    text = [name for name in free if attributes[name][0] == "string" and name not in ids]
    numbers = [n for n in free if attributes[n][0] in ("numeric", "nominal") and n not in ids]
    if options.text_columns is not None or options.number_columns is not None:
        text = require_columns(source, "text_columns", options.text_columns or [], free)
        numbers = require_columns(source, "number_columns", options.number_columns or [], free)
    elif options.like.get("text_columns") or options.like.get("number_columns"):
        text = require_columns(source, "text_columns", options.like["text_columns"], free)
    roles = dict.fromkeys(names, "skip") | dict.fromkeys(numbers, "feature")
    roles |= dict.fromkeys(text + ids, "text") | tags
    if unused := [name for name, role in roles.items() if role == "skip"]:
        source.note(f"Not used: {listing(unused)}.")
    layout = {"format": "arff", "text_columns": text, "tag_columns": list(tags)}
    return roles, layout | {"id_column": ids[0] if ids else None}


def _tag_attributes(
    source: Source, options: Options, attributes: Attributes, relation: str
) -> dict[str, str]:
    """The attributes that hold tags, each with its role."""
    names = list(attributes)
    chosen, origin = _named_tags(source, options, names, relation)
    if chosen is None:
        if len(names) > 1 and all(_is_binary(*attributes[name]) for name in names[-2:]):
            raise source.error(
                "nothing says which attributes are tags: it has no Mulan XML file beside it, and "
                "no -C in its relation's name. Pass `tag_file=` or `tag_columns=`"
            )
        # Weka's custom: the last attribute is the class.
        chosen, origin = names[-1:] if attributes[names[-1]][0] == "nominal" else [], "as the last"
    if chosen:
        source.note(f"Tags: the attributes {listing(chosen, 3)}, {origin}.")
    declared = origin.startswith("named by")

    def role(kind: str, values: list[str]) -> str:
        if kind == "nominal" and not (_is_binary(kind, values) and (declared or len(chosen) > 1)):
            return "class" if len(chosen) == 1 else "tag"
        return "tag" if kind == "nominal" or declared or len(chosen) > 1 else "text"

    kinds = {name: attributes[name] for name in chosen}
    return {name: "text" if kind[0] == "string" else role(*kind) for name, kind in kinds.items()}


def _named_tags(
    source: Source, options: Options, names: list[str], relation: str
) -> tuple[list[str] | None, str]:
    if options.tag_columns is not None:
        return require_columns(source, "tag_columns", options.tag_columns, names), "as asked"
    if xml := options.tag_file or _mulan.find_beside(source):
        with open_source(xml, source.limits, []) as tag_source:
            wanted = _mulan.read_tag_names(tag_source)
        known = set(names)
        missing = [name for name in wanted if name not in known]
        if missing and not (options.like and len(missing) == len(wanted)):
            raise source.error(f"{xml} names tags that are not attributes: {listing(missing)}")
        return [name for name in wanted if name in known], f"named by {tag_source.path.name}"
    if option := re.search(r"(?:^|[\s:])-C\s+(-?\d{1,18})\b", relation):
        count = int(option[1])
        if abs(count) >= len(names):
            raise source.error(f"its relation says -C {count}, but it has {len(names)} attributes")
        return names[:count] if count >= 0 else names[count:], f"named by -C {count}"
    if options.like:
        return match_columns(options.like.get("tag_columns", []), names)[0], "as in training"
    return None, ""


def _is_binary(kind: str, values: list[str]) -> bool:
    return kind == "nominal" and all(value.lower() in _BINARY for value in values)


def _model_order(source: Source, options: Options, numbers: Sequence[str]) -> Any:
    """Where to find the features of `like`, unless they are these in this order."""
    wanted = options.like.get("number_columns")
    if options.number_columns is not None or not (wanted or options.like.get("text_columns")):
        return None
    if list(wanted or ()) == list(numbers):
        return None
    places = {name: place for place, name in enumerate(numbers)}
    found = require_columns(source, "number_columns", wanted or [], numbers)
    return np.array([places[name] for name in found], dtype=np.intp)
