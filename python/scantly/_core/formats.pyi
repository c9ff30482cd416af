from collections.abc import Iterable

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
