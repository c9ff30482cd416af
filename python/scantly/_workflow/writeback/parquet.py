"""Parquet: the same types, metadata, row groups and compression, with more columns."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

from scantly._support.runtime import import_extra
from scantly._workflow.writeback.cells import Columns
from scantly.io import Dataset


class Parquet:
    endings: tuple[str, ...] = (".parquet",)

    def __init__(self, content: bytes, data: Dataset) -> None:
        self._file = import_extra("pyarrow.parquet", "tables").ParquetFile(BytesIO(content))
        self.taken: list[str] = self._file.schema_arrow.names
        self.numbers_labels = any(
            column.physical_type in ("INT32", "INT64", "FLOAT", "DOUBLE")
            for column in self._file.schema
            if column.path.partition(".")[0] in data.layout["tag_columns"]
        )

    def notices(self, words: Sequence[str]) -> list[str]:
        return []

    def with_columns(self, columns: Columns) -> bytes:
        import pyarrow as arrow
        from pyarrow import parquet

        table, group = self._file.read(), self._file.metadata.row_group(0)
        for name, values in columns.items():
            table = table.append_column(name, _typed(arrow.array(values)))
        codec, copy = group.column(0).compression, BytesIO()
        parquet.write_table(
            table,
            copy,
            row_group_size=group.num_rows or None,
            compression={"UNCOMPRESSED": "NONE", "UNKNOWN": "SNAPPY"}.get(codec, codec),
            use_deprecated_int96_timestamps=any(
                column.physical_type == "INT96" for column in self._file.schema
            ),
        )
        return copy.getvalue()


def _typed(array: Any) -> Any:
    """A column with nothing in it is still one of text."""
    import pyarrow as arrow

    text, nothing = arrow.string(), arrow.null()
    kinds = {nothing: text, arrow.list_(nothing): arrow.list_(text)}
    return array.cast(kinds.get(array.type, array.type))
