"""What the caller asked of a reader."""

import codecs
import fnmatch
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from scantly.io._limits import Limits

FORMATS = ("arff", "libsvm", "xc", "fasttext", "lines", "csv", "json", "xlsx", "parquet")
_OTHER_NAMES = {
    "annif": "csv",
    "jsonl": "json",
    "meka": "arff",
    "mulan": "arff",
    "svmlight": "libsvm",
    "tsv": "csv",
}


@dataclass(kw_only=True)
class Options:
    """The arguments of `read`, checked. None means that the reader decides."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quotes: bool | None = None
    header: bool | int | None = None
    sheet: str | None = None
    text_columns: Sequence[str] | None = None
    number_columns: Sequence[str] | None = None
    tag_columns: Sequence[str] | None = None
    id_column: str | None = None
    tag_separator: str | None = None
    decimal: str | None = None
    tag_file: str | os.PathLike[str] | None = None
    index_base: int | None = None
    n_features: int | None = None
    like: Mapping[str, Any] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        self._check_format()
        for name in ("text_columns", "number_columns", "tag_columns"):
            setattr(self, name, _names(name, getattr(self, name)))
        for name in ("encoding", "separator", "sheet", "id_column", "tag_separator"):
            if not isinstance(getattr(self, name), str | None):
                raise TypeError(f"{name} must be a string, not {getattr(self, name)!r}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise ValueError(f"`separator=` must be one character, not {self.separator!r}.")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"`decimal=` must be '.' or ',', not {self.decimal!r}.")
        if self.index_base not in (None, 0, 1):
            raise ValueError(f"`index_base=` must be 0 or 1, not {self.index_base!r}.")
        for name, least in (("header", 0), ("n_features", 1)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise ValueError(f"`{name}=` must be an integer from {least} up, not {value!r}.")
        if not isinstance(self.limits, Limits):
            raise TypeError(f"limits must be a scantly.io.Limits, not {self.limits!r}.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
                self.encoding = codecs.lookup(self.encoding).name
            except LookupError:
                raise ValueError(f"`encoding=` {self.encoding!r} is not a known one.") from None

    def _check_format(self) -> None:
        if self.format is None:
            return
        name = str(self.format).lower()
        if name in ("tsv", "annif") and self.separator is None:
            self.separator = "\t"
        self.format = _OTHER_NAMES.get(name, name)
        if self.format not in FORMATS:
            raise ValueError(f"`format=` must be one of {', '.join(FORMATS)}, not {name!r}.")

    def named_columns(self) -> list[str]:
        """Every column that the caller, or the data set given as `like`, calls by name."""
        keys = ("text_columns", "number_columns", "tag_columns")
        lists = [getattr(self, key) for key in keys] + [self.like.get(key) for key in keys]
        return [name for names in lists for name in names or ()]


def _names(argument: str, value: Any) -> list[str] | None:
    if value is None:
        return None
    names = [value] if isinstance(value, str | int) else list(value)
    if not all(isinstance(name, str | int) and not isinstance(name, bool) for name in names):
        raise TypeError(f"{argument} must be a column's name or a list of names, not {value!r}.")
    return [str(name) for name in names]


def plain(name: str) -> str:
    """A column's name without what varies between exports: case, spacing and decoration."""
    name = unicodedata.normalize("NFKC", name).casefold().replace("(s)", "s")
    return re.sub(r"[\s_\-\ufeff\u200b]+", " ", name).strip(" :*'\"") or name


def match_columns(wanted: Sequence[str], names: Sequence[str]) -> tuple[list[str], list[str]]:
    """The `names` that `wanted` refers to, and the entries of `wanted` that refer to none.

    An entry is a name, in any case; a pattern such as "tag_*"; or several, between commas.
    """
    exact = set(names)
    by_plain: dict[str, str] | None = None
    found: list[str] = []
    missing: list[str] = []
    for entry in wanted:
        if entry in exact:
            found.append(entry)
            continue
        by_plain = by_plain or {plain(name): name for name in reversed(names)}
        if "*" in entry and "," not in entry:
            matches = [name for name in names if fnmatch.fnmatchcase(name.lower(), entry.lower())]
            found += matches
            missing += [] if matches else [entry]
        elif plain(entry) in by_plain:
            found.append(by_plain[plain(entry)])
        elif "," in entry:
            more, unknown = match_columns([part.strip() for part in entry.split(",")], names)
            found, missing = found + more, missing + unknown
        else:
            missing.append(entry)
    return list(dict.fromkeys(found)), missing
