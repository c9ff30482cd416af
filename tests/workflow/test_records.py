import pytest

from scantly._workflow.records import as_spreadsheet_text


@pytest.mark.parametrize("text", ["-1", "+1", "-0.5", "-.5", "-1,5", "+2E-3", "-5%", "-1|+1"])
def test_a_number_is_written_plainly(text):
    assert as_spreadsheet_text(text) == text


def test_a_list_of_negative_scores_is_written_plainly():
    assert as_spreadsheet_text([-0.25, -1e-05]) == "-0.25|-1e-05"


@pytest.mark.parametrize(
    "text", ["=1", "-1+2", "+1-A1", "-e1", "-inf", "@1", " -1*2", "-1|'x'!A0", "－1", "-1(2)"]
)
def test_a_formula_stays_text(text):
    assert as_spreadsheet_text(text) == "'" + text
