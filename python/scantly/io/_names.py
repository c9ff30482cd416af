"""The usual names of columns, and how a name that was asked for finds its column."""

import difflib
import fnmatch
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from scantly._support.wording import listing
from scantly.io._source import Source


def plain(name: str) -> str:
    """A column's name without what varies between exports: case, spacing and decoration."""
    name = unicodedata.normalize("NFKC", name).casefold().replace("(s)", "s")
    return re.sub(r"[\s_\-\ufeff\u200b]+", " ", name).strip(" :*'\"") or name


def _names(words: str) -> frozenset[str]:
    return frozenset(map(plain, words.split()))


ID_NAMES = _names("id _id doc_id docid document_id record_id uid uuid identifier")
ID_ENDING = r"(?i:[ _](id|no|nr|ref|#)\.?)$|[a-z]I[Dd]$"
COUNTER_NAMES = _names("# index no no. nr nr. row row_id") | {"unnamed: 0", "index level 0"}
TEXT_NAMES = _names(
    "text texts title subtitle abstract summary description body content document sentence "
    "question answer comment comment_text message review headline plot synopsis overview tweet "
    "full_text titel titre titulo título teksti otsikko texte texto beschreibung "
    "zusammenfassung abstract_note abstractnote body_(html)"
)
ASIDES = _names("note notes remark remarks comments url link file filename path date timestamp")
# The first group that a table has a column of decides.
TAG_NAMES = [
    _names("tags labels subject_uris manual_tags"),
    _names("tag label subjects class target"),
    _names(
        "keywords categories topics genres cats classes targets subject_headings schlagworte "
        "schlagwörter asiasanat mots-clés etiquetas"
    ),
    _names("keyword category topic genre subject y"),
]
USUAL_NAMES = ID_NAMES.union(TEXT_NAMES, *TAG_NAMES)


def _key(name: str) -> str:
    """Label Studio's JSON nests what its other exports have at the top."""
    return plain(name).removeprefix("data.").removeprefix("annotations.")


def match_columns(wanted: Sequence[str], names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The `names` that `wanted` refers to, and the entries of `wanted` that refer to none.

    An entry is a name, in any case; a pattern such as "tag_*"; or several, between commas.
    """
    exact = set(names)
    by_key = {} if exact.issuperset(wanted) else {_key(name): name for name in reversed(names)}

    def matches(entry: str) -> list[str]:
        if entry in exact:
            return [entry]
        if "*" in entry and "," not in entry:
            return [name for name in names if fnmatch.fnmatchcase(name.lower(), entry.lower())]
        return [by_key[_key(entry)]] if _key(entry) in by_key else []

    entries = [p for e in wanted for p in ([e] if matches(e) else map(str.strip, e.split(",")))]
    found = dict.fromkeys(name for entry in entries for name in matches(entry))
    return list(found), [entry for entry in entries if not matches(entry)]


def require_columns(
    source: Source, option: str, names: Sequence[str], like: Mapping[str, Any] | None = None
) -> list[str]:
    """The columns that an option names, or else those that it named in the layout `like`."""
    wanted = like.get(option) if like else getattr(source.options, option)
    found, missing = match_columns([wanted] if isinstance(wanted, str) else wanted or [], names)
    if missing:
        close = difflib.get_close_matches(missing[0], names[:1000], n=1)
        raise source.error(
            f"it has no column {listing(missing, 4)}. Its columns are {listing(names)}; "
            f"name the right ones with `{option}=`"
            + (", or see `header=` if it has none" if like and not close else "")
            + (f". Is it {listing(close)}?" if close else "")
        )
    return found
