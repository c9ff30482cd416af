"""What the caller asked of a reader."""

import codecs
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from scantly.io._limits import Limits

_COLUMN_LISTS = ("text_columns", "number_columns", "tag_columns")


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
    hint_columns: Sequence[str] | None = None
    rule_columns: Sequence[str] | None = None
    id_column: str | None = None
    tag_separator: str | None = None
    decimal: str | None = None
    tag_file: str | os.PathLike[str] | None = None
    index_base: int | None = None
    n_features: int | None = None
    like: Mapping[str, Any] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    keep_cells: bool = False
    chooser: Any = None
    """A job's own choice of `label_columns`, `features` and `tag_separator`, from a whole table."""

    def __post_init__(self) -> None:
        for name in (*_COLUMN_LISTS, "hint_columns", "rule_columns"):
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

    def names_features(self) -> bool:
        return self.text_columns is not None or self.number_columns is not None

    def had_columns(self) -> bool:
        """Whether the data set given as `like` names the columns of its features."""
        return bool(self.like.get("text_columns") or self.like.get("number_columns"))

    def named_columns(self) -> list[str]:
        """Every column that the caller, or the data set given as `like`, calls by name."""
        lists = [given.get(key) for given in (vars(self), self.like) for key in _COLUMN_LISTS]
        return [name for names in lists for name in names or ()]


def _names(argument: str, value: Any) -> list[str] | None:
    if value is None:
        return None
    names = [value] if isinstance(value, str | int) else list(value)
    if not all(isinstance(name, str | int) and not isinstance(name, bool) for name in names):
        raise TypeError(f"{argument} must be a column's name or a list of names, not {value!r}.")
    return [str(name) for name in names]
