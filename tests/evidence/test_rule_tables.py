import re
from io import BytesIO

import numpy as np
import pandas as pd
import polars as pl
import pytest

from made_up_payments import payments
from scantly import io
from scantly._evidence.rules import Rules
from scantly._support.runtime import Job


def matches(rules, texts, threads=1):
    return Rules.of(rules).matches([texts], {}, Job(threads)).toarray() > 0


@pytest.mark.parametrize("threads", [1, 3])
def test_matches_are_those_of_pythons_own_patterns(threads):
    texts = [*payments()[0], "", "CAFÉ crème", "Straße 12"]
    patterns = [rf"n{at}\d$" for at in range(1, 40)] + [r"\bcafé\b", "^uber|lamp ltd", r"\d\d\b"]
    found = matches([{"label": "a", "pattern": one} for one in patterns], texts, threads)
    expected = [[bool(re.search(one, text, re.I)) for one in patterns] for text in texts]
    assert found.tolist() == expected


@pytest.mark.parametrize(
    ("sought", "text"),
    [
        ("c++ (a.b) [x] #1 $5 a-b&c~", "see C++ (A.B) [X] #1 $5 a-b&c~"),
        ("uber eats", "UBER\xa0 EATS"),
        ("café", "CAFE\u0301"),
        (711, "shop 711"),
    ],
)
def test_contains_takes_its_text_as_it_is_seen(sought, text):
    assert matches([{"label": "a", "contains": sought}], [text, "other"]).tolist() == [[1], [0]]


def test_a_pattern_that_would_hang_other_engines_ends():
    assert not matches([{"label": "a", "pattern": "(a+)+$"}], ["a" * 100_000 + "!"]).any()


@pytest.mark.parametrize(
    "content",
    [
        b'label,contains,pattern,column\nx,UBER,,\n\ny,,"a|b{1,2}",Payee\n',
        "Label;Contains;Pattern;Column;Why\r\n"
        "x; UBER ;;;taxis\r\n;;;;\r\ny;;a|b{1,2};Payee;\r\n".encode("utf-16"),
    ],
)
def test_a_file_as_spreadsheets_save_it(content):
    assert io.read_rules(BytesIO(content)) == [
        {"label": "x", "contains": "UBER", "line": 2},
        {"label": "y", "pattern": "a|b{1,2}", "column": "Payee", "line": 4},
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("y,,(a", "unclosed group.*under contains"),
        ("y,,(?=a)b", "look-around"),
        ("y,,((a?){100}){100}", "repetitions"),
        (",b,", "no label"),
        ("y,,", "neither"),
        ("y,a,b", "both"),
    ],
)
def test_a_bad_rule_names_its_line(tmp_path, row, cause):
    (tmp_path / "rules.csv").write_text(f"label,contains,pattern\nx,a,\n{row}\n")
    with pytest.raises(io.ReadError, match=rf"rules\.csv, line 3: .*{cause}"):
        io.read_rules(tmp_path / "rules.csv")


def test_a_table_with_other_headings_is_told_the_right_ones():
    with pytest.raises(io.ReadError, match=r"'word', 'kind'.*label, then contains or pattern"):
        io.read_rules(BytesIO(b"word,kind\nuber,transport\n"))


@pytest.mark.parametrize("form", [dict, pd.DataFrame, pl.DataFrame])
def test_rules_may_be_a_table(form):
    table = form({"label": np.array([1, 2]), "contains": ["a", None], "pattern": [None, "b+"]})
    assert Rules.of(table).rules == [{"label": 1, "contains": "a"}, {"label": 2, "pattern": "b+"}]


def test_other_forms_are_refused():
    with pytest.raises(TypeError, match="list of dicts"):
        Rules.of([("transport", "UBER")])
    with pytest.raises(ValueError, match="row 1 of rules"):
        Rules.of([{"label": "a", "contains": "a"}, {"label": "a", "pattern": "["}])
