"""What other programs may store in a workbook or in Parquet."""

import datetime
import zipfile
from io import BytesIO

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def workbook(rows, *changes):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(old := BytesIO())
    with zipfile.ZipFile(old) as parts, zipfile.ZipFile(new := BytesIO(), "w") as archive:
        for name in parts.namelist():
            xml = parts.read(name).decode()
            for change in changes:
                xml = xml.replace(*change)
            archive.writestr(name, xml)
    return new.getvalue()


def parquet(column, **options):
    table = pa.table({"text": ["rye", "tea"], "x": column, "tags": ["a", "b"]})
    pq.write_table(table, file := BytesIO(), **options)
    return file.getvalue()


def test_a_strict_workbook(read):
    changes = [
        (f"schemas.openxmlformats.org/{part}/2006/", f"purl.oclc.org/ooxml/{part}/")
        for part in ("spreadsheetml", "officeDocument", "drawingml")
    ]
    changes += [("<workbook ", '<workbook conformance="strict" ')]
    changes += [('t="n"><v>7<', 't="d"><v>2024-05-01<')]
    data = read(workbook([("text", "tags"), ("rye", "a"), (7, "b")], *changes))
    assert (data.X, data.tags) == (["rye", "2024-05-01"], [["a"], ["b"]])


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        ("caf_x00e9_ _xD83C__xDF75_", "café 🍵"),
        ("a_x005F_x0041_", "a_x0041_"),
        ("_xD83C_!", "\ufffd!"),
    ],
)
def test_characters_that_are_stored_by_their_codes(read, stored, meant):
    assert [meant] == read(workbook([("text", "tags"), ("rye", "a")], (">rye<", f">{stored}<"))).X


def test_sparks_timestamps_do_not_wrap_round(read):
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(1500, 1, 1)]
    content = parquet(days, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(content, number_columns="x").X["x"].tolist() == days


@pytest.mark.parametrize(
    "column",
    [
        pa.array([2**60, 0], pa.timestamp("us")),
        pa.array([2**30, 0], pa.date32()),
        pa.array([[2**60], []], pa.list_(pa.timestamp("us"))),
    ],
)
def test_times_that_python_cannot_hold_do_not_stop_the_reading(read, column):
    assert read(parquet(column)).X == ["rye", "tea"]


def test_structs_within_structs(read):
    assert read(parquet([{"a": {"b": 1}}, {"a": {"b": 2}}]), number_columns="x.a.b").X.sum() == 3


@pytest.mark.parametrize("like", [{}, {"text_columns": ["text"], "header": True}])
def test_a_list_to_predict_keeps_its_first_row(read, like):
    texts = ["Rye bread", "Iced tea with lemon", "Jam"]
    like = like | {"skip_tags": True}
    assert texts == read(workbook(zip(texts)), like=like).X
    assert texts == read(workbook(zip(["Text", *texts])), like=like).X
