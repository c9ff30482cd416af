from collections.abc import Iterable, Mapping, Sequence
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
def is_elided(cell: object) -> bool: ...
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

def read_fasttext(
    block: str, *, first_line: int
) -> tuple[list[int], list[str], list[list[str]]]: ...
def with_cells(
    text: str,
    read: Mapping[str, Any],
    separator: str,
    places: Sequence[int | None],
    rows: Mapping[int, Sequence[str | None]],
) -> str: ...

_Edit = tuple[int, int, str]

class Element:
    qualified_name: str
    name: str
    prefix: str
    namespace: str
    attributes: dict[str, str]
    start: int
    opened: int
    closing: int
    end: int
    children: list[Element]
    def named(self, *path: str) -> list[Element]: ...
    def appended(self, child: str) -> _Edit: ...
    def place_for(self, name: str, order: Sequence[str]) -> int: ...
    def with_list(self, name: str, entries: Sequence[str], order: Sequence[str]) -> _Edit: ...
    def changed(self, key: str, value: str) -> _Edit: ...

class Sheet:
    root: Element
    def __init__(self, xml: bytes) -> None: ...
    def width(self) -> int: ...
    def changed_row(
        self,
        number: int,
        cells: Mapping[int, object],
        formats: Mapping[int, str] | None,
        width: int,
    ) -> list[_Edit]: ...

def parse_xml(xml: bytes) -> Element: ...
def opening(name: str, attributes: dict[str, str], end: str = ">") -> str: ...
def prefixed(xml: str, prefix: str) -> str: ...
def edited(xml: bytes, edits: Sequence[_Edit]) -> bytes: ...
def cell_xml(column: int, row: int, value: object, style: str | None) -> str: ...
def letters(column: int) -> str: ...
def joined_parquet(
    old: bytes, new: bytes, order: Sequence[int], metadata: Mapping[bytes, bytes | None]
) -> bytes: ...
