import pytest
from numpy.testing import assert_array_equal

from scantly import io


def test_libsvm_rows_may_lack_tags_and_have_spaces_after_commas(read):
    data = read("# note\n10, 2 1:0.5 3:1\n 2:2\n\n3:1 # note\n2\n", "a.txt")
    assert data.tags == [["2", "10"], [], [], ["2"]]
    assert (data.tag_names, data.feature_names) == (["2", "10"], ["1", "2", "3"])
    assert_array_equal(data.X.toarray(), [[0.5, 0, 1], [0, 2, 0], [0, 0, 1], [0, 0, 0]])


@pytest.mark.parametrize("mark", ",;|")
def test_a_table_whose_text_is_a_time_of_day_is_not_libsvm(read, mark):
    data = read(f"text{mark}tags\n10:30{mark}late\n", "a.txt")
    assert (list(data.X), data.tags) == (["10:30"], [["late"]])


def test_the_index_base_is_not_guessed_again(read):
    from_zero, from_one = read("1 0:1 2:1\n", "a.txt"), read("1 1:1 3:1\n", "a.txt")
    assert_array_equal(read("1:5\n", "b.txt", like=from_zero).X.toarray(), [[0, 5, 0]])
    assert_array_equal(read("1:5 9:1\n", "b.txt", like=from_one.layout).X.toarray(), [[5, 0, 0]])
    with pytest.raises(io.ReadError, match="line 2: found index 0"):
        read("1:5\n0:5\n", "b.txt", like=from_one)


@pytest.mark.parametrize("most_held", [0, 1000])
def test_every_batch_has_the_base_and_width_of_the_whole(
    write, small_pieces, monkeypatch, most_held
):
    monkeypatch.setattr("scantly.io._svmlight._MOST_HELD", most_held)
    batches = list(io.read_batches(write("1 1:1\n" * 50 + "2 0:1 6:1\n", "a.svm"), 20))
    assert [batch.X.shape for batch in batches] == [(20, 7), (20, 7), (11, 7)]
    assert batches[0].X[0, 1] == 1


def test_explicit_base_and_width(read):
    assert_array_equal(read("1 1:4\n", "a", index_base=0, n_features=3).X.toarray(), [[0, 4, 0]])
    with pytest.raises(io.ReadError, match=r"line 1: .*beyond `n_features=` 3"):
        read("1 7:4\n", "a", n_features=3)


def test_both_forms_of_the_repository_format_agree(write, read):
    one = read("3 4 5\n4,0 1:2 3:1\n\n 0:7\n\n", "train.txt")
    write("3 5\n0:1 4:1\n\n\n", "trn_X_Y.txt")
    two = read("3 4\n1:2 3:1\n\n0:7\n", "trn_X_Xf.txt")
    for data in (one, two):
        assert (data.tags, data.Y.shape) == ([["0", "4"], [], []], (3, 5))
        assert_array_equal(data.X.toarray(), [[0, 2, 0, 1], [0, 0, 0, 0], [7, 0, 0, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 4 5\n0 1:1\n", "1 rows, but its header declares 2"),
        ("1 4 5\n0 1:1\n0 1:1\n", "more rows than the 1"),
        ("2 4 5\n0 1:1\n5 1:1\n", "line 3: the tag '5' is not among the 5"),
        ("1 4 5\n0 4:1\n", "line 2: .*beyond the 4 columns"),
        ("1 1:1\n1 1:1 1:2\n", "line 2: index 1 occurs twice"),
        ("1 1:1\n1 1:nan\n", "line 2: .*not a finite number"),
        ("1 1:1\n1 2 1:1\n", "line 2: expected tags with commas"),
        ("__label__a one\n__label__ b two\n", "line 2: __label__ has no tag"),
    ],
)
def test_a_fault_is_named(read, text, message):
    with pytest.raises(io.ReadError, match=message):
        read(text, "a.txt")


def test_another_width_is_refused_with_both_numbers(read):
    with pytest.raises(io.ReadError, match="6 features, but 4"):
        read("1 6 5\n0 1:1\n", "b.txt", like=read("1 4 5\n0 1:1\n", "a.txt"))


def test_fasttext_tags_may_stand_anywhere(read):
    data = read("__label__a One\ttwo __label__007\n\nNo tags\nEnd __label__NA,__label__a\n", "a")
    assert data.X == ["One two", "No tags", "End"]
    assert data.tags == [["a", "007"], [], ["NA", "a"]]


def test_plain_lines_keep_their_commas_and_empty_lines(read):
    lines = ["Bread, butter; jam", "", "Tea at 5:30, or\u2028later", '"Cake" is a word']
    assert lines == read("\n".join(lines), "a.txt").X
