"""Parquet: the file's own pages, then those of the new columns, and a footer that lists both.

Reading a table and saving it again would change what Arrow cannot hold, such as INT96 timestamps.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from io import BytesIO
from typing import Any

from scantly._core.formats import joined_parquet
from scantly._support.runtime import import_extra
from scantly._workflow.writeback.cells import Columns, Look, Writer
from scantly.io import Dataset

_ARROW, _SPARK = b"ARROW:schema", b"org.apache.spark.sql.parquet.row.metadata"
_SPARK_TYPES = {"string": "string", "double": "double", "int64": "long", "bool": "boolean"}


class Parquet(Writer):
    endings = (".parquet",)

    def __init__(self, content: bytes, data: Dataset) -> None:
        self._content = content
        self._file = import_extra("pyarrow.parquet", "tables").ParquetFile(BytesIO(content))
        self.taken = self._file.schema_arrow.names
        self.numbers_labels = any(
            column.physical_type in ("INT32", "INT64", "FLOAT", "DOUBLE")
            for column in self._file.schema
            if column.path.partition(".")[0] in data.layout["tag_columns"]
        )

    def with_columns(self, columns: Columns, look: Look) -> bytes:
        """A column whose name the file has takes that one's place; see `_merged`."""
        import pyarrow as arrow

        table = arrow.table({name: _typed(arrow.array(cells)) for name, cells in columns.items()})
        places = range(len(self.taken) + len(columns))
        order = _merged(places[: len(self.taken)], places[len(self.taken) :], self.taken, columns)
        schemas = _updated_schemas(self._file.metadata.metadata or {}, table.schema)
        return joined_parquet(self._content, self._in_the_same_groups(table), order, schemas)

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


def _updated_schemas(metadata: dict[bytes, bytes], fields: Any) -> dict[bytes, bytes | None]:
    """Some programs store their own schema too, and then see only the columns that it lists."""
    import pyarrow as arrow

    # Avro allows few names. Without its entry, it goes by the file's own schema.
    changes: dict[bytes, bytes | None] = {b"parquet.avro.schema": None, b"avro.schema": None}
    if _ARROW in metadata:
        old = arrow.ipc.read_schema(arrow.py_buffer(b64decode(metadata[_ARROW])))
        schema = arrow.schema(_merged(old, fields, old.names, fields.names), old.metadata)
        changes[_ARROW] = b64encode(schema.serialize())
    if _SPARK in metadata:
        old = json.loads(metadata[_SPARK])["fields"]
        new = [
            {"name": f.name, "type": _spark_type(f.type), "nullable": True, "metadata": {}}
            for f in fields
        ]
        merged = _merged(old, new, [field["name"] for field in old], fields.names)
        changes[_SPARK] = json.dumps({"type": "struct", "fields": merged}).encode()
    return changes


def _spark_type(kind: Any) -> Any:
    if hasattr(kind, "value_type"):
        return {"type": "array", "elementType": _spark_type(kind.value_type), "containsNull": True}
    return _SPARK_TYPES[str(kind)]
