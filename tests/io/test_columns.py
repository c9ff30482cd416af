import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from scantly import io


def tags_of(read, cells, **options):
    return read("text\ttags\n" + "".join(f"row\t{c}\n" for c in cells), "a.tsv", **options).tags


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["sauce cheese", "cheese", "egg sauce"],
            [["sauce", "cheese"], ["cheese"], ["egg", "sauce"]],
        ),
        (["cs.LG cs.CV", "cs.CV"], [["cs.LG", "cs.CV"], ["cs.CV"]]),
        (["Science Fiction", "Crime Fiction"], [["Science Fiction"], ["Crime Fiction"]]),
        (["ice cream", "tea", "ice cream"], [["ice cream"], ["tea"], ["ice cream"]]),
        (["#a #b", "__label__c __label__d"], [["#a", "#b"], ["c", "d"]]),
        (["[a, b]", "[c]", "set()"], [["a", "b"], ["c"], []]),
        (["[0, 1, 1]", "[1, 0, 0]", ""], [["1", "2"], ["0"], []]),
        (["History, Modern; France", "Art"], [["History, Modern", "France"], ["Art"]]),
        (["a; b", "b, c", "c"], [["a", "b"], ["b", "c"], ["c"]]),
        (["ripe", "not ripe"] * 2, [["ripe"], ["not ripe"]] * 2),
        (["Tea (green, black), jam", "jam"], [["Tea (green, black)", "jam"], ["jam"]]),
        (["1 0 1", "0 0 0"], [["0", "2"], []]),
        (["[1. 3.]", "[2.]"], [["1", "3"], ["2"]]),
        (["a,a,b", "[draft]"], [["a", "b"], ["[draft]"]]),
        (["[1, 2.50]", "[3 4]", "{a,b}", "[]"], [["1", "2.50"], ["3", "4"], ["a", "b"], []]),
    ],
)
def test_the_tag_separator_is_found(read, cells, expected):
    assert tags_of(read, cells) == expected


def test_doubtful_spaces_need_an_option(read):
    cells = ["Modern Art", "Art", "Art History"]
    assert tags_of(read, cells, tag_separator="") == [[cell] for cell in cells]
    assert tags_of(read, cells, tag_separator=" ")[0] == ["Modern", "Art"]
    with pytest.raises(io.ReadError, match=r"may be one tag or several.*`tag_separator=`"):
        tags_of(read, ["Modern Art", "Art", "Art Of War"])


def test_spaces_with_no_evidence_either_way_are_kept_with_a_warning(read):
    with pytest.warns(UserWarning, match="'red blue' is taken as one tag"):
        assert tags_of(read, ["red blue", "green"]) == [["red blue"], ["green"]]


def test_a_phrase_that_recurs_whole_is_kept_with_a_warning(read):
    with pytest.warns(UserWarning, match="'green tea' is taken as one tag"):
        assert tags_of(read, ["green tea", "tea", "jam"] * 3)[0] == ["green tea"]


def test_fasttext_tags_in_a_file_named_csv(read):
    for text in ("__label__a,one two\n__label__b,three\n", "__label__a one two\n__label__b three"):
        data = read(text)
        assert (data.X, data.tags) == (["one two", "three"], [["a"], ["b"]])


def test_a_separator_may_first_show_late(read, small_pieces):
    assert tags_of(read, ["a"] * 30 + ["a|b"])[-1] == ["a", "b"]


def test_a_tag_key_may_first_show_late(read, small_pieces):
    assert read('{"text": "a"}\n' * 30 + '{"text": "b", "tags": ["x"]}', "a").tags[-1] == ["x"]


def test_like_keeps_the_separator_of_training(read):
    train = read("text,tags\na,x;y\n")
    assert tags_of(read, ["big cat", "cat"], like=train) == [["big cat"], ["cat"]]


def test_lookalike_tags_are_reported(read):
    assert "'CAT', 'cat' look alike" in read("text,tags\na,cat\nb,CAT\n").notes[-1]


def test_unquoted_tabs_keep_their_quotation_marks(read):
    data = read('"Open\t<u:a>\n"Whole"\t<u:b> <u:a>\nclosed"\t<u:b>\n', "a.tsv")
    assert data.X == ['"Open', '"Whole"', 'closed"']
    assert data.tags == [["u:a"], ["u:b", "u:a"], ["u:b"]]


def test_tabs_that_a_spreadsheet_quoted(read):
    data = read('"Two\nlines"\t<u:a>\n"A\ttab"\t<u:b>\n', "a.tsv")
    assert (data.X, data.tags) == (["Two\nlines", "A\ttab"], [["u:a"], ["u:b"]])


def test_usual_names_decide_and_the_notes_say_so(read):
    data = read("ID,Year,Title,Abstract,Keywords\n007,1999,Bread,Of rye,a;b\n8,2001,Tea,,b\n")
    assert (data.X, data.ids) == (["Bread\nOf rye", "Tea"], ["007", "8"])
    assert_array_equal(data.Y.toarray(), [[1, 1], [0, 1]])
    notes = " ".join(data.notes)
    assert all(said in notes for said in ("at ','", "at ';'", "'Keywords'", "Not used: 'Year'"))


def test_named_columns_may_mix_text_and_numbers(read):
    text = "k,name,Price,kind,x\n1,Tea,2.5,a,u\n2,Jam,,b,v\n"
    data = read(
        text, text_columns="NAME", number_columns="price", tag_columns="kind", id_column="k"
    )
    assert (data.X["name"], data.tags, data.ids) == (["Tea", "Jam"], [["a"], ["b"]], ["1", "2"])
    assert_array_equal(data.X["Price"], [2.5, np.nan])
    with pytest.raises(io.ReadError, match=r"no column 'kinds'.*Is it 'kind'"):
        read(text, tag_columns="kinds")


def test_two_candidates_for_the_tags_need_an_option(read):
    with pytest.raises(io.ReadError, match="'tags', 'labels' could hold the tags"):
        read("text,tags,labels\na,b,c\n")


@pytest.mark.parametrize(
    ("yes", "no"), [("1", "0"), ("1.0", "0.0"), ("1e0", "０"), ("TRUE", "false"), ("x", "")]
)
def test_a_column_for_each_tag(read, yes, no):
    data = read(f"text,sweet,sour\nJam,{yes},{no}\nLime,{no},{yes}\nRice,{no},{no}\n")
    assert (data.tags, data.tag_names) == ([["sweet"], ["sour"], []], ["sweet", "sour"])


@pytest.mark.parametrize("slip", ["2", "NaN", "maybe"])
def test_a_slip_in_a_tag_column_is_named(read, slip):
    with pytest.raises(io.ReadError, match=f"line 8: 'sour' is '{slip}', but a tag must be 0 or 1"):
        read("text,sweet,hot,sour\n" + "Jam,1,0,0\nLime,0,0,1\n" * 3 + f"Rice,0,1,{slip}\n")


def test_binary_columns_among_measurements(read):
    assert read("x,z,a,b\n2.5,3,1,0\n4,5,0,1\n").tags == [["a"], ["b"]]
    assert read("f,tag_a,tag_b,g\n1,1,0,0\n0,0,1,1\n").feature_names == ["f", "g"]
    scattered = "a1,x,a2,z\n1,2.5,0,3\n0,4,1,5\n"
    with pytest.raises(io.ReadError, match="could be tags or features"):
        read(scattered)
    assert read(scattered, tag_columns="a*").tags == [["a1"], ["a2"]]
    assert read(scattered, tag_columns=[]).X.shape == (2, 4)


def test_the_one_mostly_empty_column_holds_the_classes(read):
    rows = "".join(
        f"0,{n},{n % 2},{label}\n" for n, label in enumerate(["3", "3|4", "3", *[""] * 5])
    )
    data = read("p0,p1,p2,digit\n" + rows)
    assert (data.X.shape, data.tags[:4]) == ((8, 3), [["3"], ["3", "4"], ["3"], []])


@pytest.mark.parametrize("header", ["", "x,y,species\n", "x,y,species\ncm,(kg),\n"])
def test_measurements_and_a_class(read, header):
    data = read(header + "1,2.5,cat\n3,4,\n5,6,cat\n")
    assert_array_equal(data.X, [[1, 2.5], [3, 4], [5, 6]])
    assert data.tags == [["cat"], [], ["cat"]]


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-0.25", ""],
        ["1234,5", "-0,25", "NA"],
        ["1.234,5", "−0,25", "?"],
        ["1,234.5", "(0.25)", "n/a"],
        ["1\xa0234,50 €", "0,25-", "#N/A"],
        ["１２３４．５", "-25%", "null"],
        ["1.2345E+03", "-.25", "NaN"],
    ],
)
def test_numbers_as_people_write_them(read, cells):
    data = read("x;label\n" + "".join(f"{cell};a\n" for cell in cells))
    assert_array_equal(data.X.ravel(), [1234.5, -0.25, np.nan])


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1,234", 1234, 1.234), ("1.234", 1.234, 1234)]
)
def test_a_doubtful_decimal_mark_needs_an_option(read, cell, point, comma):
    text = f"x;label\n5;a\n{cell};b\n"
    with pytest.raises(io.ReadError, match=f"line 3: 'x' is '{cell}'.*`decimal=`"):
        read(text)
    assert [read(text, decimal=mark).X[1, 0] for mark in ".,"] == [point, comma]


@pytest.mark.parametrize("cell", ["about 3", "inf", "1e999", "#DIV/0!", "1_0", "2,5"])
def test_a_slip_among_numbers_is_named(read, cell):
    with pytest.raises(io.ReadError, match=f"line 4: 'x' is '{cell}', not a finite number"):
        read(f"x;label\n1.5;a\n2;b\n{cell};a\n")


def test_embeddings_in_lists(read):
    records = [{"vector": [0.5, 1.0], "tags": [1, 2]}, {"vector": [2.0, 3.0], "tags": [2]}]
    for content in (json.dumps(records), pd.DataFrame(records).to_parquet()):
        data = read(content, "data")
        assert_array_equal(data.X, [[0.5, 1], [2, 3]])
        assert (data.feature_names, data.tags) == (["vector[0]", "vector[1]"], [["1", "2"], ["2"]])


def test_like_matches_columns_by_name(read):
    train = read("a,b,label\n1,2,x\n")
    assert_array_equal(read("extra,B,A\n7,8,9\n", like=train).X, [[9, 8]])
    with pytest.raises(io.ReadError, match="no column 'b'"):
        read("a,c\n1,2\n", like=train)


def test_like_repeats_what_had_to_be_said_for_the_training_data(read):
    said = {"header": False, "text_columns": "1", "tag_columns": "3", "tag_separator": ""}
    train = read("tea;x;Doe, Jane\njam;y;Roe, Jo\n", **said)
    data = read("pie;z;Poe\nale;w;Doe, Jane\n", like=train)
    assert (data.X, data.tags) == (["pie", "ale"], [["Poe"], ["Doe, Jane"]])


def test_like_keeps_the_header_and_the_separators_of_training(read):
    bare = read("Ripe pears here;fruit\nOld bikes there;sport\nMore pears;fruit\n")
    assert read("summary;fruit\nplums;fruit\n", like=bare).X == ["summary", "plums"]
    assert read("figs\nred plums\n", like=bare).X == ["figs", "red plums"]
    named = read("text~tags\na~Art, Modern; Maps\nb~Maps\n", separator="~")
    assert read("text~tags\nc, d~Art, Early\n", like=named).tags == [["Art, Early"]]
    with pytest.raises(io.ReadError, match=r"no column 'text'.*`header=`"):
        read("figs\nred plums\n", like=named)


def test_a_usual_name_among_columns_of_zeros_and_ones(read):
    rows = "".join(f"row {n},{n % 2},{n // 3 % 2},{n // 4}\n" for n in range(8))
    with pytest.raises(io.ReadError, match="`tag_columns=`"):
        read("text,list,class,module\n" + rows)


def test_dates_among_measurements(read):
    data = read("day,size,label\n2024-03-01,3,a\n,4,b\n")
    assert_array_equal(data.X["day"], np.array(["2024-03-01", "NaT"], dtype="datetime64[s]"))
    with pytest.warns(UserWarning, match="'day' is read as text. Write dates as"):
        read("day,size,label\n01/03/2024,3,a\n02/03/2024,4,b\n")


def test_y_is_the_class_unless_it_is_a_coordinate(read):
    assert read("x1,x2,y\n1,2,0\n3,4,2\n").tags == [["0"], ["2"]]
    assert read("x,y\n1,2\n3,4\n").X.shape == read("a,y\n1,2.5\n3,4\n").X.shape == (2, 2)


def test_a_text_model_reads_text_with_no_column_names(read):
    train = read("title,abstract,tags\na,b,x\n")
    assert read("one\ntwo\n", "a.txt", like=train).X == ["one", "two"]
    assert read("Some longer words of text\t<u:a>\n", "a.tsv", like=train).tags == [["u:a"]]


def test_one_column_keeps_commas_and_quoted_empty_rows(read):
    assert read('text\nBread, butter\n""\n\n"Tea, jam"\n').X == ["Bread, butter", "", "Tea, jam"]


def test_the_header_can_be_placed_or_denied(read):
    text = "text,tags\nnom,sorte\nPain,a\n"
    assert read(text, header=2, tag_columns="sorte").X == ["Pain"]
    assert read(text, header=False, tag_columns="2").X == ["text", "nom", "Pain"]


@pytest.mark.parametrize(
    "options",
    [
        {"format": "pdf"},
        {"encoding": "rot13"},
        {"separator": "ab"},
        {"index_base": 2},
        {"header": -1},
    ],
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        read("text,tags\na,b\n", **options)
