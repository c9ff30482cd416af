import numpy as np
import pytest
from numpy.testing import assert_array_equal

from scantly import io

HEADER = (
    "@relation 'r: -C 2'\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute x numeric\n@data\n"
)
UNMARKED = "@relation r\n@attribute x real\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n5,0,1\n"


def xml(*names):
    nested = "".join(f'<label name="{name}">' for name in names) + "</label>" * len(names)
    return f'<labels xmlns="http://mulan.sourceforge.net/labels">{nested}</labels>'


def test_quoting_escapes_comments_and_letter_case(read):
    data = read(
        "% note\n@RELATION \"r: -C -1\"\n\n@Attribute 'the size'\tREAL % note\n"
        "@attribute note STRING\n@attribute day date 'yyyy-MM-dd'\n"
        "@attribute 'it\\'s' {no, yes}\n@DATA\n"
        "1e2, 'a, \\'b\\' 5%\\n', 2001-02-03, yes % note\n?,?,?,?\n -1 , \"?\" , ?, 'no'\n",
        "a.arff",
    )
    assert data.X["note"] == ["a, 'b' 5%\n", "", "?"]
    assert_array_equal(data.X["the size"], [100, np.nan, -1])
    assert data.tags == [["it's"], [], []]
    assert "Not used: 'day'." in data.notes


def test_an_omitted_nominal_is_its_first_value(read):
    data = read(
        "@relation 'r: -C 1'\n@attribute t {1,0}\n@attribute n {3,5}\n@attribute hue {red,blue}\n"
        "@data\n{}\n{0 0, 1 5, 2 blue}\n",
        "a.arff",
    )
    assert data.feature_names == ["n", "hue=red", "hue=blue"]
    assert_array_equal(data.X.toarray(), [[3, 1, 0], [5, 0, 1]])
    assert data.tags == [["t"], []]


@pytest.mark.parametrize("name", ["x.arff", "x-train.arff", "x_test.fold1.arff.gz"])
def test_the_xml_beside_it_may_nest_and_outranks_meka(write, read, name):
    write(xml("x", "a"), "x.xml")
    data = read(HEADER + "1,0,0\n0,1,1\n", name)
    assert (data.feature_names, data.tags) == (["b"], [["a"], ["x"]])


@pytest.mark.parametrize("relation", ["'r: -c 2'", "'r: -x 5 -C 2-weka.filters.Reorder -C 1'"])
def test_mekas_option_and_values_between_spaces(read, relation):
    header = HEADER.replace("'r: -C 2'", relation).replace("0,1", "0 1")
    data = read(header + "1 0  2.5\n0\t1 3\n", "a.arff")
    assert (data.tags, data.X.tolist()) == ([["a"], ["b"]], [[2.5], [3]])


@pytest.mark.parametrize("relation", ["'r -C 0.25'", "'r-weka.classifiers.functions.SMO -C 1'"])
def test_wekas_own_options_name_no_tags(read, relation):
    content = f"@relation {relation}\n@attribute x real\n@attribute k {{p,q}}\n@data\n5,q\n"
    assert read(content, "a.arff").tags == [["q"]]


def test_tags_must_be_named_somehow(write, read):
    with pytest.raises(io.ReadError, match="`tag_file=` or `tag_columns=`"):
        read(UNMARKED, "a.arff")
    assert read(UNMARKED, "a.arff", tag_columns=["a", "b"]).tags == [["b"]]
    assert read(UNMARKED, "a.arff", tag_file=write(xml("a", "b"), "other.xml")).tags == [["b"]]
    with pytest.raises(io.ReadError, match="not attributes: 'c'"):
        read(UNMARKED, "a.arff", tag_file=write(xml("a", "c"), "other.xml"))


@pytest.mark.parametrize("classes", [("cat", "dog"), ("0", "1")])
def test_a_last_nominal_attribute_is_the_class(read, classes):
    text = "@relation r\n@attribute x real\n@attribute c {{{0},{1}}}\n@data\n1,{1}\n2,?\n3,{0}\n"
    assert read(text.format(*classes), "a.arff").tags == [[classes[1]], [], [classes[0]]]


def test_strings_may_hold_the_id_the_text_and_the_tags(read):
    text = "@relation r\n@attribute id string\n@attribute s string\n@attribute t string\n@data\n"
    data = read(text + "k1,'Rye bread','a;b'\n", "a.arff", tag_columns="t")
    assert (data.ids, data.X, data.tags) == (["k1"], ["Rye bread"], [["a", "b"]])


def test_like_matches_attributes_by_name_and_needs_no_tags(read):
    start = "@relation 'r: -C 1'\n@attribute t {0,1}\n@attribute x real\n@attribute y real\n@data\n"
    train = read(start + "1,2,3\n", "a.arff")
    new = "@relation n\n@attribute y real\n@attribute z real\n@attribute x real\n@data\n7,8,9\n"
    assert_array_equal(read(new, "b.arff", like=train).X, [[9, 7]])
    assert_array_equal(read("Y,X\n7,9\n", like=train).X, [[9, 7]])
    with pytest.raises(io.ReadError, match="no column 'x'"):
        read(new.replace(" x ", " w "), "b.arff", like=train)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,0\n", "line 6: the row has 2 values, but 3"),
        (HEADER + "1,0,1,5\n", "line 6: the row has 4 values"),
        (HEADER + "1,0,1\n2,0,1\n", 'line 7: "a" is "2"'),
        (HEADER + "1,0,inf\n", "not a finite number"),
        (HEADER + "{0 1, 0 1}\n", "index 0 occurs twice"),
        (HEADER + "{1000000000000 1}\n", "beyond the limit set by the 3 declared"),
        (HEADER + "{0 1, 2 0.\n", "expected }"),
        (HEADER + "1,0,'1\n", "never closed"),
        (HEADER, "no rows"),
        (HEADER.replace("@data\n", ""), "no @data line"),
        (HEADER.replace(" b ", " a "), 'line 3: the attribute "a" is declared twice'),
        (HEADER.replace("numeric", "relational"), "line 4: relational"),
        (HEADER.replace("-C 2", "-C 9"), "-C 9, but it has 3 attributes"),
        (HEADER.replace("b {0,1}", "b numeric") + "1,2,0\n", "a tag must be 0 or 1"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, text, message):
    with pytest.raises(io.ReadError, match=f"a.arff.*{message}"):
        read(text, "a.arff")
