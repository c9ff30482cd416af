"""The table of formats, and how a file's format is told from its content and its name."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from scantly.io import _arff, _delimited, _json, _lines, _parquet, _svmlight, _xlsx
from scantly.io._dataset import Dataset
from scantly.io._decode import blocks
from scantly.io._exports import bibliography
from scantly.io._source import Source

Test = Callable[[Source, str], Any]
"""Judges a file, given the start of its text. That is empty on a first round, for binary files."""


class Format(NamedTuple):
    """`is_sure` outranks a file's ending, and the ending outranks `is_likely`."""

    title: str
    read: Callable[[Source], Iterator[Dataset]]
    endings: tuple[str, ...] = ()
    is_sure: Test | None = None
    is_likely: Test | None = None


# Where the tests of several pass, the first wins.
FORMATS = {
    "parquet": Format("Parquet", _parquet.read, is_sure=_parquet.recognise),
    "xlsx": Format("Excel workbook", _xlsx.read, is_sure=_xlsx.recognise),
    "arff": Format("ARFF", _arff.read, (".arff",), _arff.recognise),
    "json": Format("JSON", _json.read, (".json", ".jsonl", ".ndjson"), _json.recognise),
    "fasttext": Format("fastText", _lines.read_fasttext, (), _lines.opens_tagged, _lines.has_tags),
    "xc": Format("Extreme Classification Repository", _svmlight.read_xc, is_likely=_svmlight.is_xc),
    "libsvm": Format(
        "LIBSVM", _svmlight.read, (".libsvm", ".svm", ".svmlight"), is_likely=_svmlight.is_libsvm
    ),
    "csv": Format(
        "delimited text", _delimited.read, (".csv", ".tab", ".tsv"), is_likely=_delimited.is_table
    ),
    "lines": Format("plain text, one row a line", _lines.read),
}
BY_ENDING = {ending: name for name, format in FORMATS.items() for ending in format.endings}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook. Save it as .xlsx or CSV",
    b"%PDF": "a PDF document, not a table. Export the data as CSV",
    b"\x89SCANTLY": "a model, where data was expected",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it first",
}


def detect_format(source: Source) -> str:
    def passing(test: str, start: str) -> str | None:
        tests = {name: getattr(format, test) for name, format in FORMATS.items()}
        return next((name for name in tests if tests[name] and tests[name](source, start)), None)

    for magic, what in _UNREADABLE.items():
        if source.magic.startswith(magic):
            raise source.error(f"it is {what}")
    if binary := passing("is_sure", ""):
        return binary
    _, start = next(blocks(source), (1, ""))
    if not start.strip():
        raise source.error("it is empty")
    if kind := bibliography(start):
        raise source.error(f"it is {kind}, not a table. Export the data as CSV")
    by_ending = BY_ENDING.get(source.bare_name.suffix.lower())
    return passing("is_sure", start) or by_ending or passing("is_likely", start) or "lines"
