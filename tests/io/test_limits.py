import bz2
import gzip
import subprocess
import sys
import zipfile
from io import BytesIO

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from scantly import io

# Reads each file with little memory and processor time to spare, and prints each refusal.
CAPPED_READER = """
import resource, sys
import openpyxl, psutil, pyarrow.parquet
from scantly import io
process = psutil.Process()
memory = process.memory_info().vms + 2**29
resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
seconds = int(sum(process.cpu_times()[:2])) + 20
resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
for path in sys.argv[1:]:
    try:
        print(io.read(path))
    except io.ReadError as error:
        print(error)
"""
ARFF = "@relation r\n@attribute x real\n@attribute a {0,1}\n@data\n1,1\n"


def workbook_with(rows):
    openpyxl.Workbook().save(blank := BytesIO())
    with zipfile.ZipFile(blank) as old, zipfile.ZipFile(file := BytesIO(), "w", 8) as new:
        for name in old.namelist():
            start, mark, end = old.read(name).partition(b"</sheetData>")
            with new.open(name, "w") as member:
                member.writelines([start, *(rows if mark else ()), mark, end])
    return file.getvalue()


def parquet_of(column):
    options = {"compression": "zstd", "store_schema": False, "write_statistics": False}
    pq.write_table(pa.table({"text": column}), file := BytesIO(), **options)
    return file.getvalue()


def repetitive_parquet():
    table = pa.table({"x": np.zeros(10**6, dtype=np.int8)})
    with pq.ParquetWriter(file := BytesIO(), table.schema) as writer:
        for _ in range(40):
            writer.write_table(table)
    return file.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_oversized_claims_are_refused_under_a_cap_on_memory_and_time(write):
    rows = b"text,tags\n" + b"a,b\n" * 2**20
    write('<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><label name="&c;"/>', "entity.xml")
    write('<label name="a">' * 10**5, "deep.xml")
    repeated = pa.DictionaryArray.from_arrays(np.zeros(9000, np.int32), ["pear " * 30_000])
    files = {
        "repeated.parquet": (parquet_of(repeated), "max_expansion"),
        "listed.parquet": (
            parquet_of(pa.ListArray.from_arrays([0, 9000], repeated)),
            "max_expansion",
        ),
        "nulls.parquet": (parquet_of(pa.nulls(5 * 10**6, pa.string())), "max_expansion"),
        "index.svm": ("1 1000000000000:1\n", "max_features"),
        "rows.txt": ("1000000000000 5 5\n0 1:1\n", "max_rows"),
        "fewer.txt": ("999999999 268435456 9999999\n0 1:1\n", "header declares"),
        "features.txt": ("1 1000000000000 5\n0 1:1\n", "max_features"),
        "tags.txt": ("1 5 1000000000000\n0 1:1\n", "max_tags"),
        "rows.csv.gz": (gzip.compress(rows) * 1000, "max_expansion"),
        "line.txt.bz2": (bz2.compress(b"a" * 2**23) * 1000, "max_expansion"),
        "deep.json": ('{"tags":' + "[" * 10**6, "max_depth"),
        "deep.arff": (ARFF, "max_depth"),
        "entity.arff": (ARFF, "entities"),
        "inflating.xlsx": (workbook_with([b" " * 2**20] * 260), "max_expansion"),
        "far.xlsx": (workbook_with([b'<row r="1000000000000"/>']), "1,048,576"),
        "runs.parquet": (repetitive_parquet(), "max_expansion"),
    }
    paths = [write(content, name) for name, (content, _) in files.items()]
    run = subprocess.run(
        [sys.executable, "-c", CAPPED_READER, *paths], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    for line, (_, limit) in zip(run.stdout.splitlines(), files.values(), strict=True):
        assert limit in line


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("max_bytes", "text,tags\na,b\n"),
        ("max_line", "text,tags\na,b\n"),
        ("max_rows", "text,tags\n" + "a,b\n" * 4),
        ("max_depth", '{"text": "a", "tags": [[["b"]]]}'),
        ("max_features", "1 9:1\n"),
        ("max_tags", "1 2 9\n0 1:1\n"),
    ],
)
def test_a_limit_is_named_and_can_be_raised(read, limit, content):
    with pytest.raises(io.ReadError, match=rf"{limit}=3\..*Limits\({limit}=\.\.\.\)"):
        read(content, "data", limits=io.Limits(**{limit: 3}))
    assert read(content, "data", limits=io.Limits(**{limit: 99})).Y.nnz


def test_the_limit_on_expansion_can_be_raised(read, monkeypatch):
    monkeypatch.setattr("scantly.io._source._FREE_EXPANSION", 0)
    content = gzip.compress(b"text,tags\n" + b"a" * 10**6 + b",b\n")
    with pytest.raises(io.ReadError, match="max_expansion=200"):
        read(content)
    assert len(read(content, limits=io.Limits(max_expansion=2000))) == 1


def test_reading_stops_before_memory_runs_out(read, small_pieces, monkeypatch):
    monkeypatch.setattr("scantly._support.memory.available_memory", lambda: 0)
    with pytest.raises(MemoryError, match="read_batches"):
        read("text,tags\n" + "a,b\n" * 99)


def test_a_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ImportError, match="'tables' extra"):
        read(b"PAR1")
