"""LIBSVM files and the two forms of the Extreme Classification Repository."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from scantly._core import formats
from scantly._support.wording import excerpt
from scantly.io._dataset import Dataset, tag_lists
from scantly.io._decode import Block, blocks
from scantly.io._limits import above
from scantly.io._options import Options
from scantly.io._source import Source, open_source

XC_HEADER = re.compile(r"\s*(\d{1,30})[ \t]+(\d{1,30})(?:[ \t]+(\d{1,30}))?[ \t]*\n")
_WIDEST = 2**31 - 1
# A LIBSVM file with more entries than this is parsed twice rather than held in memory.
_MOST_HELD = 2**24


def read_libsvm(source: Source, options: Options) -> Iterator[Dataset]:
    base = options.like.get("index_base") if options.index_base is None else options.index_base
    width = options.n_features or options.like.get("n_features")
    if options.n_features and options.n_features > min(source.limits.max_features, _WIDEST):
        raise source.error(f"`n_features=` is {above(source.limits, 'max_features')}")
    if base is None and "n_features" in options.like:
        raise source.error("say where its indices start, with `index_base=` 0 or 1")

    def parse(base: int) -> Iterator[tuple[Any, list[list[str]]]]:
        end = (options.n_features or source.limits.max_features) + base
        too_large = above(source.limits, "max_features")
        if options.n_features:
            too_large = f"beyond `n_features=` {options.n_features:,}"
        for line, block in blocks(source, options.encoding):
            with source.parsing():
                X, Y, names = formats.read_svmlight(
                    block, line, base, min(end, _WIDEST), too_large, False
                )
            yield X, _sorted_tags(Y, names)

    parts = None
    if base is None or width is None:
        base, width, parts = _survey(source, options, base, width)
    source.note(f"Indices start at {base}; see `index_base=`.")
    layout = {"format": "libsvm", "index_base": base, "n_features": width}
    for X, tags in parts or parse(base):
        if X.shape[1] > width:
            source.note(f"Features beyond the {width:,} of the training data are left out.")
        X.resize(X.shape[0], width)
        X.eliminate_zeros()
        names = range(base, base + width)
        yield Dataset(X, feature_names=names, tags=tags, notes=source.notes, layout=layout)


def _sorted_tags(Y: Any, names: list[str]) -> list[list[str]]:
    """The parser numbers tags by first use in a block, an order that must not show."""
    order = sorted(range(len(names)), key=lambda code: (len(names[code]), names[code]))
    return tag_lists(Y[:, order].sorted_indices(), [names[code] for code in order])


def _survey(
    source: Source, options: Options, base: int | None, width: int | None
) -> tuple[int, int, list[tuple[Any, list[list[str]]]] | None]:
    """The index base and the width, which take the whole file to know; and its rows, if few."""
    end = min(source.limits.max_features + 1, _WIDEST)
    too_large = above(source.limits, "max_features")
    held: list[tuple[Any, list[list[str]]]] = []
    lowest, widest, n_entries = 1, 0, 0
    for line, block in blocks(source, options.encoding):
        with source.parsing():
            X, Y, names = formats.read_svmlight(block, line, 0, end, too_large, False)
        lowest, widest = min(lowest, int(X.indices.min(initial=1))), max(widest, X.shape[1])
        n_entries += X.nnz + 8 * X.shape[0]
        held = [*held, (X, _sorted_tags(Y, names))] if n_entries <= _MOST_HELD else []
    if not widest and width is None:
        raise source.error("it has no index:value pairs")
    base = lowest if base is None else base
    width = width or max(1, widest - base)
    # Where the file breaks the caller's base or width, the second pass names the line.
    if not held or lowest < base or widest - base > width:
        return base, width, None
    return base, width, [(X[:, base:], tags) for X, tags in held]


def read_xc(source: Source, options: Options) -> Iterator[Dataset]:
    n_rows, width, n_tags, data = _read_header(source, options, "max_features")
    expected = options.n_features or options.like.get("n_features", width)
    if expected != width:
        raise source.error(f"it has {width:,} features, but {expected:,} were expected")
    base = options.index_base or 0
    whole_tags = None
    if n_tags is None:
        whole_tags = _read_tag_file(source, options, n_rows)
        n_tags = whole_tags.shape[1] if whole_tags is not None else 0
    layout = {"format": "xc", "index_base": base, "n_features": width}
    start = 0
    for X, Y in _rows(source, data, n_rows, (width, n_tags), base):
        if whole_tags is not None:
            Y, start = whole_tags[start : start + X.shape[0]], start + X.shape[0]
        yield Dataset(
            X,
            feature_names=range(base, base + width),
            Y=Y,
            tag_names=range(n_tags),
            notes=source.notes,
            layout=layout,
        )


def _read_header(
    source: Source, options: Options, width_limit: str
) -> tuple[int, int, int | None, Iterator[Block]]:
    stream = blocks(source, options.encoding)
    line, block = next(stream, (1, ""))
    if not (header := XC_HEADER.match(block)):
        raise source.error("expected the counts of rows, features and tags", 1)
    n_rows, width, n_tags = int(header[1]), int(header[2]), header[3] and int(header[3])
    source.check_rows(n_rows, "claims")
    for count, limit in ((width, width_limit), (n_tags or 0, "max_tags")):
        if count > min(getattr(source.limits, limit), _WIDEST - 1):
            raise source.error(f"it claims {count:,} columns, {above(source.limits, limit)}", 1)
    rest = (line + header[0].count("\n"), block[header.end() :])
    return n_rows, width, None if header[3] is None else int(n_tags), chain([rest], stream)


def _rows(
    source: Source, data: Iterator[Block], n_rows: int, widths: tuple[int, int], base: int
) -> Iterator[tuple[Any, Any]]:
    """The matrix of pairs and the matrix of tags of each block, checked against the header."""
    width, n_tags = widths
    too_large, seen = f"beyond the {width:,} columns that the header declares", 0
    for line, block in data:
        with source.parsing():
            X, Y, names = formats.read_svmlight(block, line, base, width + base, too_large, True)
        for code, name in enumerate(names):
            if not (name.isdecimal() and len(name) < 19 and int(name) < n_tags):
                cause = f"the tag {excerpt(name)} is not among the {n_tags:,} of the header"
                raise source.error(cause, line + int(Y[:, code].nonzero()[0][0]))
        left = n_rows - seen
        if X[left:].nnz or Y[left:].nnz:
            raise source.error(f"it has more rows than the {n_rows:,} that its header declares")
        columns = np.array(list(map(int, names)), dtype=np.int32)[Y.indices]
        Y = sp.csr_matrix((Y.data, columns, Y.indptr), shape=(Y.shape[0], n_tags))
        Y.sum_duplicates()
        X.resize(X.shape[0], width)
        X.eliminate_zeros()
        seen += min(left, X.shape[0])
        yield X[:left], Y[:left].sign()
    if seen < n_rows:
        raise source.error(f"it has {seen:,} rows, but its header declares {n_rows:,}")


def _read_tag_file(source: Source, options: Options, n_rows: int) -> Any:
    path = options.tag_file or _partner(source)
    if path is None:
        source.note("No file of tags lies beside it; see `tag_file=`.")
        return None
    source.note(f"Tags: from {Path(path).name}.")
    with open_source(path, source.limits, source.notes) as tags:
        n_tag_rows, n_tags, _, data = _read_header(tags, options, "max_tags")
        if n_tag_rows != n_rows:
            raise tags.error(f"it declares {n_tag_rows:,} rows, but {source.name} has {n_rows:,}")
        parts = _rows(tags, data, n_rows, (n_tags, n_tags), 0)
        return sp.vstack([(pairs > 0) + (listed > 0) for pairs, listed in parts], format="csr")


def _partner(source: Source) -> Path | None:
    """trn_X_Y.txt for trn_X_Xf.txt, trn_lbl_mat.txt for trn_ft_mat.txt, a_Y.txt for a_X.txt."""
    name = source.path.name
    for features, tags in (("Xf", "Y"), ("ft", "lbl"), ("X", "Y"), ("x", "y")):
        other = re.sub(rf"(?<![A-Za-z]){features}(?![A-Za-z])", tags, name)
        if other != name and (source.path.parent / other).is_file():
            return source.path.parent / other
    return None
