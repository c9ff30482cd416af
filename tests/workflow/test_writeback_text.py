"""A copy of a text or Parquet file is the original, plus cells in the right rows."""

import csv
import gzip
import json
from io import StringIO

import pyarrow as arrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from scantly import io
from scantly._workflow.writeback import Original

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def opened(tmp_path):
    def run(name, content, **options):
        (path := tmp_path / name).write_bytes(content)
        return Original(path, io.read(path, **options))

    return run


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("text,tags\nrye,a\ntea,\n", "text,tags,new\nrye,a,1\ntea,,2\n"),
        ('text;tags\r\n"rye";a\r\ntea', 'text;tags;new\r\n"rye";a;1\r\ntea;;2'),
        ("text\ttags\rrye\ta\rtea\tb\r", "text\ttags\tnew\rrye\ta\t1\rtea\tb\t2\r"),
        ("text,tags\r\r\nrye,a\r\r\ntea,\x1a", "text,tags,new\r\r\nrye,a,1\r\r\ntea,,2\x1a"),
        ("text,tags,\nr\rye,a,\ntea,b,\n", "text,tags,,new\nr\rye,a,,1\ntea,b,,2\n"),
        ('text,tags\n"r,\r\n\nye",a\ntea,b\n', 'text,tags,new\n"r,\r\n\nye",a,1\ntea,b,2\n'),
        (
            "sep=;\nOur list\n\ntext;tags\nrye;a\n;\ntea;b\n\nSource: us\n",
            "sep=;\nOur list\n\ntext;tags;new\nrye;a;1\n;;\ntea;b;2\n\nSource: us\n",
        ),
        ('text\nrye, dark\n12" tea\n', 'text,new\n"rye, dark",1\n"12"" tea",2\n'),
        ('text\n"rye,\ndark"\n"a, b"\n', 'text,new\n"rye,\ndark",1\n"a, b",2\n'),
        ('"a rye\t<x:a>\ntea\t<x:b>\n', '"a rye\t<x:a>\t1\ntea\t<x:b>\t2\n'),
        ("text,tags,New\nrye,a,x\ntea,b,y\n", "text,tags,New,new_2\nrye,a,x,1\ntea,b,y,2\n"),
    ],
)
def test_delimited_text_keeps_every_character(opened, before, after):
    assert opened("a.csv", before.encode()).with_columns({"new": ["1", "2"]}).decode() == after


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("\ufeff", "utf-32-le"), ("", "cp1252")],
)
def test_the_encoding_and_its_mark_stay(opened, mark, encoding):
    before = f'{mark}"text",tags\ncafé crème,thé\n'.encode(encoding)
    original = opened("a.csv", before, encoding=None if mark else encoding)
    assert original.check(None, ["thé"]) == []
    after = f'{mark}"text",tags,new\ncafé crème,thé,thé\n'
    assert original.with_columns({"new": ["thé"]}) == after.encode(encoding)


def test_labels_beyond_the_encoding_are_announced_and_make_the_copy_utf_8(opened):
    original = opened("a.csv", "text,tags\ncafé,a\n".encode("cp1252"), encoding="cp1252")
    (notice,) = original.check(None, ["a", "чай"])
    assert "'чай'" in notice
    assert original.with_columns({"new": ["чай"]}) == "text,tags,new\ncafé,a,чай\n".encode(
        "utf-8-sig"
    )


def test_new_cells_follow_the_file_and_never_become_formulas(opened):
    original = opened("a.csv", b"size;tags\n1,5;a, b\n2,25;a\n3,5;b\n")
    columns = {"new": [["a", "b"], ["=1+1", "c;d"], ["e, f", "g"]], "p": [0.25, None, 1.0]}
    assert original.with_columns(columns).decode().splitlines()[1:] == [
        "1,5;a, b;a, b;0,25",
        '2,25;a;"\'=1+1, c;d";',
        '3,5;b;"[""e, f"", ""g""]";1,0',
    ]


@settings(max_examples=40)
@given(
    st.lists(st.text('ab ,;"\n\té', max_size=8), min_size=1, max_size=5), st.sampled_from(",;\t")
)
def test_the_csv_module_reads_the_old_cells_and_the_new(tmp_path_factory, texts, separator):
    rows = [["id", "text", "tags"], *([f"r{n}", f"x{text}", "a"] for n, text in enumerate(texts))]
    path = tmp_path_factory.mktemp("sheet") / "a.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    new = [f'"{n}{separator}'.replace("\t", "") for n in range(len(texts))]
    original = Original(path, io.read(path, separator=separator, quotes=True, encoding="utf-8"))
    copy = StringIO(original.with_columns({"new": new}).decode(), newline="")
    expected = [[*row, cell] for row, cell in zip(rows, ["new", *new], strict=True)]
    assert list(csv.reader(copy, delimiter=separator)) == expected


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.jsonl",
            '{"text":"r\\u00e9","n":1.10}\r\n\r\n// {\n{"text": "}" }',
            '{"text":"r\\u00e9","n":1.10, "new": ["=a"]}\r\n\r\n// {\n{"text": "}", "new": null }',
        ),
        (
            "a.json",
            '[\n {\n  "text": "rye"\n },\n {}\n]\n',
            '[\n {\n  "text": "rye", "new": ["=a"]\n },\n {"new": null}\n]\n',
        ),
        (
            "a.json",
            '["rye", "tea"]',
            '[{"text": "rye", "new": ["=a"]}, {"text": "tea", "new": null}]',
        ),
    ],
)
def test_json_keeps_its_spelling(opened, name, before, after):
    assert opened(name, before.encode()).with_columns({"new": [["=a"], None]}).decode() == after


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "__label__a =rye\ntea\n"),
        ("a.json", json.dumps({"text": ["=rye", "tea"], "tags": ["a", ""]})),
    ],
)
def test_a_file_with_no_place_for_columns_becomes_a_table(opened, tmp_path, name, content):
    original = opened(name, content.encode())
    assert "will be a CSV table" in original.check(tmp_path / "b.csv")[0]
    copy = original.with_columns({"new": [["a", "b"], []]})
    assert copy == b"row,text,tags,new\n1,'=rye,a,a|b\n2,tea,,\n"


def test_parquet_keeps_types_metadata_and_compression(tmp_path):
    columns = {"text": ["rye", "tea"], "tags": [["a"], None], "at": [{"x": 1}, {"x": None}]}
    table = arrow.table(
        columns | {"n": arrow.array([1, None], arrow.int8())}, metadata={"by": "us"}
    )
    parquet.write_table(table, path := tmp_path / "a.parquet", compression="zstd")
    new = {"new": [["a"], []], "p": [0.5, None], "flag": [None, None]}
    Original(path, io.read(path)).write(output := tmp_path / "b.parquet", new)
    copy = parquet.read_table(output)
    assert copy.select(table.column_names).equals(parquet.read_table(path), check_metadata=True)
    assert copy.select(list(new)).to_pydict() == new
    assert copy["flag"].type == arrow.string()
    assert parquet.read_metadata(output).row_group(0).column(0).compression == "ZSTD"


def test_the_name_of_the_copy_decides_its_compression(opened, tmp_path):
    original = opened("a.csv.gz", gzip.compress(b"text,tags\nrye,a\n"))
    for name, unpack in [("b.csv", bytes), ("b.csv.gz", gzip.decompress)]:
        original.write(tmp_path / name, {"new": ["x"]})
        assert unpack((tmp_path / name).read_bytes()) == b"text,tags,new\nrye,a,x\n"


def test_an_unfit_ending_is_refused(opened, tmp_path):
    with pytest.raises(ValueError, match=r"Call it b\.csv"):
        opened("a.csv", b"text,tags\nrye,a\n").write(tmp_path / "b.xlsx", {"new": ["x"]})
    assert not (tmp_path / "b.xlsx").exists()
