"""Which columns of a table hold the id, the tags, the text and the numbers."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import filterfalse
from typing import Any

from scantly._support.wording import listing
from scantly.io._names import (
    ASIDES,
    COUNTER_NAMES,
    ID_NAMES,
    TAG_NAMES,
    TEXT_NAMES,
    match_columns,
    plain,
    require_columns,
)
from scantly.io._numbers import holds_numbers
from scantly.io._source import Source
from scantly.io._tags import as_text, presence

_TAG_PREFIX = re.compile(r"(tag|label|class|topic|category|genre|subject)[ :.].+")
# Column types are judged on this many cells, spread over the rows at hand.
_SAMPLE = 60


class Column:
    """A column's name and first cells, and what they suggest."""

    def __init__(self, name: str, cells: Sequence[Any]) -> None:
        self.name, self.cells, self.plain = name, cells, plain(name)
        # The name without the path of a nested key, or the number that a repeated name was given.
        self.stem = re.sub(r" \(\d+\)$", "", self.plain.rpartition(".")[2])
        self.filled = [cell for cell in cells if cell is not None and cell != ""]
        self.sample = self.filled[:: 1 + len(self.filled) // _SAMPLE]
        # Row numbers, such as the unnamed first column that pandas and R write.
        self.is_counter = self.plain in COUNTER_NAMES | ID_NAMES or name == "(column 1)"

    @cached_property
    def is_flag(self) -> bool:
        return all(presence(cell) is not None for cell in self.filled)

    def mostly_flags(self) -> bool:
        """A column of 0 and 1 with a slip in it, which is then reported."""
        return 4 * sum(presence(cell) is None for cell in self.sample) < len(self.sample)

    def is_slipped(self, has_text: bool) -> bool:
        """Among measurements, a stray number makes a column of 0 and 1 a count."""
        if not self.mostly_flags():
            return False
        strays = [cell for cell in self.filled if presence(cell) is None]
        few = len(strays) <= 1 + len(self.cells) // 1000
        return not holds_numbers(strays) or (has_text and few)

    def has_fractions(self) -> bool:
        return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]", as_text(cell)) for cell in self.sample)

    def is_marked(self) -> bool:
        """Whether the cells hold tags as Annif or fastText writes them."""
        marks = [re.match(r"<\w+:\S*>|__label__", as_text(cell)) for cell in self.sample]
        return bool(marks) and all(marks)

    def repeats(self) -> bool:
        texts = list(filter(None, map(as_text, self.filled)))
        return len(set(texts)) < len(texts)

    def wordiness(self) -> int:
        """Higher for text than for tags, which come from a small vocabulary."""
        return len({word for cell in self.cells for word in re.split(r"[\s,;|]+", as_text(cell))})


def _names(columns: list[Column]) -> list[str]:
    return [column.name for column in columns]


def choose_columns(source: Source, columns: list[Column]) -> None:
    """Complete the layout of a table, given its first rows."""
    names, by_name = _names(columns), {column.name: column for column in columns}
    ids, features = _id_column(source, columns), _named_features(source, names)
    taken = {*ids, *(features[0] + features[1] if features else ())}
    free = [column for column in columns if column.name not in taken]
    if source.options.tag_columns is not None:
        tags = require_columns(source, "tag_columns", names)
        if both := sorted(taken.intersection(tags).difference(ids)):
            raise source.error(f"{listing(both)} cannot hold both the tags and the features")
    elif features and source.like.get("skip_tags"):
        tags = []
    else:
        tags = _names(tags_by_name(source, free) or _tags_by_content(source, free, bool(features)))
    taken.update(tags)
    text, numbers = features or _usual_features([c for c in free if c.name not in taken])
    if not text and not numbers:
        raise source.error(
            f"no column of text or numbers is left among {listing(names)}. "
            "See `text_columns=` and `separator=`"
        )
    for what, chosen in (("Text", text), ("Numbers", numbers), ("Tags", tags), ("Ids", ids)):
        taken.update(chosen)
        if chosen:
            source.note(f"{what}: column{'s' * (len(chosen) > 1)} {listing(chosen, 5)}.")
    if unused := [name for name in names if name not in taken]:
        source.note(f"Not used: {listing(unused)}; see `text_columns=` and `number_columns=`.")
    source.layout.update(
        id_column=ids[0] if ids else None,
        tag_columns=tags,
        tag_flags=_are_flags(source, [by_name[name] for name in tags]),
        text_columns=text,
        number_columns=numbers,
    )


def _are_flags(source: Source, tags: list[Column]) -> bool:
    """Whether each tag column stands for one tag, rather than naming tags."""
    if source.like.get("tag_flags") and set(_names(tags)) <= set(source.like["tag_columns"]):
        return bool(tags)
    flags = [column.mostly_flags() for column in tags if column.filled]
    return len(tags) > 1 and bool(flags) and all(flags)


def _id_column(source: Source, columns: list[Column]) -> list[str]:
    names, first = _names(columns), columns[0]
    if source.options.id_column is not None:
        return require_columns(source, "id_column", names)[:1]
    asked = set(match_columns(source.options.named_columns(), names)[0])
    free = [name for name in names if name not in asked]
    found = match_columns([source.like.get("id_column") or "id"], free)[0]
    found += [name for name in free if plain(name) in ID_NAMES]
    may_be_id = first.name in free and re.search(r"(?i:[ _]id)$|[a-z]I[Dd]$", first.name)
    if may_be_id and len(names) > 1 and len(set(map(as_text, first.cells))) == len(first.cells):
        found.append(first.name)
    return found[:1]


def _names_bind(source: Source) -> bool:
    """Numbered columns mean the same only in a table of the same shape."""
    return source.like.get("header", True) or source.like.get("columns") == source.layout["columns"]


def _named_features(source: Source, names: list[str]) -> list[list[str]]:
    like = {} if source.options.names_features() else source.like
    if not source.options.names_features():
        # Text with no header serves a model that was trained on named columns of text.
        unnamed = not (source.layout["header"] or like.get("number_columns"))
        bare_text = like.get("header", True) and unnamed
        if bare_text or not source.options.had_columns() or not _names_bind(source):
            return []
    return [require_columns(source, key, names, like) for key in ("text_columns", "number_columns")]


def tags_by_name(source: Source, columns: list[Column]) -> list[Column]:
    by_name = {column.name: column for column in columns}
    as_before = source.like.get("tag_columns", []) if _names_bind(source) else []
    if before := match_columns(as_before, [*by_name])[0]:
        return [by_name[name] for name in before]
    beside_x = any(column.plain == "x" for column in columns)
    stems = {
        column: re.sub(r"(?<=.) ?\(?\d+\)?$", "", column.plain)
        for column in columns
        # A column "y" may hold a coordinate.
        if not re.fullmatch(r"y ?\(?\d*\)?", column.plain)
        or column.is_flag
        or not (beside_x or column.has_fractions())
    }
    for group in TAG_NAMES:
        found = [column for column, stem in stems.items() if stem in group]
        if len({stems[column] for column in found}) > 1:
            raise source.error(
                f"any of the columns {listing(_names(found))} could hold the tags. "
                "Choose with `tag_columns=`"
            )
        if found:
            return found
    prefixed = [column for column in columns if _TAG_PREFIX.fullmatch(column.plain)]
    flags = [column for column in prefixed if column.mostly_flags() or column.is_flag]
    return flags if len(flags) > 1 else []


def _tags_by_content(source: Source, columns: list[Column], has_features: bool) -> list[Column]:
    has_header = source.layout["header"]
    columns = [column for column in columns if not column.is_counter]
    telling = [column for column in columns if column.plain not in ASIDES]
    columns = telling if len(telling) > 1 else columns
    if has_header and source.like.get("tag_flags"):
        return []
    if marked := [column for column in columns if column.is_marked()]:
        return marked[:1]
    has_text = any(column.stem in TEXT_NAMES for column in columns)
    flags = [column for column in columns if column.is_flag or column.is_slipped(has_text)]
    if has_header and not source.like and (scant := _scant_classes(columns, flags)):
        return scant
    others = list(filterfalse(set(flags).__contains__, columns))
    words = [column for column in others if not holds_numbers(column.sample)]
    last_is_class = bool(words) and words == columns[-1:] and words[0].repeats()
    if sum(bool(c.filled) for c in flags) > 1 and (others or has_features) and not last_is_class:
        at_an_end = flags in (columns[: len(flags)], columns[-len(flags) :])
        if not (words or at_an_end or has_features):
            raise source.error(
                f"the 0/1 columns {listing(_names(flags), 4)} could be tags or features. "
                "Name the tags with `tag_columns=`"
            )
        return flags
    if len(columns) < 2 and not (columns and has_features and not has_header):
        return []
    if not has_header and len(columns) == 2 and words:
        return [min(reversed(columns), key=Column.wordiness)]
    # Measurements, and one column of classes at either end.
    is_class = words in (columns[:1], columns[-1:]) and words[0].repeats()
    return words if is_class and words[0].plain not in TEXT_NAMES else []


def _scant_classes(columns: list[Column], flags: list[Column]) -> list[Column]:
    """A first or last column that alone is mostly empty, and repeats words or whole numbers."""
    gappy = [column for column in columns if 0 < 2 * len(column.filled) < len(column.cells)]
    if len(columns) < 2 or gappy not in (columns[:1], columns[-1:]) or gappy[0].stem in TEXT_NAMES:
        return []
    is_other = gappy[0].has_fractions() or (gappy[0] in flags and len(flags) > 1)
    return gappy if gappy[0].repeats() and not is_other else []


def _usual_features(columns: list[Column]) -> list[list[str]]:
    if any(column.stem in TEXT_NAMES for column in columns):
        # A subject that is not the tag is that of a message.
        return [[column.name for column in columns if column.stem in TEXT_NAMES | {"subject"}], []]
    is_number = {c.name: holds_numbers(c.sample) for c in columns if c.filled and not c.is_counter}
    numbers = [name for name in is_number if is_number[name]]
    text = [name for name in is_number if not is_number[name]]
    telling = [name for name in text if plain(name) not in ASIDES]
    return [telling if telling or numbers else text, numbers]
