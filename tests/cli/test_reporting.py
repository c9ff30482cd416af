"""Figures come with their uncertainty, and the library's advice names flags."""

from pathlib import Path

import pytest

from scantly import load
from scantly.cli._reading import with_flags

RELEASED = Path(__file__).parents[1] / "modelfile" / "version1" / "command-tag.scantly"


def test_info_shows_the_intervals_and_the_caution_of_a_model(scantly, tagger):
    model = load(tagger)
    added = {"intervals": {"ndcg_at_5": [0.5, 0.975]}, "caution": "There are too few rows."}
    model.report_ |= added
    model.save("model")
    shown = scantly("info", "model").out
    assert all(text in shown for text in ("95% intervals", "(50.0% to 97.5%)", added["caution"]))
    facts = scantly("info", "model", "--json").json()
    assert facts | added == facts
    assert facts["held_out"] == model.report_["held_out"]


def test_the_figures_of_a_released_model_are_said_to_flatter(scantly):
    facts = scantly("info", RELEASED, "--json").json()
    assert facts["intervals"] == {}
    assert "may be high" in facts["caution"]


def test_evaluate_says_when_the_rows_are_too_few(scantly, tagger, table):
    path = table("few.csv", [("title", "tags"), *[("tea cup", "drink")] * 4])
    shown = scantly("evaluate", tagger, path).out
    # Wilson's lower bound for 4 of 4 is 4 / (4 + 1.96²).
    assert "100.0% (51.0% to 100.0%)" in shown
    assert "With 4 rows to judge by, there are too few" in shown


@pytest.mark.parametrize(
    ("python", "flags"),
    [
        ("see `tag_separator=` and `format=`", "see --tag-separator and --input-format"),
        ("pass `encoding='cp1250'`.", "pass --encoding 'cp1250'."),
        ("pass `quotes=False` or `header=False`", "pass --no-quotes or --header 0"),
        ("`groups=` has no flag", "`groups=` has no flag"),
    ],
)
def test_options_are_spelt_as_flags(python, flags):
    assert with_flags(python) == flags


@pytest.mark.filterwarnings("ignore")
def test_a_warning_of_the_reader_is_one_of_the_command(scantly, table):
    rows = [("text", "tags"), ("a loaf", "rye bread"), ("a cup", "iced tea")]
    (line,) = scantly("info", table("a.csv", rows)).err.splitlines()
    assert line.startswith("Warning: ")
    assert "--tag-separator" in line
