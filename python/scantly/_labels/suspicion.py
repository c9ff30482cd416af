"""Signs that tags were misread, whatever file or list they came from."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from scantly._core import formats
from scantly._support.wording import listing

# With fewer rows, chance alone gives all of them one tag, or each its own.
_ENOUGH_ROWS = 10
_PRINTED_LIST = re.compile(
    r"""[\[({]\s*(['"]|np\.).*[\])}]|\[\]|array\(.*|\w+\([\[{].*|\([^(),]*,[^()]*\)""", re.DOTALL
)
_QUOTED = re.compile(r"""[\[({]?(['"]).*\1[\])}]?""", re.DOTALL)
# What stands between the tags of a list, and seldom within a name.
_GLUE = re.compile(r"\s*([,;|#/\\+&~^*·•\n\t]+|::+)\s*")


class MisreadWarning(UserWarning):
    """The labels given to a model do not look like what their owner meant."""


def warn_of_lists(entries: Iterable[object]) -> bool:
    """Warn, and say so, if strings that each stand for a row's labels look like several."""
    strings = sorted({entry for entry in entries if isinstance(entry, str) and entry.strip()})
    suspects = list(filter(_is_list, strings)) or _joined(strings) or _made_of(strings, " ")
    # The pieces of lists recur, even if none stands alone.
    listed = [text for text in strings if "," in text]
    if not suspects and len(set(chain(*map(_GLUE.split, listed)))) - 1 <= len(listed):
        suspects = listed
    if suspects:
        warnings.warn(
            f"A string in y is one label, but some look like lists: {listing(suspects, 3)}. Split "
            "or parse them first, or read the file with scantly.io.read. To keep such a name "
            "whole, put it in a list.",
            MisreadWarning,
            stacklevel=2,
        )
    return bool(suspects)


def suspicion(counts: Mapping[Any, int], n_rows: int) -> str | None:
    """A sentence that shows suspect tags, given how many rows have each; or None if all is well.

    The caller adds the remedy. With `n_rows` 0, only the tags' spelling is judged.
    """
    names = [tag for tag in counts if isinstance(tag, str)]
    if lists := list(filter(_PRINTED_LIST.fullmatch, names)):
        return f"Some tags look like whole lists: {listing(lists, 3)}."
    # A list that was cut at the wrong mark leaves both of its ends. A smiley has only one.
    opened = [name for name in names if _open_brackets(name) > 0]
    closed = [name for name in names if _open_brackets(name) < 0]
    if opened and closed:
        shown = listing([opened[0], closed[0], *opened[1:], *closed[1:]], 4)
        return f"Some tags hold pieces of brackets, as if a list was cut wrongly: {shown}."
    if 10 * len(quoted := list(filter(_QUOTED.fullmatch, names))) > len(names):
        return f"Some tags are in quotes, as if a list was cut wrongly: {listing(quoted, 3)}."
    if joined := _joined(names):
        return f"Some tags look like lists of other tags: {listing(joined, 3)}."
    if n_rows < _ENOUGH_ROWS:
        return None
    if universal := [str(tag) for tag, count in counts.items() if count == n_rows]:
        return f"Every row has {listing(universal, 3)}, which leaves nothing to learn about it."
    once = [str(tag) for tag, count in counts.items() if count == 1]
    if len(once) >= max(_ENOUGH_ROWS, 0.9 * len(counts), 0.7 * sum(counts.values())):
        return f"{len(once):,} of the {len(counts):,} tags occur only once: {listing(once, 3)}."
    return None


def _is_list(text: str) -> bool:
    found = formats.read_list(text.encode(errors="replace").decode().strip())
    return bool((found and found.is_sure) or _PRINTED_LIST.fullmatch(text) or {*";|"} & {*text})


def _joined(names: list[str]) -> list[str]:
    marks = Counter(found[1] for found in map(_GLUE.search, names) if found)
    return [name for mark, _ in marks.most_common(3) for name in _made_of(names, mark)]


def _made_of(names: list[str], mark: str) -> list[str]:
    """The names that are others joined by `mark`, unless it is mostly a part of names."""
    whole, holders = set(names), [name for name in names if mark in name]
    made = [name for name in holders if whole.issuperset(map(str.strip, name.split(mark)))]
    return made if 2 * len(made) >= len(holders) and 50 * len(made) >= len(names) else []


def _open_brackets(name: str) -> int:
    return sum(map(name.count, "[({")) - sum(map(name.count, "])}"))
