"""Which columns of a table hold the id, the tags, the text and the numbers."""

import difflib
import re
from collections.abc import Mapping, Sequence
from typing import Any

from scantly._support.wording import listing
from scantly.io._numbers import holds_numbers
from scantly.io._options import Options, match_columns, plain
from scantly.io._source import Source
from scantly.io._tags import as_text, presence

Columns = Mapping[str, Sequence[Any]]


def _names(words: str) -> frozenset[str]:
    return frozenset(map(plain, words.split()))


ID_NAMES = _names("id _id doc_id docid document_id record_id uid uuid identifier")
_COUNTER_NAMES = _names("# index no no. nr nr. row row_id") | {"unnamed: 0", "index level 0"}
TEXT_NAMES = _names(
    "text texts title subtitle abstract summary description body content document sentence "
    "question answer comment comment_text message review headline plot synopsis overview tweet "
    "full_text titel titre titulo título teksti otsikko texte texto beschreibung "
    "zusammenfassung"
)
_ASIDES = _names("note notes remark remarks comments url link file filename path date timestamp")
# The first group that a table has a column of decides.
_TAG_NAMES = [
    _names("tags labels subject_uris"),
    _names("tag label subjects class target"),
    _names(
        "keywords categories topics genres cats classes targets subject_headings schlagworte "
        "schlagwörter asiasanat mots-clés etiquetas"
    ),
    _names("keyword category topic genre subject y"),
]
USUAL_NAMES = ID_NAMES.union(TEXT_NAMES, *_TAG_NAMES)
_NUMBERED = re.compile(r"(.+?) ?\(?\d+\)?")
_TAG_PREFIX = re.compile(r"(tag|label|class|topic|category|genre|subject)[ :.].+")
# Column types are judged on this many cells, spread over the rows at hand.
_SAMPLE = 60


def require_columns(
    source: Source, option: str, wanted: Sequence[str], names: Sequence[str]
) -> list[str]:
    found, missing = match_columns(wanted, names)
    if missing:
        close = difflib.get_close_matches(missing[0], names[:1000], n=1)
        raise source.error(
            f"it has no column {listing(missing, 4)}. Its columns are {listing(names)}; "
            f"name the right ones with `{option}=`"
            + (f". Is it {listing(close)}?" if close else "")
        )
    return found


def choose_columns(
    source: Source, options: Options, columns: Columns, has_header: bool
) -> dict[str, Any]:
    """The layout of a table, given its first rows."""
    names = list(columns)
    ids = _id_column(source, options, columns)
    features = _named_features(source, options, names, has_header)
    taken = {*ids, *(features[0] + features[1] if features else ())}
    free = {name: cells for name, cells in columns.items() if name not in taken}
    if options.tag_columns is not None:
        tags = require_columns(source, "tag_columns", options.tag_columns, names)
        if both := sorted(taken.intersection(tags).difference(ids)):
            raise source.error(f"{listing(both)} cannot hold both the tags and the features")
    elif features and options.like.get("skip_tags"):
        tags = []
    else:
        tags = tags_by_name(source, options, free, names) or _tags_by_content(
            source, options, free, has_header, has_features=features is not None
        )
    rest = {name: cells for name, cells in free.items() if name not in tags}
    text, numbers = features or _usual_features(rest)
    if not text and not numbers:
        raise source.error(
            f"no column of text or numbers is left among {listing(names)}. "
            "See `text_columns=` and `separator=`"
        )
    used = {*ids, *tags, *text, *numbers}
    for what, chosen in (("Text", text), ("Numbers", numbers), ("Tags", tags), ("Ids", ids)):
        if chosen:
            source.note(f"{what}: column{'s' * (len(chosen) > 1)} {listing(chosen, 5)}.")
    if unused := [name for name in names if name not in used]:
        source.note(f"Not used: {listing(unused)}; see `text_columns=` and `number_columns=`.")
    return {
        "columns": names,
        "header": has_header,
        "id_column": ids[0] if ids else None,
        "tag_columns": tags,
        "tag_flags": _are_flags(options, tags, columns),
        "text_columns": text,
        "number_columns": numbers,
    }


def _sample(cells: Sequence[Any]) -> list[Any]:
    filled = [cell for cell in cells if cell is not None and cell != ""]
    return filled[:: 1 + len(filled) // _SAMPLE]


def _is_flag(cells: Sequence[Any]) -> bool:
    return all(presence(cell) is not None for cell in cells)


def _mostly_flags(cells: Sequence[Any]) -> bool:
    """A column of 0 and 1 with a slip in it, which is then reported."""
    readings = [presence(cell) for cell in _sample(cells)]
    return 4 * readings.count(None) < len(readings)


def _are_flags(options: Options, tags: list[str], columns: Columns) -> bool:
    """Whether each tag column stands for one tag, rather than naming tags."""
    if options.like.get("tag_flags") and set(tags) <= set(options.like["tag_columns"]):
        return bool(tags)
    filled = [columns[name] for name in tags if _sample(columns[name])]
    return len(tags) > 1 and bool(filled) and all(map(_mostly_flags, filled))


def _id_column(source: Source, options: Options, columns: Columns) -> list[str]:
    names = list(columns)
    if options.id_column is not None:
        return require_columns(source, "id_column", [options.id_column], names)[:1]
    asked = match_columns(options.named_columns(), names)[0]
    free = [name for name in names if name not in asked]
    found = match_columns([options.like.get("id_column") or "id"], free)[0]
    found += [name for name in free if plain(name) in ID_NAMES]
    if not found and names[0] in free and len(names) > 1:
        cells = [as_text(cell) for cell in columns[names[0]]]
        if re.search(r"(?i:[ _]id)$|[a-z]I[Dd]$", names[0]) and len(set(cells)) == len(cells):
            return names[:1]
    return found[:1]


def _names_bind(like: Mapping[str, Any], names: list[str]) -> bool:
    """Numbered columns mean the same only in a table of the same shape."""
    return bool(like.get("header", True) or like.get("columns") == names)


def _named_features(
    source: Source, options: Options, names: list[str], has_header: bool
) -> tuple[list[str], list[str]] | None:
    text, numbers = options.text_columns, options.number_columns
    if text is None and numbers is None:
        like = options.like
        text, numbers = like.get("text_columns"), like.get("number_columns")
        # Text with no header serves a model that was trained on named columns of text.
        bare_text = like.get("header", True) and not (has_header or numbers)
        if bare_text or not (text or numbers) or not _names_bind(like, names):
            return None
    return (
        require_columns(source, "text_columns", text or [], names),
        require_columns(source, "number_columns", numbers or [], names),
    )


def tags_by_name(
    source: Source, options: Options, columns: Columns, all_names: list[str]
) -> list[str]:
    names = list(columns)
    as_before = options.like.get("tag_columns", []) if _names_bind(options.like, all_names) else []
    if found := match_columns(as_before, names)[0]:
        return found
    plain_names = {name: plain(name) for name in names}
    stems = {n: m[1] if (m := _NUMBERED.fullmatch(p)) else p for n, p in plain_names.items()}
    for group in _TAG_NAMES:
        found = [name for name in names if stems[name] in group]
        found = [name for name in found if stems[name] != "y" or _is_target(columns, name)]
        if len({stems[name] for name in found}) > 1:
            raise source.error(
                f"any of the columns {listing(found)} could hold the tags. "
                "Choose with `tag_columns=`"
            )
        if found:
            return found
    prefixed = [name for name in names if _TAG_PREFIX.fullmatch(plain_names[name])]
    flags = [name for name in prefixed if _mostly_flags(columns[name]) or _is_flag(columns[name])]
    return flags if len(flags) > 1 else []


def _tags_by_content(
    source: Source, options: Options, columns: Columns, has_header: bool, has_features: bool
) -> list[str]:
    names = [n for n in columns if not _is_counter(n) and plain(n) not in _ASIDES]
    names = names if len(names) > 1 else [n for n in columns if not _is_counter(n)]
    if options.like and has_header and options.like.get("tag_flags"):
        return []
    if marked := [name for name in names if _holds_marked_tags(columns[name])]:
        return marked[:1]
    has_text = any(_stem(name) in TEXT_NAMES for name in names)
    flags = [n for n in names if _is_flag(columns[n]) or _is_slipped(columns[n], has_text)]
    if has_header and not options.like and (scant := _scant_classes(columns, names, flags)):
        return scant
    others = [name for name in names if name not in flags]
    words = [name for name in others if not holds_numbers(_sample(columns[name]))]
    if sum(bool(_sample(columns[name])) for name in flags) > 1 and (others or has_features):
        last_is_class = words == names[-1:] and _repeats(columns[names[-1]])
        if not last_is_class:
            at_an_end = flags in (names[: len(flags)], names[-len(flags) :])
            if not (words or at_an_end or has_features):
                raise source.error(
                    f"the 0/1 columns {listing(flags, 4)} could be tags or features. "
                    "Name the tags with `tag_columns=`"
                )
            return flags
    if len(names) < 2 and not (names and has_features and not has_header):
        return []
    if not has_header and len(names) == 2 and words:
        return [min(reversed(names), key=lambda name: _wordiness(columns[name]))]
    # Measurements, and one column of classes at either end.
    if words in (names[:1], names[-1:]) and _repeats(columns[words[0]]):
        return [] if plain(words[0]) in TEXT_NAMES else words
    return []


def _scant_classes(columns: Columns, names: list[str], flags: list[str]) -> list[str]:
    """A first or last column that alone is mostly empty, and repeats words or whole numbers."""
    gappy = [
        name
        for name in names
        if 0 < 2 * sum(cell not in (None, "") for cell in columns[name]) < len(columns[name])
    ]
    if len(names) < 2 or gappy not in (names[:1], names[-1:]) or _stem(gappy[0]) in TEXT_NAMES:
        return []
    cells = columns[gappy[0]]
    one_of_the_flags = gappy[0] in flags and len(flags) > 1
    return gappy if _repeats(cells) and not (_has_fractions(cells) or one_of_the_flags) else []


def _has_fractions(cells: Sequence[Any]) -> bool:
    return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]", as_text(cell)) for cell in _sample(cells))


def _is_target(columns: Columns, name: str) -> bool:
    """Whether a column "y" holds classes, rather than a coordinate."""
    beside_x = any(plain(other) == "x" for other in columns)
    return _is_flag(columns[name]) or not (beside_x or _has_fractions(columns[name]))


def _holds_marked_tags(cells: Sequence[Any]) -> bool:
    """Whether the cells hold tags as Annif or fastText writes them."""
    sample = _sample(cells)
    return bool(sample) and all(re.match(r"<\w+:\S*>|__label__", as_text(c)) for c in sample)


def _is_slipped(cells: Sequence[Any], has_text: bool) -> bool:
    """A 0/1 column with a slip in it. Among measurements, a stray number makes it a count."""
    if not _mostly_flags(cells):
        return False
    strays = [cell for cell in cells if presence(cell) is None]
    return not holds_numbers(strays) or (has_text and len(strays) <= 1 + len(cells) // 1000)


def _repeats(cells: Sequence[Any]) -> bool:
    filled = list(filter(None, map(as_text, cells)))
    return len(set(filled)) < len(filled)


def _wordiness(cells: Sequence[Any]) -> int:
    """Higher for text than for tags, which come from a small vocabulary."""
    return len({word for cell in cells for word in re.split(r"[\s,;|]+", as_text(cell))})


def _is_counter(name: str) -> bool:
    """Row numbers, such as the unnamed first column that pandas and R write."""
    return plain(name) in _COUNTER_NAMES or plain(name) in ID_NAMES or name == "(column 1)"


def _usual_features(columns: Columns) -> tuple[list[str], list[str]]:
    if any(_stem(name) in TEXT_NAMES for name in columns):
        # A subject that is not the tag is that of a message.
        return [name for name in columns if _stem(name) in TEXT_NAMES | {"subject"}], []
    samples = {name: _sample(cells) for name, cells in columns.items() if not _is_counter(name)}
    numbers = {name: None for name, cells in samples.items() if holds_numbers(cells)}
    text = [name for name, cells in samples.items() if cells and name not in numbers]
    telling = [name for name in text if plain(name) not in _ASIDES]
    return telling if telling or numbers else text, [*numbers]


def _stem(name: str) -> str:
    """The name without the path of a nested key, or the number that a repeated name was given."""
    return re.sub(r" \(\d+\)$", "", plain(name).rpartition(".")[2])
