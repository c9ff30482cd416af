"""ARFF files, with tags named by Mulan's XML file or by MEKA's -C option."""

import re
from collections.abc import Iterator
from itertools import chain

from scantly._core import formats
from scantly._support.memory import require_memory
from scantly._support.wording import listing
from scantly.io import _mulan
from scantly.io._dataset import Dataset, features_of, tag_lists
from scantly.io._decode import blocks
from scantly.io._names import ID_NAMES, match_columns, plain, require_columns
from scantly.io._source import Source, open_source
from scantly.io._tags import TagSplitter

_OPENING = re.compile(r"(?:\s|%[^\n]*)*+@(?:relation|attribute)\s", re.IGNORECASE)
_BINARY = {"0", "1", "0.0", "1.0", "false", "true", "no", "yes", "f", "t", "n", "y"}


def recognise(source: Source, start: str) -> bool:
    return bool(_OPENING.match(start))


def read(source: Source) -> Iterator[Dataset]:
    header, stream, layout = formats.ArffHeader(), blocks(source), source.layout
    for line, block in stream:
        with source.parsing():
            if n_lines := header.read(block, first_line=line):
                break
    else:
        raise source.error("it has no @data line, so it is cut off or is not ARFF")
    roles = _choose_roles(source, header)
    with source.parsing():
        reader = formats.ArffReader(header, roles=[*roles.values()], data_line=line + n_lines - 1)
    data = chain([(line + n_lines, block.split("\n", n_lines)[-1])], stream)
    places = {name: place for place, name in enumerate(reader.feature_names)}
    numbers, tag_names = reader.feature_names, reader.tag_names
    if source.options.number_columns is None and source.options.had_columns():
        numbers = require_columns(source, "number_columns", numbers, source.like)
    order = [places[name] for name in numbers] if numbers != reader.feature_names else None
    layout["number_columns"] = numbers
    if not numbers and not layout["text_columns"]:
        raise source.error("no attribute is left to serve as a feature")
    listed = [name for name in layout["tag_columns"] if roles[name] == "text"]
    width = reader.implied_per_row + (len(numbers) if layout["text_columns"] else 0)
    splitter, sparse, n_unknown = TagSplitter(source), None, 0
    for line, block in data:
        size = 24 * block.count("\n") * width
        require_memory(size, f"Reading {source.name}", "Use fewer attributes.")
        with source.parsing():
            rows = reader.read(block, first_line=line)
        X, Y = rows.features, rows.tags
        if not X.shape[0]:
            continue
        sparse = rows.sparse if sparse is None else sparse
        n_unknown += rows.unknown_tags
        if rows.weighted:
            source.note("The rows' weights are not used.")
        X = X if order is None else X[:, order].sorted_indices()
        columns = dict(zip(reader.text_names, rows.texts, strict=True))
        text = {name: columns[name] for name in layout["text_columns"]}
        tags = {"Y": Y, "tag_names": tag_names}
        if listed:
            cells = [columns[name] for name in listed]
            tags = {"tags": splitter.split([tag_lists(Y, tag_names), *cells])}
        X = features_of(text, X if sparse and not text else X.toarray(), numbers)
        yield source.dataset(X, [*text, *numbers], ids=columns.get(layout["id_column"]), **tags)
    if n_unknown:
        source.note(f"{n_unknown:,} tag values are '?', and count as not given.")


def _choose_roles(source: Source, header: formats.ArffHeader) -> dict[str, str]:
    options, tags = source.options, _tag_attributes(source, header)
    kinds = {attribute.name: attribute.kind for attribute in header.attributes}
    free = [name for name in kinds if name not in tags]
    ids = [name for name in free if kinds[name] == "string" and plain(name) in ID_NAMES][:1]
    if options.id_column is not None:
        ids = require_columns(source, "id_column", [*kinds])
    text = [name for name in free if kinds[name] == "string" and name not in ids]
    numbers = [name for name in free if kinds[name] in ("numeric", "nominal") and name not in ids]
    if options.names_features():
        text = require_columns(source, "text_columns", free)
        numbers = require_columns(source, "number_columns", free)
    elif options.had_columns():
        text = require_columns(source, "text_columns", free, source.like)
    roles = dict.fromkeys(kinds, "skip") | dict.fromkeys(numbers, "feature")
    roles |= dict.fromkeys(text + ids, "text") | tags
    if unused := [name for name, role in roles.items() if role == "skip"]:
        source.note(f"Not used: {listing(unused)}.")
    source.layout.update(text_columns=text, tag_columns=[*tags], id_column=ids[0] if ids else None)
    return roles


def _tag_attributes(source: Source, header: formats.ArffHeader) -> dict[str, str]:
    """The attributes that hold tags, each with its role."""
    attributes = {attribute.name: attribute for attribute in header.attributes}
    names = list(attributes)
    chosen, origin = _named_tags(source, names, header.relation)
    if chosen is None:
        if len(names) > 1 and all(_is_binary(attributes[name]) for name in names[-2:]):
            raise source.error(
                "nothing says which attributes are tags: it has no Mulan XML file beside it, and "
                "no -C in its relation's name. Pass `tag_file=` or `tag_columns=`"
            )
        # Weka's custom: the last attribute is the class.
        chosen = names[-1:] if attributes[names[-1]].kind == "nominal" else []
    if chosen:
        source.note(f"Tags: the attributes {listing(chosen, 3)}, {origin}.")
    are_flags = origin.startswith("named by") or len(chosen) > 1

    def role(attribute: formats.ArffAttribute) -> str:
        if attribute.kind == "nominal":
            return "tag" if len(chosen) > 1 or (are_flags and _is_binary(attribute)) else "class"
        return "tag" if are_flags and attribute.kind != "string" else "text"

    return {name: role(attributes[name]) for name in chosen}


def _named_tags(source: Source, names: list[str], relation: str) -> tuple[list[str] | None, str]:
    if source.options.tag_columns is not None:
        return require_columns(source, "tag_columns", names), "as asked"
    if xml := source.options.tag_file or _mulan.find_beside(source):
        with open_source(xml, source.options) as tag_source:
            wanted = _mulan.read_tag_names(tag_source)
        known = set(names)
        missing = [name for name in wanted if name not in known]
        if missing and not (source.like and missing == wanted):
            raise source.error(f"{xml} names tags that are not attributes: {listing(missing)}")
        return [name for name in wanted if name in known], f"named by {tag_source.path.name}"
    # MEKA's options follow a colon. Weka appends those of its filters and classifiers, by name.
    options = relation.split(":", 1)[-1].partition("weka.")[0]
    if option := re.search(r"(?<!\S)-[Cc]\s*(-?\d{1,18})(?![\w.])", options):
        count = int(option[1])
        if abs(count) >= len(names):
            raise source.error(f"its relation says -C {count}, but it has {len(names)} attributes")
        return names[:count] if count >= 0 else names[count:], f"named by -C {count}"
    if source.like:
        return match_columns(source.like.get("tag_columns", []), names)[0], "as in training"
    return None, "as the last"


def _is_binary(attribute: formats.ArffAttribute) -> bool:
    return attribute.kind == "nominal" and _BINARY.issuperset(map(str.lower, attribute.values))
