"""Class names that are probably not classes: a choice, a guess, a misspelling or "no label"."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from scantly._core.labels import is_placeholder
from scantly._support.wording import listing

# What R, pandas and databases write in place of an empty cell.
_MISSING = re.compile(r"<?n/?a>?|nan|null|\\n", re.IGNORECASE)
_NO_LABEL = re.compile(r"-1|n/?a|nan|null|unknown", re.IGNORECASE)
_OR = re.compile(r"\s(?:or|and/or|vs\.?|oder|ou)\s", re.IGNORECASE)
_JOINTS = re.compile(r"[,;/\\&+\n]|\sand\s", re.IGNORECASE)
_HEDGE = re.compile(r"\b(?:either|maybe|perhaps|possibly|probably|likely)\b|[?*()]|\.0*$")
_GAPS = re.compile(r"(?<=[^\W\d])[\s_-]+(?=\w)")


def _stem(name: str) -> str:
    """A name without its letter case, its spacing and any mark of doubt."""
    return _GAPS.sub("", _HEDGE.sub("", unicodedata.normalize("NFKC", name).casefold()).strip())


def placeholders(counts: Counter[str]) -> list[str]:
    """The names that stand where a label is still to come. `counts` has "" for empty cells."""
    found = list(filter(is_placeholder, counts))
    # Beside grades such as ++, a dash is one too.
    if any(name and not name.strip("+") for name in counts):
        found = [name for name in found if name.strip("-–—")]
    if counts and not counts[""]:
        found += filter(_MISSING.fullmatch, dict(counts.most_common(1)))
    return sorted(found)


def _folded(name: str) -> str:
    # A gap in a column of whole numbers makes some programs write 1 as 1.0.
    name = re.sub(r"(?<=\w)\.$|^(-?\d+)[.,]0$", r"\1", unicodedata.normalize("NFKC", name))
    # In codes such as "A" and "a", the case is all that there is.
    return _GAPS.sub("", name.casefold()) if len(name) > 2 else name


def usual_spellings(counts: Counter[str], listed: Collection[str]) -> dict[str, str]:
    """For names that differ only in how they were typed, the listed or commoner one."""
    usual: dict[str, str] = {}
    names = [*listed, *dict(counts.most_common())]
    pairs = ((name, usual.setdefault(_folded(name), name)) for name in names)
    return {name: other for name, other in pairs if other != name and name not in listed}


def doubts_about_classes(names: Sequence[str]) -> Iterator[str]:
    """A sentence for each kind of doubt. Any such name may be meant, so none is changed."""
    first: dict[str, str] = {}
    stems = {name: _stem(name) or name for name in sorted(names, key=len)}
    twins = [(first[s], name) for name, s in stems.items() if first.setdefault(s, name) != name]

    def is_choice(name: str) -> bool:
        either, both = ([_stem(part) in first for part in p.split(name)] for p in (_OR, _JOINTS))
        return (len(either) > 1 and any(either)) or (len(both) > 1 and all(both))

    marks = placeholders(Counter(["", *names]))
    blanks = [n for n in names if (n in marks or _NO_LABEL.fullmatch(n)) and len(names) > 2]
    choices = [name for name in names if is_choice(name)]
    for found, advice in [
        (blanks, "a class. If it means no label, pass `unlabeled=`"),
        (choices, "one class. Write candidates as a|b, or name their mark with `tag_separator=`"),
    ]:
        if found:
            yield f"{'Each of ' * (len(found) > 1)}{listing(found)} is taken as {advice}."
    if twins:
        pairs = "; ".join(map(listing, twins[:8]))
        yield (
            f"These look alike but are taken as different classes: {pairs}. Spell a class in one "
            "way, and write a doubt as a|b or leave the cell empty."
        )
