"""Parquet: the file's own pages, then those of the new columns, and a footer that lists both.

Reading a table and saving it again would change what Arrow cannot hold, such as INT96 timestamps.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import Any, NamedTuple

from scantly._support.runtime import import_extra
from scantly._workflow.writeback import thrift
from scantly._workflow.writeback.cells import Columns, Look
from scantly.io import Dataset

_MAGIC = b"PAR1"
# The numbers of fields in parquet.thrift, a line for each struct.
_SCHEMA, _ROW_GROUPS, _METADATA, _COLUMN_ORDERS = 2, 4, 5, 7
_NAME, _N_CHILDREN = 4, 5
_KEY, _VALUE = 1, 2
_CHUNKS, _GROUP_SIZE, _SORTED_BY, _GROUP_STORED_SIZE = 1, 2, 4, 6
_DETAILS = 3
_SIZE, _STORED_SIZE, _FIRST_PAGE, _DICTIONARY_PAGE = 6, 7, 9, 11
_SPARK_TYPES = {"string": "string", "double": "double", "int64": "long", "bool": "boolean"}


class Parquet:
    endings: tuple[str, ...] = (".parquet",)

    def __init__(self, content: bytes, data: Dataset) -> None:
        self._content = content
        self._file = import_extra("pyarrow.parquet", "tables").ParquetFile(BytesIO(content))
        self.taken: list[str] = self._file.schema_arrow.names
        self.numbers_labels = any(
            column.physical_type in ("INT32", "INT64", "FLOAT", "DOUBLE")
            for column in self._file.schema
            if column.path.partition(".")[0] in data.layout["tag_columns"]
        )

    def notices(self, words: Sequence[str]) -> list[str]:
        return []

    def with_columns(self, columns: Columns, look: Look) -> bytes:
        """A column whose name the file has takes that one's place; see `_merged`."""
        import pyarrow as arrow

        table = arrow.table({name: _typed(arrow.array(cells)) for name, cells in columns.items()})
        pages, footer = _split(self._content)
        new_pages, new_footer = _split(self._in_the_same_groups(table))
        old, new = _columns_of(footer), _columns_of(new_footer)
        if replaced := [column for column in old if column.name in columns]:
            _erase(pages, [chunk[_DETAILS] for column in replaced for chunk in column.all_chunks])
            for group in footer[_ROW_GROUPS]:
                group.pop(_SORTED_BY, None)
        for chunk in (chunk for column in new for chunk in column.all_chunks):
            for page in (_FIRST_PAGE, _DICTIONARY_PAGE):
                if chunk[_DETAILS].get(page):
                    chunk[_DETAILS][page] += len(pages) - len(_MAGIC)
        _set_columns(footer, _merged(old, new, [column.name for column in old], columns))
        _update_schemas(footer.get(_METADATA, []), table.schema)
        end = thrift.encode(footer)
        parts = pages, new_pages[len(_MAGIC) :], end, len(end).to_bytes(4, "little"), _MAGIC
        return b"".join(parts)

    def _in_the_same_groups(self, table: Any) -> bytes:
        from pyarrow import parquet

        groups = list(map(self._file.metadata.row_group, range(self._file.num_row_groups)))
        codec = groups[0].column(0).compression
        codec = {"UNCOMPRESSED": "NONE", "UNKNOWN": "SNAPPY"}.get(codec, codec)
        file, start = BytesIO(), 0
        with parquet.ParquetWriter(file, table.schema, compression=codec) as writer:
            for group in groups:
                writer.write_table(table.slice(start, group.num_rows), group.num_rows or None)
                start += group.num_rows
        return file.getvalue()


def _typed(array: Any) -> Any:
    """A column with nothing in it is still one of text."""
    import pyarrow as arrow

    text, nothing = arrow.string(), arrow.null()
    kinds = {nothing: text, arrow.list_(nothing): arrow.list_(text)}
    return array.cast(kinds.get(array.type, array.type))


def _split(content: bytes) -> tuple[bytearray, thrift.Struct]:
    start = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    return bytearray(memoryview(content)[:start]), thrift.read(BytesIO(content[start:]))


class _Column(NamedTuple):
    """What a footer says of one column. A nested one is a tree, and each leaf has its chunks."""

    name: str
    tree: list[thrift.Struct]
    orders: list[thrift.Struct]
    chunks: list[list[thrift.Struct]]
    """For each row group."""

    @property
    def all_chunks(self) -> list[thrift.Struct]:
        return [chunk for group in self.chunks for chunk in group]


def _columns_of(footer: thrift.Struct) -> list[_Column]:
    nodes, columns, leaves = iter(footer[_SCHEMA][1:]), [], slice(0, 0)
    for top in nodes:
        tree = [top]
        while len(tree) <= sum(node.get(_N_CHILDREN, 0) for node in tree):
            tree.append(next(nodes))
        leaves = slice(leaves.stop, leaves.stop + sum(not node.get(_N_CHILDREN) for node in tree))
        orders = footer.get(_COLUMN_ORDERS, [])[leaves]
        chunks = [group[_CHUNKS][leaves] for group in footer[_ROW_GROUPS]]
        columns.append(_Column(top[_NAME].decode(), tree, orders, chunks))
    return columns


def _set_columns(footer: thrift.Struct, columns: list[_Column]) -> None:
    footer[_SCHEMA][0][_N_CHILDREN] = len(columns)
    footer[_SCHEMA][1:] = [node for column in columns for node in column.tree]
    if footer.get(_COLUMN_ORDERS):
        footer[_COLUMN_ORDERS][:] = [order for column in columns for order in column.orders]
    for at, group in enumerate(footer[_ROW_GROUPS]):
        group[_CHUNKS][:] = [chunk for column in columns for chunk in column.chunks[at]]
        for total, size in [(_GROUP_SIZE, _SIZE), (_GROUP_STORED_SIZE, _STORED_SIZE)]:
            if total in group:
                group[total] = sum(chunk[_DETAILS][size] for chunk in group[_CHUNKS])


def _merged(old: Iterable[Any], new: Iterable[Any], taken: list[str], names: Iterable[str]) -> Any:
    """Each new item replaces its namesake, or else follows the last new one, or else all."""
    items, taken, place = list(old), list(taken), len(taken)
    for name, item in zip(names, new, strict=True):
        if name in taken:
            place = taken.index(name)
            items[place] = item
        else:
            taken.insert(place, name)
            items.insert(place, item)
        place += 1
    return items


def _erase(pages: bytearray, chunks: list[thrift.Struct]) -> None:
    """Other chunks are found by their offsets, so only those at the end can be cut out."""
    spans = [(c.get(_DICTIONARY_PAGE) or c[_FIRST_PAGE], c[_STORED_SIZE]) for c in chunks]
    for start, size in sorted(spans, reverse=True):
        if start + size == len(pages):
            del pages[start:]
        elif start:
            pages[start : start + size] = bytes(size)


def _update_schemas(metadata: list[thrift.Struct], fields: Any) -> None:
    """Some programs store their own schema too, and then see only the columns that it lists."""
    import pyarrow as arrow

    for entry in list(metadata):
        if entry[_KEY] == b"ARROW:schema":
            old = arrow.ipc.read_schema(arrow.py_buffer(b64decode(entry[_VALUE])))
            schema = arrow.schema(_merged(old, fields, old.names, fields.names), old.metadata)
            entry[_VALUE] = b64encode(schema.serialize())
        elif entry[_KEY] == b"org.apache.spark.sql.parquet.row.metadata":
            old = json.loads(entry[_VALUE])["fields"]
            new = [
                {"name": f.name, "type": _spark_type(f.type), "nullable": True, "metadata": {}}
                for f in fields
            ]
            merged = _merged(old, new, [field["name"] for field in old], fields.names)
            entry[_VALUE] = json.dumps({"type": "struct", "fields": merged}).encode()
        elif entry[_KEY] in (b"parquet.avro.schema", b"avro.schema"):
            # Avro allows few names. Without this entry, it goes by the file's own schema.
            metadata.remove(entry)


def _spark_type(kind: Any) -> Any:
    if hasattr(kind, "value_type"):
        return {"type": "array", "elementType": _spark_type(kind.value_type), "containsNull": True}
    return _SPARK_TYPES[str(kind)]
