"""Parquet files, read with pyarrow."""

from collections.abc import Iterator
from typing import Any

from scantly._support.runtime import import_extra
from scantly.io._dataset import Dataset
from scantly.io._source import Source
from scantly.io._table import Cells, TableReader, rows_at_a_time


def recognise(source: Source, start: str) -> bool:
    return source.magic.startswith(b"PAR1")


def read(source: Source) -> Iterator[Dataset]:
    return TableReader(source, "row").read(_pieces(source))


def _pieces(source: Source) -> Iterator[Cells]:
    arrow = import_extra("pyarrow", "tables")
    parquet = import_extra("pyarrow.parquet", "tables")
    errors = arrow.ArrowException, OSError, UnicodeDecodeError
    with source.damage("Parquet data", *errors), source.path.open("rb") as file:
        metadata = parquet.read_metadata(file)
        source.check("max_rows", metadata.num_rows, f"it claims {metadata.num_rows:,} rows,")
        groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
        chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        # A run of equal values takes a few bytes in the file, whatever its length.
        n_values = sum(chunk.num_values for chunk in chunks)
        source.check_size(max(8 * n_values, sum(group.total_byte_size for group in groups)))
        size = rows_at_a_time(n_values // max(1, metadata.num_rows))
        # As dictionaries, long strings that repeat are not copied for each row.
        paths = sorted({c.path_in_schema for c in chunks if c.physical_type == "BYTE_ARRAY"})
        reader = parquet.ParquetFile(file, metadata=metadata, read_dictionary=paths)
        n_rows = 0
        for batch in reader.iter_batches(size, use_threads=False):
            table = arrow.Table.from_batches([batch]).flatten()
            columns = map(_cells, table.columns)
            rows = range(n_rows + 1, n_rows + 1 + table.num_rows)
            n_rows += table.num_rows
            yield Cells(dict(zip(table.column_names, columns, strict=True)), rows)


def _cells(column: Any) -> list[Any]:
    column = column.combine_chunks()
    if not hasattr(column, "dictionary"):
        return list(column.to_pylist())
    used = column.indices.unique().drop_null()
    values = dict(zip(used.to_pylist(), column.dictionary.take(used).to_pylist(), strict=True))
    return [values.get(code) for code in column.indices.to_pylist()]
