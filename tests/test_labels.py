"""Labels given in Python as they come out of a file that was not parsed."""

import numpy as np
import pandas as pd
import pytest

from scantly._labels.classes import read_labels
from scantly._labels.tags import read_tags

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    "y",
    [
        ["['a', 'b']", "['a']"],
        ["['a' 'b']", "[]"],
        ["[1. 0. 0.]", "[0. 1. 0.]"],
        ["{a,b}", "{a}"],
        ["a; b", "c"],
        ["a#b", "a", "b"],
        ["a b", "a", "b"],
        ["a, b", "b, c", "a, c"],
    ],
)
def test_a_lone_string_stays_whole_but_a_list_in_it_draws_a_warning(y):
    with pytest.warns(UserWarning, match="look like lists") as caught:
        tags = read_tags(pd.Series(y))
    tags.warn_if_suspect()
    assert (tags.names.tolist(), len(caught)) == (sorted(y), 1)
    with pytest.warns(UserWarning, match="look like lists"):
        read_labels(y, len(y), -1)


def test_names_that_only_resemble_lists_draw_none():
    read_tags(["Art, Modern", "History, Early", "C#", "not spam", "spam", "[draft]", "TCP/IP"])
    read_tags([["a; b"], ["c"]]).warn_if_suspect()


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, [], ""])
@pytest.mark.parametrize("row", [list, tuple, np.array, lambda flags: np.array(flags, float)])
def test_unlabelled_rows_among_zeros_and_ones(gap, row):
    y = [gap, row([0, 1, 0]), row([1, 0, 1])]
    for given in (y, pd.Series(y)):
        assert read_tags(given).matrix.toarray().tolist() == [[0, 0, 0], [0, 1, 0], [1, 0, 1]]
        assert read_labels(given, 3, -1).candidates.tolist() == [[1, 1, 1], [0, 1, 0], [1, 0, 1]]


def test_short_lists_of_ids_are_still_ids():
    assert read_tags([[0, 1], None, [1]]).matrix.toarray().tolist() == [[1, 1], [0, 0], [0, 1]]
    with pytest.raises(ValueError, match="differ in length: 3 and 4"):
        read_tags([[0, 1, 0], [1, 0, 0, 1]])


def test_an_empty_string_is_no_label():
    y = ["a", "", "b", " "]
    assert read_tags(y).names.tolist() == ["a", "b"]
    for given in (y, np.array(y)):
        assert read_labels(given, 4, -1).labelled.tolist() == [True, False, True, False]


def test_lists_that_were_cut_wrongly_draw_a_warning():
    with pytest.warns(UserWarning, match="pieces of brackets"):
        read_tags([text.split(",") for text in ("['a', 'b']", "['b', 'c']")]).warn_if_suspect()
