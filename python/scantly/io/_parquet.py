"""Parquet files, read with pyarrow."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from scantly._support.runtime import import_extra
from scantly.io._dataset import Dataset
from scantly.io._source import Source
from scantly.io._table import Cells, TableReader, rows_at_a_time

# What Python needs for a row, however empty.
_BYTES_A_ROW = 100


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
        lengths = {column.path: column.length for column in metadata.schema}
        size = sum(c.num_values * (16 + lengths[c.path_in_schema]) for c in chunks)
        size += _BYTES_A_ROW * metadata.num_rows
        source.check_size(max(size, sum(group.total_byte_size for group in groups)))
        # As dictionaries, long strings that repeat are not copied before they are measured.
        strings = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
        delta = [chunk for chunk in strings if "DELTA" in str(chunk.encodings)]
        paths = {c.path_in_schema for c in strings} - {c.path_in_schema for c in delta}
        # In nanoseconds, Spark's timestamps would wrap round after the year 2262.
        options = {"read_dictionary": sorted(paths), "coerce_int96_timestamp_unit": "us"}
        reader = parquet.ParquetFile(file, metadata=metadata, **options)
        # A delta-encoded string may repeat the one before it, so few are decoded at a time.
        wanted = rows_at_a_time(n_values // max(1, metadata.num_rows))
        longest = max((chunk.total_uncompressed_size for chunk in delta), default=1)
        step = min(wanted, max(8, 2**26 // max(1, longest)))
        piece: dict[str, Any] = {}
        start = n_rows = 0
        # A batch of lists cannot span two row groups' dictionaries.
        by_group = (reader.iter_batches(step, [at], use_threads=False) for at in range(len(groups)))
        for batch in chain.from_iterable(by_group):
            source.check_size(size := size + sum(map(_string_bytes, batch.columns)))
            table = arrow.Table.from_batches([batch])
            while any(map(arrow.types.is_struct, table.schema.types)):
                table = table.flatten()
            for name, column in dict(zip(table.column_names, table.columns, strict=True)).items():
                piece.setdefault(name, []).extend(_cells(column))
            n_rows += table.num_rows
            if n_rows - start >= wanted:
                yield Cells(piece, range(start + 1, n_rows + 1))
                piece, start = {}, n_rows
        if piece:
            yield Cells(piece, range(start + 1, n_rows + 1))


def _string_bytes(array: Any) -> int:
    """What the strings of an array take once each row has its own."""
    from pyarrow import compute, types

    if types.is_struct(array.type):
        return sum(map(_string_bytes, array.flatten()))
    if types.is_nested(array.type):
        return _string_bytes(array.values)
    is_coded = types.is_dictionary(array.type)
    values = array.dictionary if is_coded else array
    if not str(values.type).endswith(("string", "binary")):
        return 0
    lengths = compute.binary_length(values)
    return compute.sum(lengths.take(array.indices) if is_coded else lengths).as_py() or 0


def _cells(column: Any) -> list[Any]:
    column = column.combine_chunks()
    if not hasattr(column, "dictionary"):
        try:
            return list(column.to_pylist())
        except (OverflowError, ValueError):
            # Python's times end with the year 9999, and have no nanoseconds.
            is_nested = column.type.num_fields
            return [None] * len(column) if is_nested else list(column.cast("string").to_pylist())
    used = column.indices.unique().drop_null()
    values = dict(zip(used.to_pylist(), column.dictionary.take(used).to_pylist(), strict=True))
    return [values.get(code) for code in column.indices.to_pylist()]
