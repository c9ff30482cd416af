import pytest

from scantly._workflow.doubts import doubts_about_classes

CLASSES = ["cat", "dog", "guinea pig"]


@pytest.mark.parametrize(
    "name",
    [
        *["cat or dog", "Cat OR Dog?", "either cat or dog", "cat or fox", "cat and/or dog"],
        *["cat/dog", "cat / guinea pig", "cat & dog", "cat+dog", "cat and dog", "cat, dog"],
        *["cat?", "cat (?)", "?cat", "(cat)", "maybe cat", "cat (probably)", "cat.", "cat*"],
        *["Cat", "CAT", "ｃａｔ", "guinea  pig", "guinea_pig", "Guinea-Pig", "guineapig"],
        *["?", "???", "n/a", "Not sure", "TBD", "-"],
    ],
)
def test_a_doubtful_name_is_shown_once(name):
    (doubt,) = doubts_about_classes([*CLASSES, name])
    assert repr(name) in doubt


@pytest.mark.parametrize(
    "names",
    [
        ["spam", "not spam"],
        ["-1", "1"],
        ["C", "C++", "C#", "TCP/IP", "R&D"],
        ["A", "A-", "A+", "1-2", "12", "1.2", "10", "100", "1"],
        ["sport", "sport/tennis", "black or white", "arts and crafts", "arts"],
    ],
)
def test_names_that_only_look_odd_pass(names):
    assert list(doubts_about_classes(names)) == []
