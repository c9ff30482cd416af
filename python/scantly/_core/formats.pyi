from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from numpy.typing import NDArray
from scipy.sparse import csr_matrix

class ArffAttribute:
    name: str
    kind: str
    values: list[str]

class ArffHeader:
    relation: str
    attributes: list[ArffAttribute]
    def read(self, block: str, *, first_line: int) -> int | None: ...

class ArffRows:
    features: csr_matrix
    tags: csr_matrix
    texts: list[list[str]]
    sparse: bool
    unknown_tags: int
    weighted: int

class ArffReader:
    feature_names: list[str]
    tag_names: list[str]
    text_names: list[str]
    implied_per_row: int
    def __init__(self, header: ArffHeader, *, roles: list[str], data_line: int) -> None: ...
    def read(self, block: str, *, first_line: int) -> ArffRows: ...

class ListInCell:
    items: list[str]
    elided: bool
    is_sure: bool

class SvmlightRows:
    features: csr_matrix
    tags: csr_matrix
    tag_lists: list[list[str]]

def read_list(cell: str) -> ListInCell | None: ...
def read_numbers(cells: Iterable[object], *, decimal: str = ".") -> NDArray: ...
def read_svmlight(
    block: str,
    *,
    first_line: int,
    index_base: int,
    index_end: int,
    too_large: str,
    n_tags: int | None,
) -> SvmlightRows: ...
def read_tags(cell: str) -> ListInCell | str: ...
def read_vectors(cells: Iterable[object], vectors: NDArray) -> None: ...
def vector_length(cells: Iterable[object]) -> int: ...
def holds_numbers(cells: Sequence[object]) -> bool: ...
def decimal_mark(cells: Iterable[object]) -> tuple[str | None, str | None]: ...
def is_elided(cell: object) -> bool: ...
def read_flag(text: str) -> bool | None: ...
def without_tags(text: str) -> str | None: ...
def survey_sheet(pieces: Iterable[bytes]) -> tuple[dict[int, dict[int, tuple[int, int]]], bool]: ...
def visible(text: str) -> str: ...
def harmless_json(text: str) -> str: ...
def harmless_cell(text: str, *, keeps_lines: bool = False) -> str: ...
def shown_text(stored: str) -> str: ...
def shown_number(value: float, format: str) -> str | None: ...

_Limit = tuple[int, str]

class LineCutter:
    def __init__(self, longest: _Limit) -> None: ...
    def push(self, piece: str | None) -> list[tuple[int, str]]: ...

class RecordScanner:
    in_list: bool
    def __init__(self, longest: _Limit, deepest: _Limit) -> None: ...
    def push(self, block: str | None) -> list[tuple[int, str]]: ...

class RowSplitter:
    doubtful: tuple[int, int] | None
    def __init__(self, dialect: Mapping[str, Any], forgives: bool, longest: _Limit) -> None: ...
    def push(self, block: str | None) -> list[tuple[int, list[str] | None]]: ...

_Row = tuple[int, Sequence[Any]]

class Body(Iterator[_Row]):
    def __init__(
        self, rows: Iterator[_Row], *, width: int, banner: type, as_text: Callable[[Any], str]
    ) -> None: ...
    def __next__(self) -> _Row: ...
    def footer(self) -> list[str]: ...

def read_fasttext(
    block: str, *, first_line: int
) -> tuple[list[int], list[str], list[list[str]]]: ...
def json_records(text: str) -> list[str]: ...
def with_members(text: str, new: Sequence[str]) -> str: ...
def with_cells(
    text: str,
    read: Mapping[str, Any],
    separator: str,
    places: Sequence[int | None],
    rows: Mapping[int, Sequence[str | None]],
) -> str: ...

OUR_SHEET: str
OUR_TITLE: str

class Book:
    def __init__(
        self,
        parts: dict[str, bytes],
        *,
        sheet: str,
        header: int | None,
        rows: Sequence[int],
        our_sheet: str | None,
    ) -> None: ...
    def has_room(self) -> bool: ...
    def notices(self) -> list[str]: ...
    def with_columns(
        self, columns: dict[str, Any], taken: Sequence[str], look: Any
    ) -> dict[str, bytes]: ...

def joined_parquet(
    old: bytes, new: bytes, order: Sequence[int], metadata: Mapping[bytes, bytes | None]
) -> bytes: ...
