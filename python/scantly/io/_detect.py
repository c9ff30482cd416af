"""Tells a file's format from its content, and from its name where the content leaves doubt."""

import re
import zipfile

from scantly.io._decode import first_block, lines_of
from scantly.io._delimited import NO_SEPARATOR, find_separator
from scantly.io._lines import FASTTEXT_TAG
from scantly.io._options import Options
from scantly.io._source import DAMAGE, Source
from scantly.io._svmlight import XC_HEADER

_BY_ENDING = {
    ".arff": "arff",
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "json",
    ".libsvm": "libsvm",
    ".ndjson": "json",
    ".svm": "libsvm",
    ".svmlight": "libsvm",
    ".tab": "csv",
    ".tsv": "csv",
}
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook. Save it as .xlsx or CSV",
    b"%PDF": "a PDF document, not a table. Export the data as CSV",
    b"\x89SCANTLY": "a model, where data was expected",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it first",
}
_TAGS_THEN_COMMA = re.compile(r"(?:__label__[^\s,]++ ?)++,(?!\s|__label__)")
_ARFF = re.compile(r"(?:\s|%[^\n]*)*+@(?:relation|attribute)\s", re.IGNORECASE)
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"[^\n]*?"\s*:|\s*\[\s*"[^\n]*?"\s*[,\]]')
_PAIRS = re.compile(
    r"(?:[^\s:,]+(?:,\s*[^\s:,]+)*+,?)?\s*(?:qid:\d+\s+)?\d+:\S+(?:\s+\d+:|\s*$|\s+#)"
)


def detect_format(source: Source, options: Options) -> str:
    for magic, what in _UNREADABLE.items():
        if source.magic.startswith(magic):
            raise source.error(f"it is {what}")
    if source.magic.startswith(b"PAR1"):
        return "parquet"
    if source.compression == "zip" and _is_workbook(source):
        return "xlsx"
    start = first_block(source, options.encoding)
    if not start.strip():
        raise source.error("it is empty")
    if _ARFF.match(start):
        return "arff"
    if _JSON.match(start, 0, 2**16):
        return "json"
    lines = [line for line in lines_of(start[: start.find("\n", 2**16) + 1 or None]) if line]
    by_ending = _BY_ENDING.get(source.bare_name.suffix.lower())
    if by_ending and (not FASTTEXT_TAG.match(start) or _TAGS_THEN_COMMA.match(start)):
        return by_ending
    if FASTTEXT_TAG.search(start):
        return "fasttext"
    rows = [line for line in lines if not line.startswith("#")]
    n_with_pairs = sum(bool(_PAIRS.match(line)) for line in rows)
    if XC_HEADER.match(start) and (n_with_pairs or len(rows) == 1):
        return "xc"
    if n_with_pairs and 2 * n_with_pairs >= sum(" " in line.strip() for line in rows):
        return "libsvm"
    return "csv" if _is_table(start, rows, options) else "lines"


def _is_workbook(source: Source) -> bool:
    try:
        with zipfile.ZipFile(source.path) as archive:
            members = archive.namelist()
    except (*DAMAGE, NotImplementedError, ValueError):
        raise source.error("the workbook or zip archive is damaged or cut off") from None
    if "content.xml" in members:
        raise source.error("it is an OpenDocument file. Save it as .xlsx or CSV")
    return "[Content_Types].xml" in members


def _is_table(start: str, rows: list[str], options: Options) -> bool:
    asked = (options.separator, options.header, options.text_columns, options.tag_columns)
    if any(option is not None for option in asked) or options.like.get("number_columns"):
        return True
    separator, is_certain = find_separator(start, options)
    mostly_digits = sum(map(str.isdigit, "".join(rows))) > sum(map(len, rows)) / 3
    return is_certain or (separator != NO_SEPARATOR and mostly_digits)
