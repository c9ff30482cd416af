"""Which columns of a table hold the id, the tags, the text and the numbers."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

from scantly._core.formats import holds_numbers, vector_length
from scantly._support.wording import listing
from scantly.io._cells import as_text, presence
from scantly.io._exports import Export, are_marked
from scantly.io._names import (
    ASIDES,
    COUNTER_NAMES,
    ID_ENDING,
    ID_NAMES,
    TAG_NAMES,
    TEXT_NAMES,
    match_columns,
    plain,
    require_columns,
)
from scantly.io._ours import our_columns
from scantly.io._source import Source

_TAG_PREFIX = re.compile(r"(tag|label|class|topic|category|genre|subject)[ :.].+")
_OTHER_DATES = r"(\d+([/.-])\d\d?\2\d{2,4}|\d\d?\W\w{3,9}\W\d{4}|\w{3,9} \d\d?, \d{4})"
# Column types are judged on this many cells, spread over the rows at hand.
_SAMPLE = 60


class Column:
    """A column's name and first cells, and what they suggest."""

    def __init__(self, name: str, cells: Sequence[Any]) -> None:
        self.name, self.cells, self.plain = name, cells, plain(name)
        # The name without the path of a nested key, or the number that a repeated name was given.
        self.stem = re.sub(r" \(\d+\)$", "", self.plain.rpartition(".")[2])
        self.unnumbered = re.sub(r"(?<=.) ?\(?\d+\)?$", "", self.plain.removeprefix("data."))
        self.filled = [cell for cell in cells if cell is not None and cell != ""]
        self.sample = self.filled[:: 1 + len(self.filled) // _SAMPLE]
        # Row numbers, such as the unnamed first column that pandas and R write.
        self.is_counter = self.plain in COUNTER_NAMES | ID_NAMES or name == "(column 1)"

    def is_varied_flag(self) -> bool:
        """A column that is the same in every row is no sign of a tag."""
        return self.is_flag and len(self.cells) > 3 and len(set(map(presence, self.cells))) > 1

    def is_date(self, day: str = r"\d{4}-\d\d-\d\d") -> bool:
        dates = [re.match(day + r"($|[T ]\d\d?:)", as_text(cell)) for cell in self.sample]
        return 5 * dates.count(None) < len(dates)

    def is_other_date(self) -> bool:
        return self.is_date(_OTHER_DATES) and not self.is_date()

    def is_formulas(self) -> bool:
        """Formulas whose results a workbook did not store say nothing of their rows."""
        return all(as_text(cell)[:1] == "=" for cell in self.sample)

    def is_category(self) -> bool:
        values = set(map(as_text, self.filled))
        are_few = 5 * len(values) <= len(self.filled) and all(len(value) <= 40 for value in values)
        return are_few and self.stem not in TEXT_NAMES | {"subject"}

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

    def repeats(self) -> bool:
        texts = list(filter(None, map(as_text, self.filled)))
        return len(set(texts)) < len(texts)

    def wordiness(self) -> int:
        """Higher for text than for tags, which come from a small vocabulary."""
        return len({word for cell in self.cells for word in re.split(r"[\s,;|]+", as_text(cell))})


def _names(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]


def choose_columns(source: Source, columns: list[Column], export: Export) -> None:
    """Complete the layout of a table, given its first rows."""
    by_name, like, chooser = {c.name: c for c in columns}, source.like, source.options.chooser
    ids, features = _id_column(source, columns, export), _named_features(source)
    hints = _aside(source)
    features = [[name for name in own if name not in hints] for own in features]
    taken = {*ids, *hints, *chain(*features)}
    ours = our_columns({column.name: column.cells for column in columns})
    tags = _tag_columns(source, [c for c in columns if c.name not in taken], ours, export)
    if both := sorted(taken.intersection(tags).difference(ids)):
        other = "hints" if both[0] in hints else "features"
        raise source.error(f"{listing(both)} cannot hold both the tags and the {other}")
    taken |= {*tags, *ours}
    rest = [c for c in columns if c.name not in taken and not export.keeps(c.plain)]
    if chooser and not features:
        features = chooser.features(source, rest, [by_name[name] for name in tags])
        taken.update(_names(rest))
    text, numbers = features or _usual_features(source, rest)
    if not text and not numbers:
        cause = f"no column of text or numbers is left among {listing([*by_name])}"
        raise source.error(f"{cause}. See `text_columns=` and `separator=`")
    dates = [n for n in numbers if n in like.get("date_columns", ()) or by_name[n].is_date()]
    vectors = like.get("vector_columns", [])
    if text and not source.options.had_columns():
        vectors = [name for name in numbers if vector_length(by_name[name].cells)]
    # Joined into one text, the values of different categories could not be told apart.
    has_categories = len(text) > 1 and any(by_name[name].is_category() for name in text)
    if like.get("separate_texts") or (has_categories and not like):
        source.layout["separate_texts"] = True
    roles = {"Text": text, "Numbers": [name for name in numbers if name not in dates]}
    for what, chosen in (roles | {"Dates": dates, "Tags": tags, "Ids": ids}).items():
        taken.update(chosen)
        _tell(source, what, chosen)
    if unused := [name for name in by_name if name not in taken]:
        source.note(f"Not used: {listing(unused)}; see `text_columns=` and `number_columns=`.")
    for left, right in pairwise(columns):
        unnamed = right.name.startswith("(column ") and right.name not in tags
        if unnamed and left.name in tags and right.repeats() and not source.options.tag_columns:
            source.warn(f"{listing([right.name])} may hold more tags; see `tag_columns=`.")
    are_flags = _are_flags(source, [by_name[name] for name in tags])
    source.layout.update(id_column=ids[0] if ids else None, tag_columns=tags, tag_flags=are_flags)
    source.layout.update(text_columns=text, number_columns=numbers)
    source.layout.update(date_columns=dates, vector_columns=vectors)


def _tell(source: Source, role: str, names: list[str]) -> None:
    if names:
        source.note(f"{role}: {'columns' if names[1:] else 'column'} {listing(names, 5)}.")


def _aside(source: Source) -> list[str]:
    """The columns of hints. Whoever needs a rule's column says so if it is missing."""
    names = source.layout["columns"]
    for key in ("rule_columns", "hint_columns"):
        wanted = getattr(source.options, key) or source.like.get(key) or ()
        if found := match_columns(wanted, names)[0]:
            source.layout[key] = found
    _tell(source, "Hints", require_columns(source, "hint_columns", names))
    return list(source.layout.get("hint_columns", ()))


def _tag_columns(
    source: Source, columns: list[Column], ours: set[str], export: Export
) -> list[str]:
    names, like = source.layout["columns"], source.like
    if source.options.tag_columns is not None:
        tags = require_columns(source, "tag_columns", names)
        # A heading that is merged over several columns names them all.
        merged = [name for name in names if re.sub(r" \(\d+\)$", "", name) in tags]
        return list(dict.fromkeys(tags + merged)) if source.layout["format"] == "xlsx" else tags
    if like.get("skip_tags") and _named_features(source):
        return []
    as_before = like.get("tag_columns", []) if _names_bind(source) else []
    in_training = match_columns(as_before, _names(columns))[0]
    if export.tag_columns and (not in_training or like.get("export") != export.title):
        return list(export.tag_columns)
    free = [c for c in columns if c.name not in ours and not export.keeps(c.plain)]
    if source.options.chooser and not export.controls(free):
        return _names(source.options.chooser.label_columns(source, free))
    if found := in_training or _names(tags_by_name(source, free)):
        return found
    if len(controls := export.controls(free)) > 1:
        raise ask_which(source, controls)
    return _names(controls or usual_tags(source, free))


def ask_which(source: Source, columns: list[Column]) -> Exception:
    cause = f"any of the columns {listing(_names(columns))} could hold the tags"
    return source.error(f"{cause}. Choose with `tag_columns=`")


def _are_flags(source: Source, tags: list[Column]) -> bool:
    """Whether each tag column stands for one tag, rather than naming tags."""
    if source.like.get("tag_flags") and set(_names(tags)) <= set(source.like["tag_columns"]):
        return bool(tags)
    return len(tags) > 1 and {column.mostly_flags() for column in tags if column.filled} == {True}


def _id_column(source: Source, columns: list[Column], export: Export) -> list[str]:
    names, first = _names(columns), columns[0]
    if source.options.id_column is not None:
        return require_columns(source, "id_column", names)[:1]
    asked = set(match_columns(source.options.named_columns(), names)[0])
    free = [name for name in names if name not in asked]
    found = match_columns([source.like.get("id_column") or "id", export.id_column or "id"], free)[0]
    found += [name for name in free if plain(name) in ID_NAMES]
    may_be_id = first.name in free and re.search(ID_ENDING, first.name)
    if may_be_id and len(names) > 1 and len(set(map(as_text, first.cells))) == len(first.cells):
        found.append(first.name)
    return found[:1]


def _names_bind(source: Source) -> bool:
    """Numbered columns mean the same only in a table of the same shape."""
    return source.like.get("header", True) or source.like.get("columns") == source.layout["columns"]


def _named_features(source: Source) -> list[list[str]]:
    like, names = {}, source.layout["columns"]
    if not source.options.names_features():
        like = dict(source.like)
        # Text with no header serves a model that was trained on named columns of text.
        unnamed = not (source.layout["header"] or like.get("number_columns"))
        bare_text = like.get("header", True) and unnamed
        if bare_text or not source.options.had_columns() or not _names_bind(source):
            return []
    return [require_columns(source, key, names, like) for key in ("text_columns", "number_columns")]


def tags_by_name(source: Source, columns: list[Column]) -> list[Column]:
    # A column "y" may hold a coordinate.
    has_x = any(column.plain == "x" for column in columns)
    ys = [c for c in columns if c.unnumbered == "y" and (has_x or c.has_fractions())]
    for group in TAG_NAMES:
        found = [c for c in columns if c.unnumbered in group and (c not in ys or c.is_flag)]
        if len({column.unnumbered for column in found}) > 1:
            raise ask_which(source, found)
        if len(found) == 1 and found[0].is_varied_flag():
            return _among_flags(source, columns, found[0])
        if found:
            return found
    prefixed = [column for column in columns if _TAG_PREFIX.fullmatch(column.plain)]
    flags = [column for column in prefixed if column.mostly_flags() or column.is_flag]
    return flags if len(flags) > 1 else []


def _among_flags(source: Source, columns: list[Column], named: Column) -> list[Column]:
    """Beside text, a 0/1 column called "class" may be the class, or one tag of many."""
    if source.options.names_features() or any(column.stem in TEXT_NAMES for column in columns):
        flags = [column for column in columns if column.is_varied_flag()]
        is_usual = named.plain in ("label", "target", "y") and named in (flags[0], flags[-1])
        if len(flags) > 2 and not is_usual:
            raise ask_which(source, flags)
        if len(flags) > 1:
            others = listing([column.name for column in flags if column is not named], 3)
            source.warn(f"The 0/1 columns {others} are not taken as tags; see `tag_columns=`.")
    return [named]


def usual_tags(source: Source, columns: list[Column]) -> list[Column]:
    """The tags of a table that has no usual name for them."""
    has_header = source.layout["header"]
    has_features = bool(_named_features(source))
    columns = [column for column in columns if not column.is_counter or column.is_varied_flag()]
    telling = [c for c in columns if c.plain not in ASIDES or c.is_varied_flag()]
    columns = telling if len(telling) > 1 else columns
    if has_header and source.like.get("tag_flags"):
        return []
    if marked := [column for column in columns if are_marked(column.sample)]:
        # Annif lets tabs stand between the tags too.
        return marked[:1] if has_header else marked
    has_text = any(column.stem in TEXT_NAMES for column in columns)
    flags = [column for column in columns if column.is_flag or column.is_slipped(has_text)]
    if has_header and not source.like and (scant := _scant_classes(columns, flags)):
        return scant
    words = [c for c in columns if not holds_numbers(c.sample) and c not in flags]
    last_is_class = bool(words) and words == columns[-1:] and words[0].repeats()
    varied = any(len(c.cells) < 4 or len(set(map(presence, c.cells))) > 1 for c in flags)
    has_flags = varied and sum(bool(column.filled) for column in flags) > 1
    if has_flags and (flags != columns or has_features) and not last_is_class:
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


def _usual_features(source: Source, columns: list[Column]) -> list[list[str]]:
    if any(column.stem in TEXT_NAMES for column in columns):
        # A subject that is not the tag is that of a message.
        return [[column.name for column in columns if column.stem in TEXT_NAMES | {"subject"}], []]
    columns = [column for column in columns if not (column.is_counter or column.is_formulas())]
    dates = {c for c in columns if c.plain not in ASIDES and c.is_date()}
    numbers = dict.fromkeys(c for c in columns if c in dates or holds_numbers(c.sample))
    text = [column for column in columns if column not in numbers]
    telling = [column for column in text if column.plain not in ASIDES]
    if telling or numbers:
        text = telling
    for column in filter(Column.is_other_date, text):
        source.warn(f"{listing([column.name])} is read as text. Write dates as 2024-12-31.")
    return [_names(text), _names(numbers)]
