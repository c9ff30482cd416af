"""CSV and its kin, in the dialect that CleverCSV finds."""

import csv
import re
from collections.abc import Iterable, Iterator
from io import StringIO
from itertools import chain
from typing import Any

from scantly._core import formats
from scantly.io._dataset import Dataset
from scantly.io._decode import blocks
from scantly.io._grid import EMPTY_TEXT, read_grid, top_of
from scantly.io._header import Row, named_header
from scantly.io._lines import in_cells
from scantly.io._source import Source

# The separator of a table with one column: text never holds it.
NO_SEPARATOR = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
# Less than the csv module's least limit on a cell.
_SAMPLE = 2**16


def is_table(source: Source, start: str) -> bool:
    """Prose has commas too, so a table needs a header, tabs, numbers or quoted cells."""
    options, like = source.options, source.like
    asked = (options.separator, options.header, options.text_columns, options.tag_columns)
    if any(option is not None for option in asked) or like.get("number_columns"):
        return True
    marks = _separators(source, start := start[:_SAMPLE])
    if marks == [mark := like.get("separator")]:
        # A line of prose to predict may happen to hold a comma, or another mark before a space.
        may_be_prose = like.get("header", True) or mark == "," or f"{mark} " in start
        if not (like.get("skip_tags") and may_be_prose):
            return True
    is_likely = 3 * sum(map(str.isdigit, start)) > len(start.replace("\n", "")) or in_cells(start)
    # A sheet that is piped in to be filled has no ending to tell by, but its rows are even.
    widths = ({len(row) for _, row in _top(start, mark)[:30]} for mark in marks if options.chooser)
    is_likely |= any(len(each) == 1 for each in widths)
    is_named = any(_n_names(source, start, mark) for mark in marks or NO_SEPARATOR)
    return is_named or marks == ["\t"] or bool(marks and is_likely)


def read(source: Source) -> Iterator[Dataset]:
    import clevercsv

    texts = (block for _, block in blocks(source))
    start, separator, quotes = next(texts, ""), source.options.separator, source.options.quotes
    if hint := _EXCEL_HINT.match(start):
        separator, start = separator or hint[1], start[hint.end() - 1 :]
    sample = start[:_SAMPLE].rpartition("\n")[0] + "\n"
    if len(start) > _SAMPLE and sample.count('"') % 2:
        # The sample may end within a quoted cell.
        sample = sample.rpartition('"')[0] + "\n"
    marks = [separator] if separator else _separators(source, sample)
    found = clevercsv.Sniffer().detect(sample, marks, method="consistency")
    separator = (found and found.delimiter) or [*marks, NO_SEPARATOR][0]
    if separator != NO_SEPARATOR:
        source.note(f"Columns are split at {separator!r}; see `separator=`.")
    if quotes is None and source.like.get("separator") == separator:
        quotes = source.like.get("quotes")
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    is_bare = found and not found.quotechar and separator in ("\t", NO_SEPARATOR)
    if quotes is False or (quotes is None and is_bare and '"' in sample):
        dialect["quoting"] = csv.QUOTE_NONE
    elif found and found.escapechar == "\\" and '\\"' in sample:
        dialect["escapechar"] = "\\"
    source.layout["separator"], source.origin["dialect"] = separator, dialect
    return read_grid(source, _rows(source, chain([start], texts), separator), separator)


def _top(sample: str, separator: str) -> list[Row]:
    lines = StringIO(sample + "\n", newline="\n")
    return top_of(enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True)))


def _n_names(source: Source, sample: str, separator: str) -> int:
    """A header that is one cell says nothing in favour of a separator that it lacks."""
    position, count = named_header(source, top := _top(sample, separator))
    return count if count and (separator == NO_SEPARATOR or top[position][1][1:]) else 0


def _separators(source: Source, sample: str) -> list[str]:
    """Those to choose from. CleverCSV alone would split at the commas of prose or of tags."""
    usual, width = source.like.get("separator", ""), len(source.like.get("columns", ()))
    marks = [mark for mark in dict.fromkeys(usual + "\t;,|") if mark in sample]
    counts = {mark: _n_names(source, sample, mark) for mark in [*marks, NO_SEPARATOR]}
    if most := max(counts.values()):
        return [mark for mark in marks if counts[mark] == most]
    widths = {mark: [len(cells) for _, cells in _top(sample, mark)] for mark in marks}
    common = [mark for mark in marks if 2 * widths[mark].count(1) <= len(widths[mark])]
    as_before = usual in common and max(widths[usual], default=0) <= width
    # Tabs are often written without quoting, so that a quote may seem to hide them.
    is_tabbed = "\t" in common or len(re.findall("\t.*", sample)) > 0.75 * sample.count("\n")
    return [usual] if as_before else ["\t"] if is_tabbed else common


def _rows(source: Source, texts: Iterable[str], separator: str) -> Iterator[Row]:
    # Beside tabs, or alone, a quote that is left open is an ordinary character.
    forgives = separator in ("\t", NO_SEPARATOR) and not source.options.quotes
    splitter = formats.RowSplitter(source.origin["dialect"], forgives, source.limit("max_line"))
    for line, cells in source.fed(splitter, texts):
        if (doubtful := splitter.doubtful) and doubtful[0] == line:
            source.warn(
                f"A stray quote may have joined several rows: lines {line} to {doubtful[1]} are "
                "read as one. Correct it, or turn off `quotes=`."
            )
        yield line, EMPTY_TEXT if cells is None else cells
