"""What an independent writer wrote is what is read, wherever the chunks happen to end."""

import csv
import json
import re
import unicodedata
from contextlib import suppress
from io import BytesIO, StringIO
from unittest.mock import patch

import arff
import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse as sp
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file

from scantly import io

CHARACTERS = st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" ,;'\"\\%{}?")
FLOATS = st.floats(allow_nan=False, allow_infinity=False) | st.just(0.0)
# What a format gives a meaning of its own: a tag's prefix, a one-hot entry, Excel's codes.
SYNTAX = re.compile(r"__label__|^[01](\.0)?$|^#N/A$|_x0|^```", re.IGNORECASE)
CHUNKS = st.sampled_from([7, 64, 2**21])


def phrases(alphabet=CHARACTERS):
    cleaned = st.text(alphabet, max_size=12).map(lambda s: unicodedata.normalize("NFC", s).strip())
    return cleaned.filter(lambda text: text and not SYNTAX.search(text))


TEXTS = phrases(CHARACTERS | st.sampled_from("\n\t"))
WORDS = phrases(st.characters(categories=["L", "N"]))
TAG_LISTS = st.lists(phrases(), max_size=3, unique=True)
RECORDS = st.lists(
    st.fixed_dictionaries({"text": TEXTS, "tags": TAG_LISTS}), min_size=1, max_size=6
)


@st.composite
def matrices(draw, values=FLOATS):
    n_rows, n_features, n_tags = (draw(st.integers(least, 5)) for least in (1, 1, 2))
    X = draw(arrays(float, (n_rows, n_features), elements=values))
    return X, draw(arrays(int, (n_rows, n_tags), elements=st.integers(0, 1)))


def read(content, chunk=2**21, **options):
    with patch("scantly.io._source.CHUNK", chunk):
        return io.read(
            BytesIO(content.encode() if isinstance(content, str) else content), **options
        )


def assert_holds(data, records):
    assert [record["text"] for record in records] == data.X
    assert data.tags == [record["tags"] for record in records]


@given(matrices(), st.booleans(), CHUNKS, st.data())
def test_arff(pair, sparse, chunk, data):
    X, Y = pair
    # liac-arff fails to quote these, though they would then mean something else.
    writable = TEXTS.filter(lambda text: text != "?" and not (sparse and "}" in text))
    texts = data.draw(st.lists(writable, min_size=len(X), max_size=len(X)))
    attributes = [(f"tag {j}", ["0", "1"]) for j in range(Y.shape[1])]
    attributes += [(f"x{j}", "REAL") for j in range(X.shape[1])] + [("note", "STRING")]
    rows = [[*y, *x, text] for y, x, text in zip(Y.tolist(), X.tolist(), texts, strict=True)]
    if sparse:
        rows = [{j: value for j, value in enumerate(row) if value != 0} for row in rows]
    text = arff.dumps({"relation": f"r: -C {Y.shape[1]}", "attributes": attributes, "data": rows})
    found = read(text, chunk, format="arff")
    assert found.X.pop("note") == texts
    assert_array_equal(np.column_stack([*found.X.values()]), X)
    assert_array_equal(found.Y.toarray(), Y)


def svmlight(X, Y, base):
    dump_svmlight_file(X, sp.csr_matrix(Y), file := BytesIO(), zero_based=not base, multilabel=True)
    return file.getvalue()


@given(matrices(st.floats(-1e300, 1e300) | st.just(0.0)), st.integers(0, 1), CHUNKS)
def test_libsvm(pair, base, chunk):
    X, Y = pair
    found = read(svmlight(X, Y, base), chunk, format="libsvm", index_base=base, n_features=len(X.T))
    assert_allclose(found.X.toarray(), X, rtol=1e-15)
    assert found.tags == [[str(j) for j in np.flatnonzero(row)] for row in Y]


@given(matrices(st.floats(-1e300, 1e300) | st.just(0.0)), CHUNKS)
def test_the_repository_format(pair, chunk):
    X, Y = pair
    found = read(b"%d %d %d\n" % (*X.shape, Y.shape[1]) + svmlight(X, Y, 0), chunk, format="xc")
    assert_allclose(found.X.toarray(), X, rtol=1e-15)
    assert_array_equal(found.Y.toarray(), Y)


@given(st.lists(st.tuples(phrases(), st.lists(WORDS, unique=True)), min_size=1), CHUNKS)
def test_fasttext(rows, chunk):
    text = "".join(
        " ".join([text, *(f"__label__{t}" for t in tags)]) + "\r\n" for text, tags in rows
    )
    records = [{"text": " ".join(text.split()), "tags": tags} for text, tags in rows]
    assert_holds(read(text, chunk, format="fasttext"), records)


@given(RECORDS, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-16"]), st.booleans())
def test_delimited_text(records, separator, encoding, as_python):
    writer = csv.writer(file := StringIO(), delimiter=separator)
    writer.writerow(["text", "tags"])
    writer.writerows([r["text"], (repr if as_python else json.dumps)(r["tags"])] for r in records)
    assert_holds(read(file.getvalue().encode(encoding)), records)


@given(matrices(), st.sampled_from(".,"))
def test_tables_of_numbers(pair, decimal):
    X, Y = pair
    names = [f"x{j}" for j in range(X.shape[1])] + [f"tag_{chr(97 + j)}" for j in range(Y.shape[1])]
    rows = [names, *(map(repr, x + y) for x, y in zip(X.tolist(), Y.tolist(), strict=True))]
    found = read(
        "\n".join(map(";".join, rows)).replace(".", decimal), decimal=decimal, format="csv"
    )
    assert_array_equal(found.X, X)
    assert_array_equal(found.Y.toarray(), Y)


@given(RECORDS, st.sampled_from([None, 1]), st.booleans(), CHUNKS)
def test_json(records, indent, as_list, chunk):
    values = [records] if as_list else records
    text = "\n".join(json.dumps(value, indent=indent, ensure_ascii=as_list) for value in values)
    assert_holds(read(text, chunk, format="json"), records)


@settings(max_examples=25)
@given(RECORDS)
def test_xlsx(records):
    book = openpyxl.Workbook()
    for row in [["text", "tags"], *([r["text"], json.dumps(r["tags"])] for r in records)]:
        book.active.append(row)
    book.save(file := BytesIO())
    assert_holds(read(file.getvalue()), records)


@settings(max_examples=40)
@given(RECORDS)
@example([{"text": "a", "tags": tags} for tags in ([], ["x"], ["y"])])
def test_parquet(records):
    pq.write_table(pa.Table.from_pylist(records), file := BytesIO(), row_group_size=2)
    assert_holds(read(file.getvalue()), records)


@given(matrices(st.floats(-9, 9)), st.integers(1, 6), CHUNKS)
def test_batches_add_up_to_the_whole(pair, size, chunk):
    X, Y = pair
    content = b"%d %d %d\n" % (*X.shape, Y.shape[1]) + svmlight(X, Y, 0)
    with patch("scantly.io._source.CHUNK", chunk):
        batches = list(io.read_batches(BytesIO(content), size, format="xc"))
    assert [len(batch) for batch in batches] == [
        len(X[i : i + size]) for i in range(0, len(X), size)
    ]
    assert (sp.vstack([batch.X for batch in batches]) != read(content, format="xc").X).nnz == 0
    assert_array_equal(sp.vstack([batch.Y for batch in batches]).toarray(), Y)


PIECES = [
    *"\n\n\n\r\t,,;| \"'[]{}:<>#%?.-é\0\\",
    *("0", "1", "1.5", "1,234", "2 3", "a", "b c", "text", "tags", "id", "null", "Total", "sep=;"),
    *(
        '"text":',
        '"tags":',
        "__label__",
        "@relation r\n",
        "@attribute a ",
        "real",
        "{0,1}",
        "@data\n",
    ),
]


@pytest.mark.filterwarnings("ignore:.*is taken as one tag")
@settings(max_examples=1000)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join),
    st.sampled_from([None, "arff", "libsvm", "xc", "fasttext", "csv", "csv", "json"]),
)
def test_any_text_gives_sound_data_or_a_read_error(text, format):
    with suppress(io.ReadError):
        data = read(text, format=format)
        columns = data.X.values() if isinstance(data.X, dict) else [data.X]
        assert {np.shape(column)[0] for column in columns} == {len(data.tags), data.Y.shape[0]}
