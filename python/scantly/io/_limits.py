"""The readers' error, and the limits that protect against damaged or hostile files."""

from dataclasses import dataclass
from numbers import Integral


class ReadError(ValueError):
    """A file cannot be read. The message names the file, the line where it has one, and why."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    """How much a file may hold or claim before it is refused.

    Parameters
    ----------
    max_bytes : int, default=2**36
        The size of the file's content, after decompression.
    max_expansion : int, default=200
        How many times its own size a compressed file may grow to. Every file may reach 256 MiB.
    max_line : int, default=2**27
        The length of a line, a cell or a JSON record, in characters.
    max_depth : int, default=100
        The nesting of JSON and XML.
    max_rows : int, default=10**9
        The rows that a file holds, or that its header claims.
    max_features : int, default=2**28
        The features that an index or a header calls for. Matrices end at 2**31 - 1 columns.
    max_tags : int, default=10**7
        The tags that a header claims.

    Examples
    --------
    >>> from scantly import io
    >>> io.Limits(max_expansion=1000).max_expansion
    1000
    """

    max_bytes: int = 2**36
    max_expansion: int = 200
    max_line: int = 2**27
    max_depth: int = 100
    max_rows: int = 10**9
    max_features: int = 2**28
    max_tags: int = 10**7

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
                raise ValueError(f"{name} must be a positive integer, not {value!r}.")
