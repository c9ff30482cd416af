"""The public readers."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain
from numbers import Integral
from typing import IO, Any

from scantly._labels.suspicion import suspicion
from scantly._support.memory import require_memory
from scantly.io._dataset import Dataset, in_batches, join, joined_cells
from scantly.io._formats import BY_ENDING, FORMATS, detect_format
from scantly.io._limits import Limits
from scantly.io._options import Options
from scantly.io._source import open_source
from scantly.io._tags import notes_on_twins

# Reading stops while this much memory is left, which is room for one more piece.
_HEADROOM = 2**28


def read(
    path: str | os.PathLike[str] | IO[bytes],
    *,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    quotes: bool | None = None,
    header: bool | int | None = None,
    sheet: str | None = None,
    text_columns: str | Sequence[str] | None = None,
    number_columns: str | Sequence[str] | None = None,
    tag_columns: str | Sequence[str] | None = None,
    id_column: str | None = None,
    tag_separator: str | None = None,
    decimal: str | None = None,
    tag_file: str | os.PathLike[str] | None = None,
    index_base: int | None = None,
    n_features: int | None = None,
    like: Dataset | Mapping[str, Any] | None = None,
    limits: Limits | None = None,
    hint_columns: str | Sequence[str] | None = None,
    rule_columns: str | Sequence[str] | None = None,
) -> Dataset:
    """Read features and tags from a file.

    Whatever is left as None is found from the file, and `Dataset.notes` says what was chosen.

    Parameters
    ----------
    path : str, path or binary stream
        The file. Text formats may be compressed with gzip, bzip2, xz or zip.
    format : {"arff", "libsvm", "xc", "fasttext", "lines", "csv", "json", "xlsx", "parquet"}
        "xc" is the Extreme Classification Repository's format, and "lines" is plain text with one
        row a line. "csv" covers every separator and Annif's corpora; "json" covers JSON Lines.
    encoding : str, optional
        By default it is detected. Anything other than UTF-8, UTF-16 or UTF-32 is then a guess.
    separator : str, optional
        The character between the columns of delimited text.
    quotes : bool, optional
        False if quotation marks in delimited text are ordinary characters.
    header : bool or int, optional
        The line that holds the columns' names, counted from 1, or whether there is one. Without
        a header, the columns are called "1", "2" and so on.
    sheet : str, optional
        The name of a workbook's sheet.
    text_columns, number_columns : str or list of str, optional
        The columns that hold features. If either is given, no others are used. Names match in
        any letter case, and may hold the wildcard ``*``.
    tag_columns : str or list of str, optional
        The column that lists each row's tags, or several such, or one 0/1 column for each tag.
        An empty list means that the file has no tags.
    id_column : str, optional
        The column that becomes `Dataset.ids`.
    tag_separator : str, optional
        What stands between the tags in a cell. " " means any white space, and "" that a cell is
        one tag. Cells written as JSON or Python lists need none.
    decimal : {".", ","}, optional
        The decimal mark of numbers that are written as text.
    tag_file : str or path, optional
        Mulan's XML file, or the tag matrix of the Extreme Classification Repository's two-file
        form, if it does not lie beside `path` under the usual name.
    index_base : {0, 1}, optional
        The index of a LIBSVM file's first feature. By default, 0 if the file uses it, or else 1.
    n_features : int, optional
        The width of a LIBSVM file. By default, what its largest index needs.
    like : Dataset or dict, optional
        The training data, or its `layout`. The result then has the same features in the same
        order: columns are matched by name, and the header, the separators and the index base are
        not guessed again.
    limits : Limits, optional
        How large a file may be, or claim to be.
    hint_columns, rule_columns : str or list of str, optional
        The columns whose text `Dataset.aside` keeps. A hint column is neither tags nor a feature.

    Returns
    -------
    Dataset
        With `X`, `tags`, `rejected`, `Y`, `tag_names`, `feature_names`, `ids` and `notes`. If the
        file has no tags, each row's list is empty.

    Raises
    ------
    ReadError
        A `ValueError`, if the file is damaged, ambiguous or above a limit. The message names the
        file, the line and the option that settles the matter.
    OSError
        If the file cannot be opened.

    See Also
    --------
    read_batches : The same, for files that do not fit in memory.

    Examples
    --------
    >>> from io import BytesIO
    >>> from scantly import io
    >>> data = io.read(BytesIO(b"Title;Tags\\nRye bread;baking, rye\\nIced tea;drinks\\n"))
    >>> data.X, data.tags
    (['Rye bread', 'Iced tea'], [['baking', 'rye'], ['drinks']])
    """
    return _whole(path, _options({name: v for name, v in locals().items() if name != "path"}))


def read_sheet(path: Any, **options: Any) -> Dataset:
    """As `read`, but the result has the table's `cells`, and its layout says how to write more."""
    return _whole(path, _options(options | {"keep_cells": True}))


def _whole(path: Any, options: Options) -> Dataset:
    parts: list[Dataset] = []
    with closing(_parts(path, options)) as stream:
        for part in stream:
            if parts:
                require_memory(_HEADROOM, "Reading on", "Read the file with io.read_batches.")
            parts.append(part)
    data = join(parts)
    data.cells = joined_cells([(part.cells, len(part)) for part in parts])
    if data._lists is not None:
        data.notes += notes_on_twins(data.tag_names)
    return data


def read_batches(
    path: str | os.PathLike[str] | IO[bytes], batch_size: int = 10_000, **options: Any
) -> Iterator[Dataset]:
    """Read a file a few rows at a time, in memory that does not grow with its length.

    Parameters
    ----------
    path : str, path or binary stream
        The file.
    batch_size : int, default=10_000
        The rows in each batch. The last may have fewer.
    **options
        Any argument of `read`.

    Yields
    ------
    Dataset
        The rows in order, with the same features in every batch. Unless the file declares its
        tags, a batch's `Y` and `tag_names` cover only its own, so pass on `tags`.

    Examples
    --------
    >>> from io import BytesIO
    >>> from scantly import io
    >>> file = BytesIO(b"1 1:0.5\\n2 2:1\\n1,2 3:2\\n")
    >>> [batch.X.shape for batch in io.read_batches(file, 2)]
    [(2, 3), (1, 3)]
    """
    if isinstance(batch_size, bool) or not isinstance(batch_size, Integral) or batch_size < 1:
        raise ValueError(f"`batch_size=` must be a positive integer, not {batch_size!r}.")
    return in_batches(_parts(path, _options(options)), int(batch_size))


def _options(arguments: dict[str, Any]) -> Options:
    given = {name: value for name, value in arguments.items() if value is not None}
    if isinstance(like := given.get("like", {}), Dataset):
        given["like"] = like.layout
    elif not isinstance(like, Mapping):
        raise TypeError(f"like must be a Dataset or its layout, not {like!r}.")
    if "format" in given:
        name = str(given["format"]).lower()
        given["format"] = BY_ENDING.get(f".{name}", name)
        if given["format"] not in FORMATS:
            raise ValueError(f"`format=` must be one of {', '.join(FORMATS)}, not {name!r}.")
        if name == "tsv":
            given.setdefault("separator", "\t")
    return Options(**given)


def _parts(path: Any, options: Options) -> Any:
    """The file's rows, in pieces of the size that suits its reader."""
    with open_source(path, options) as source:
        name = source.layout["format"] = options.format or detect_format(source)
        source.notes.insert(0, f"Format: {FORMATS[name].title}.")
        n_rows = 0
        counts: Counter[object] = Counter()
        for part in filter(len, FORMATS[name].read(source)):
            n_rows += len(part)
            source.check("max_rows", n_rows, f"it has at least {n_rows:,} rows,")
            if hasattr(part.X, "shape"):
                width = source.layout["n_features"] = part.X.shape[1]
                if width != (expected := source.like.get("n_features", width)):
                    cause = f"it has {width:,} features, but the training data had {expected:,}"
                    raise source.error(cause)
            # Where a file declares its tags, they cannot have been misread.
            if part._lists is not None or source.layout.get("tag_flags"):
                counts.update(chain.from_iterable(part.tags))
            yield part
        if not n_rows:
            raise source.error("it has no rows of data")
        # A file for a trained model may well be small, or be about one tag.
        if doubt := suspicion(counts, 0 if source.like else n_rows):
            is_table = "tag_columns" in source.layout
            remedy = "`tag_columns=` and `tag_separator=`" if is_table else "`format=`"
            source.warn(f"{doubt} If that is a misreading, see {remedy}.")
