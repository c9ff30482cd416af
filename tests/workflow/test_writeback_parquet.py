"""A copy of a Parquet file has the original's own pages, and more columns."""

import json
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO

import numpy as np
import pandas as pd
import pyarrow as arrow
import pytest
from pyarrow import parquet

from scantly import io
from scantly._core import formats
from scantly._workflow.writeback.cells import Look
from scantly._workflow.writeback.parquet import Parquet

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BASE = {"text": ["rye", "tea", "oat", "gin"], "tags": ["a", "b", None, None]}
NEW = {"new": [["a"], [], ["b", "c"], None], "p": [0.5, None, 1.0, 0.0], "flag": [None] * 4}
UNUSUAL = {
    "small decimal": (Decimal("1.25"), arrow.decimal128(5, 2)),
    "huge decimal": (Decimal(10**50), arrow.decimal256(60, 0)),
    "half": (np.float16(0.1), arrow.float16()),
    "unsigned": (2**64 - 1, arrow.uint64()),
    "seconds": (datetime(2020, 1, 2), arrow.timestamp("s", "Asia/Tokyo")),
    "nanoseconds": (1_600_000_000_123_456_789, arrow.timestamp("ns")),
    "time": (time(1, 2, 3), arrow.time32("ms")),
    "date": (date(9999, 12, 31), arrow.date64()),
    "duration": (timedelta(days=3), arrow.duration("us")),
    "long text": ("x", arrow.large_string()),
    "coded": ("x", arrow.dictionary(arrow.int8(), arrow.string(), ordered=True)),
    "uuid": (uuid.UUID(int=7).bytes, arrow.uuid()),
    "json": ('{"a": 1}', arrow.json_()),
    "map": ([("k", [1, 2])], arrow.map_(arrow.string(), arrow.list_(arrow.int8()))),
    "record": ({"x": 1, "y": {"z": "deep"}}, None),
    "pair": ([1.0, 2.0], arrow.list_(arrow.float32(), 2)),
    "nothing": (None, arrow.null()),
}


@pytest.fixture
def copy_of(tmp_path):
    """Any content is copied as if it had the rows of BASE."""
    parquet.write_table(arrow.table(BASE), path := tmp_path / "a.parquet")
    return lambda content, columns=NEW: Parquet(content, io.read(path)).with_columns(
        columns, Look()
    )


def saved(table, sizes=(4,), **options):
    with parquet.ParquetWriter(file := BytesIO(), table.schema, **options) as writer:
        for stop, size in zip(np.cumsum(sizes), sizes, strict=True):
            writer.write_table(table[stop - size : stop])
    return file.getvalue()


def footer_start(content):
    return len(content) - 8 - int.from_bytes(content[-8:-4], "little")


def unusual_table():
    columns = {name: arrow.array([value] * 4, kind) for name, (value, kind) in UNUSUAL.items()}
    table = arrow.table(BASE | columns)
    numbered = [
        field.with_metadata({"PARQUET:field_id": str(at + 1), "note": field.name})
        for at, field in enumerate(table.schema)
    ]
    return table.cast(arrow.schema(numbered, {"by": "us"}))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"store_schema": False, "use_compliant_nested_type": False},
        {"store_decimal_as_integer": True, "data_page_version": "2.0", "use_dictionary": False},
        {"compression": {"text": "zstd", "tags": "gzip", "half": "lz4"}},
        {"write_page_index": True, "write_page_checksum": True},
        {"sorting_columns": [parquet.SortingColumn(2, descending=True)]},
    ],
    ids=lambda options: next(iter(options), "usual"),
)
@pytest.mark.parametrize("sizes", [(4,), (1, 3), (0, 3, 0, 1)], ids=str)
def test_types_metadata_pages_and_row_groups_stay(copy_of, options, sizes):
    content = saved(unusual_table(), sizes, **options)
    copy = copy_of(content)
    assert copy.startswith(content[: footer_start(content)])
    before, after = (parquet.ParquetFile(BytesIO(each)) for each in (content, copy))
    assert after.read(before.schema_arrow.names).equals(before.read(), check_metadata=True)
    assert after.read(list(NEW)).to_pydict() == NEW
    assert after.schema_arrow.field("flag").type == arrow.string()
    assert list(after.schema)[:-3] == list(before.schema)
    assert after.num_row_groups == len(sizes)
    for at, size in enumerate(sizes):
        old, new = (file.metadata.row_group(at).to_dict() for file in (before, after))
        assert new["num_rows"] == size
        assert new["columns"][:-3] == old["columns"]
        assert new["sorting_columns"] == old["sorting_columns"]
        assert new["columns"][-1]["compression"] == old["columns"][0]["compression"]


def test_old_timestamps_keep_both_far_dates_and_nanoseconds(copy_of):
    far = [datetime(9999, 12, 31), datetime(1, 1, 1), None, datetime(2020, 1, 1)]
    fine = arrow.array([1_600_000_000_123_456_789] * 4, arrow.timestamp("ns"))
    table = arrow.table(BASE | {"far": far, "fine": fine})
    copy = BytesIO(copy_of(saved(table, use_deprecated_int96_timestamps=True, store_schema=False)))
    assert parquet.read_table(copy, coerce_int96_timestamp_unit="us")["far"].to_pylist() == far
    assert parquet.read_table(copy)["fine"].chunk(0) == fine


def test_a_frame_keeps_its_index_and_types(copy_of):
    frame = pd.DataFrame(BASE, index=pd.Index([7, 5, 3, 1], name="id")).astype({"tags": "category"})
    copy = pd.read_parquet(BytesIO(copy_of(frame.to_parquet())))
    pd.testing.assert_frame_equal(copy.drop(columns=list(NEW)), frame)


def test_a_schema_that_another_program_stored_does_not_hide_the_new_columns(copy_of):
    key = b"org.apache.spark.sql.parquet.row.metadata"
    fields = [{"name": n, "type": "string", "nullable": True, "metadata": {"a": 1}} for n in BASE]
    stored = {key: json.dumps({"type": "struct", "fields": fields}), "parquet.avro.schema": "{}"}
    copy = copy_of(saved(arrow.table(BASE, metadata=stored)))
    metadata = parquet.read_metadata(BytesIO(copy)).metadata
    listed = json.loads(metadata[key])["fields"]
    assert listed[:2] == fields
    assert {field["name"]: field["type"] for field in listed[2:]} == {
        "new": {"type": "array", "elementType": "string", "containsNull": True},
        "p": "double",
        "flag": "string",
    }
    assert b"parquet.avro.schema" not in metadata


def test_columns_are_replaced_where_they_are_and_leave_no_trace(copy_of):
    table = arrow.table(BASE | {"new": ["earlier"] * 4, "p": [1] * 4, "mine": [{"x": 1}] * 4})
    copy = copy_of(saved(table, (1, 3), compression="none"))
    expected = BASE | NEW | {"mine": [{"x": 1}] * 4}
    assert list(parquet.read_table(BytesIO(copy)).to_pydict().items()) == list(expected.items())
    assert b"earlier" not in copy


def test_a_copy_of_a_copy_does_not_grow(copy_of):
    copy = copy_of(saved(arrow.table(BASE), (1, 0, 3)))
    assert copy_of(copy) == copy


def test_a_footer_is_encoded_again_as_it_was():
    content = saved(unusual_table(), (1, 3), write_page_index=True)
    footer = content[footer_start(content) : -8]
    own = list(range(unusual_table().num_columns))
    copy = formats.joined_parquet(content, content, own, {})
    assert copy[footer_start(copy) : -8] == footer
