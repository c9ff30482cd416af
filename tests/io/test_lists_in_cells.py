"""Lists of names, of 0 and 1 and of numbers, as the libraries themselves print them."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from scantly import io

pytestmark = pytest.mark.filterwarnings("error")


def postgres(items):
    cells = (json.dumps(item) if {*' ,"'} & {*str(item)} else str(item) for item in items)
    return "{" + ",".join(cells) + "}"


PRINTERS = {
    "python": str,
    "tuple": lambda items: str(tuple(items)),
    "json": json.dumps,
    "numpy": lambda items: str(np.array(items)),
    "numpy repr": lambda items: repr(np.array(items)),
    "numpy scalars": lambda items: str(list(np.array(items))),
    "pandas array": lambda items: str(pd.array(items)),
    "postgres": postgres,
}
GAPS = ["", "nan", "None", "<NA>", "NULL", "\\N", "[]"]


def saved(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize("printer", PRINTERS)
def test_names(read, printer):
    rows = [["pear tree", "thé", "a, b"], ["007"], [f"a long name {n}" for n in range(9)]] * 2
    cells = [*map(PRINTERS[printer], rows), *GAPS]
    assert read(saved(text="words", tags=cells)).tags == rows + [[]] * len(GAPS)


@pytest.mark.parametrize("kind", [int, float, bool])
@pytest.mark.parametrize("printer", PRINTERS)
def test_zeros_and_ones(read, printer, kind):
    rows = [[kind(place in on) for place in range(45)] for on in ([0, 44], [], [7])]
    cells = [*GAPS, *map(PRINTERS[printer], rows)]
    assert read(saved(text="words", tags=cells)).tags[-4:] == [[], ["0", "44"], [], ["7"]]


@pytest.mark.parametrize("printer", PRINTERS)
def test_vectors(read, printer):
    vectors = np.random.default_rng(0).normal(size=(3, 12)) * [[1], [1e-7], [1e3]]
    cells = ["", *map(PRINTERS[printer], vectors.tolist())]
    data = read(saved(embedding=cells, tags=list("abab")))
    assert_allclose(data.X, [[np.nan] * 12, *vectors], rtol=1e-5)


@pytest.mark.parametrize(
    "holder",
    [
        lambda items: pd.Series(items, name="tag", index=range(8, 8 + len(items)), dtype=object),
        pd.Categorical,
        lambda items: dict.fromkeys(items).keys(),
    ],
)
def test_what_a_grouped_column_leaves_in_a_cell(read, holder):
    rows = [["pear tree", "a, b", "007"], [], ["bike"]]
    assert read(saved(text="words", tags=[str(holder(row)) for row in rows])).tags == rows


def test_a_vector_beside_text_stays_one_column(read):
    content = saved(text=["pear", "bike"], v=["[1 2]", "[3 4]"], tags=["a", "b"])
    data = read(content, text_columns="text", number_columns="v")
    assert (data.X["text"], data.X["v"].tolist()) == (["pear", "bike"], [[1, 2], [3, 4]])
    assert list(read(content, like=data).X) == ["text", "v"]
    # A model from the first release knows each place as a column of its own.
    released = {"text_columns": ["text"], "number_columns": ["v"]}
    assert list(read(content, like=released).X) == ["text", "v[0]", "v[1]"]


def test_postgresql_truth_values_and_lone_words(read):
    assert read(saved(text="w", tags=["{t,f,f}", "{f,t,t}"])).tags == [["0"], ["1", "2"]]
    assert read(saved(text="w", tags=["{pear}", "", "{bike}"])).tags == [["pear"], [], ["bike"]]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"v": [str(np.ones(2000))] * 2, "tags": ["a", "b"]}, r"line 2.*cut short.*tolist"),
        ({"text": "w", "tags": [str(np.zeros(2000))] * 2}, "cut short"),
        ({"text": "w", "tags": [str(pd.Series(["pear"] * 99))] * 2}, "cut short"),
        ({"v": ["[1, 2]", "[1, 2, 3]"], "tags": ["a", "b"]}, "line 3.*not a list of 2 numbers"),
        ({"text": "w", "tags": ["[1, 0, 0]", "[0, 1]"]}, "differ in length: 2 and 3"),
        ({"text": "w", "tags": ["[1, 0, 0]", "[0, 2, 0]"]}, "hold 2, where 0 or 1"),
        ({"text": "w", "tags": ["[0.9 0.1]", "[0.3 0.7]"]}, "hold 0.9, where 0 or 1"),
        ({"text": "w", "tags": ["[1, 0, 0]", "pear"]}, "'pear' stands among"),
    ],
)
def test_a_damaged_list_is_refused(read, columns, message):
    with pytest.raises(io.ReadError, match=message):
        read(saved(**columns))


@pytest.mark.parametrize("depth", [600, 1400, 5000])
def test_deep_brackets_need_no_deep_recursion(read, depth):
    assert read(saved(text="w", tags=["[" * depth + '"a"' + "]" * depth])).tags == [["a"]]


@pytest.mark.parametrize(
    ("cells", "shown"),
    [
        (["(pear; bike)", "(pear; shed)"], r"pieces of brackets.*'\(pear'"),
        (["'pear', 'bike'", "'pear'"], "in quotes"),
        (["deque(['pear'])", "deque([])"], "whole lists"),
        (["pear#bike", "shed#pear"], "kept whole"),
        (["pear / bike", "pear", "bike"], "lists of other tags: 'pear / bike'"),
        ([f"export;{'ab'[n % 2]}" for n in range(12)], "Every row has 'export'"),
        ([f"ref-{n}" for n in range(12)], "12 of the 12 tags occur only once: 'ref-0'"),
    ],
)
def test_tags_that_look_misread_draw_a_warning(read, cells, shown):
    with pytest.warns(UserWarning, match=f"{shown}.*`tag_separator=`"):
        read(saved(text="words", tags=cells))
