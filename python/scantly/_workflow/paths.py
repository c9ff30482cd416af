"""Labels such as "Food > Bakery" in one column, which need no option to be taken as a tree."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from scantly._evidence.tree import Spelling, Tree, levels_of, lineage

USUAL_SEPARATOR = " > "
# "Age > 50" is no path.
_ARROW = re.compile(r"(?<=[^\s<>=-])\s*(?:->|>>|[>›»→]|::)\s*(?=[^\s\d>=$€£])")
# These part paths in some programs, but are common within names too.
_DOUBTFUL = re.compile(r"(?<=\w)(?:\s*:\s*|\s*/\s*|\s*\\\s*)(?=[^\W\d])")
_MOSTLY = 0.6


def separator_of(labels: Iterable[str], exclusive: bool) -> str | None:
    """The commonest spelling of the mark between a path's names, if some paths share a parent."""
    names = set(labels)
    for pattern in (_ARROW, _DOUBTFUL) if exclusive else (_ARROW,):
        marks = Counter(found[0] for name in sorted(names) if (found := pattern.search(name)))
        for separator, _ in marks.most_common(1):
            paths = [levels_of(name, separator) for name in names]
            is_usual = sum(len(path) > 1 for path in paths) >= _MOSTLY * len(paths)
            tops = Counter(top for top, *_ in {tuple(path) for path in paths})
            if max(tops.values()) > 1 and (pattern is _ARROW or is_usual):
                return separator
    return None


def as_paths(labels: Iterable[str], listed: Collection[str]) -> dict[str, str]:
    """The labels that are spaced unlike other paths, or are bare names of the vocabulary's."""
    labels = list(labels)
    if not (separator := separator_of([*labels, *listed], exclusive=False)):
        return {}
    spelling = Spelling(Tree.of(listed, separator, False).nodes, separator)
    meant = {name: spelling.only(name) or lineage(name, separator)[-1] for name in labels}
    return {name: path for name, path in meant.items() if path != name}
