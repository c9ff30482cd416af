"""LIBSVM files and the two forms of the Extreme Classification Repository."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import scipy.sparse as sp

from scantly._core import formats
from scantly.io._dataset import Dataset
from scantly.io._decode import Block, blocks, lines_of
from scantly.io._source import Source, open_source

_XC_HEADER = re.compile(r"\s*(\d{1,30})[ \t]+(\d{1,30})(?:[ \t]+(\d{1,30}))?[ \t]*\n")
# A pair holds no mark that separates cells, so a row of a table is not taken for one.
_PAIRS = re.compile(
    r"(?:[^\s:,]+(?:,\s*[^\s:,]+)*+,?)?\s*(?:qid:\d+\s+)?\d+:[-+.\w]+(?:\s+\d+:|\s*$|\s+#)"
)
_WIDEST = 2**31 - 1
# A LIBSVM file with more entries than this is parsed twice rather than held in memory.
_MOST_HELD = 2**24


def _first_rows(start: str) -> list[str]:
    lines = lines_of(start[: start.find("\n", 2**16) + 1 or None])
    return [line for line in lines if line and not line.startswith("#")]


def is_libsvm(source: Source, start: str) -> bool:
    rows = _first_rows(start)
    n_with_pairs = sum(bool(_PAIRS.match(line)) for line in rows)
    return n_with_pairs > 0 and 2 * n_with_pairs >= sum(" " in line.strip() for line in rows)


def is_xc(source: Source, start: str) -> bool:
    rows = _first_rows(start)
    return bool(_XC_HEADER.match(start)) and (len(rows) == 1 or any(map(_PAIRS.match, rows)))


def _parse(
    source: Source, data: Iterable[Block], indices: range, too_large: str, n_tags: int | None = None
) -> Iterator[formats.SvmlightRows]:
    for line, block in data:
        with source.parsing():
            rows = formats.read_svmlight(
                block,
                first_line=line,
                index_base=indices.start,
                index_end=min(indices.stop, _WIDEST),
                too_large=too_large,
                n_tags=n_tags,
            )
        yield rows


def _widened(X: Any, width: int) -> Any:
    X.resize(X.shape[0], width)
    X.eliminate_zeros()
    return X


def read(source: Source) -> Iterator[Dataset]:
    asked, base = source.options.n_features, source.options.index_base
    base = source.like.get("index_base") if base is None else base
    width, most = asked or source.like.get("n_features"), min(source.limits.max_features, _WIDEST)
    too_large = source.above("max_features")
    if asked and asked > most:
        raise source.error(f"`n_features=` is {too_large}")
    if base is None and "n_features" in source.like:
        raise source.error("say where its indices start, with `index_base=` 0 or 1")
    parts: list[formats.SvmlightRows] = []
    if base is None or width is None:
        base, width, parts = _survey(source, base, width)
    source.note(f"Indices start at {base}; see `index_base=`.")
    source.layout["index_base"] = base
    too_large = f"beyond `n_features=` {asked:,}" if asked else too_large
    allowed = range(base, base + (asked or most))
    for rows in parts or _parse(source, blocks(source), allowed, too_large):
        # The survey counts from 0.
        X = rows.features[:, base:] if parts else rows.features
        if X.shape[1] > width:
            source.note(f"Features beyond the {width:,} of the training data are left out.")
        yield source.dataset(_widened(X, width), range(base, base + width), tags=rows.tag_lists)


def _survey(source: Source, base: int | None, width: int | None) -> tuple[int, int, list[Any]]:
    """The index base and the width, which take the whole file to know; and its rows, if few."""
    held: list[Any] = []
    lowest, widest, n_entries, most = 1, 0, 0, source.limits.max_features + 1
    for rows in _parse(source, blocks(source), range(most), source.above("max_features")):
        X = rows.features
        lowest, widest = min(lowest, int(X.indices.min(initial=1))), max(widest, X.shape[1])
        n_entries += X.nnz + 8 * X.shape[0]
        held = [*held, rows] if n_entries <= _MOST_HELD else []
    if not widest and width is None:
        raise source.error("it has no index:value pairs")
    base = lowest if base is None else base
    width = width or max(1, widest - base)
    # Where the file breaks the caller's base or width, the second pass names the line.
    return base, width, [] if lowest < base or widest - base > width else held


class _Declared(NamedTuple):
    """What the repository's header says, and the lines below it."""

    n_rows: int
    width: int
    n_tags: int | None
    data: Iterator[Block]


def read_xc(source: Source) -> Iterator[Dataset]:
    declared = _read_header(source, "max_features")
    width, start = declared.width, 0
    expected = source.options.n_features or source.like.get("n_features", width)
    if expected != width:
        raise source.error(f"it has {width:,} features, but {expected:,} were expected")
    base = source.layout["index_base"] = source.options.index_base or 0
    apart = _read_tag_file(source, declared.n_rows) if declared.n_tags is None else None
    for X, Y in _rows(source, declared, declared.n_tags or 0, base):
        if apart is not None:
            Y, start = apart[start : start + X.shape[0]], start + X.shape[0]
        yield source.dataset(X, range(base, base + width), Y=Y, tag_names=range(Y.shape[1]))


def _read_header(source: Source, width_limit: str) -> _Declared:
    stream = blocks(source)
    line, block = next(stream, (1, ""))
    if not (header := _XC_HEADER.match(block)):
        raise source.error("expected the counts of rows, features and tags", 1)
    n_rows, width, n_tags = map(int, header.groups("0"))
    source.check("max_rows", n_rows, f"it claims {n_rows:,} rows,")
    for count, limit in ((width, width_limit), (n_tags, "max_tags")):
        if count > min(getattr(source.limits, limit), _WIDEST - 1):
            raise source.error(f"it claims {count:,} columns, {source.above(limit)}", 1)
    rest = (line + header[0].count("\n"), block[header.end() :])
    return _Declared(n_rows, width, n_tags if header[3] else None, chain([rest], stream))


def _rows(source: Source, declared: _Declared, n_tags: int, base: int) -> Iterator[tuple[Any, Any]]:
    """The matrix of pairs and the matrix of tags of each block, checked against the header."""
    n_rows, width, _, data = declared
    too_large, left = f"beyond the {width:,} columns that the header declares", n_rows
    for rows in _parse(source, data, range(base, base + width), too_large, n_tags):
        X, Y = rows.features, rows.tags
        if X[left:].nnz or Y[left:].nnz:
            raise source.error(f"it has more rows than the {n_rows:,} that its header declares")
        yield _widened(X[:left], width), Y[:left]
        left -= min(left, X.shape[0])
    if left:
        raise source.error(f"it has {n_rows - left:,} rows, but its header declares {n_rows:,}")


def _read_tag_file(source: Source, n_rows: int) -> Any:
    path = source.options.tag_file or _partner(source.path)
    if path is None:
        source.note("No file of tags lies beside it; see `tag_file=`.")
        return None
    source.note(f"Tags: from {Path(path).name}.")
    with open_source(path, source.options) as tags:
        declared = _read_header(tags, "max_tags")
        if declared.n_rows != n_rows:
            cause = f"it declares {declared.n_rows:,} rows, but {source.name} has {n_rows:,}"
            raise tags.error(cause)
        parts = _rows(tags, declared, declared.width, 0)
        return sp.vstack([(pairs > 0) + (listed > 0) for pairs, listed in parts], format="csr")


def _partner(path: Path) -> Path | None:
    """trn_X_Y.txt for trn_X_Xf.txt, trn_lbl_mat.txt for trn_ft_mat.txt, a_Y.txt for a_X.txt."""
    for features, tags in (("Xf", "Y"), ("ft", "lbl"), ("X", "Y"), ("x", "y")):
        other = path.with_name(re.sub(rf"(?<![A-Za-z]){features}(?![A-Za-z])", tags, path.name))
        if other != path and other.is_file():
            return other
    return None
