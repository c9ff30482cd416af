"""predict --keep-columns puts what predict gives beside the user's own columns."""

from pathlib import Path

import pytest
from openpyxl import Workbook, load_workbook
from scipy.special import expit, logit

from cli.sheets import OURS
from scantly import load

NEW = "owner,title\nAda,tea juice cup\n,\n=B1,leek broth ladle rye oven dough\n"


def test_a_pipe_gets_its_own_rows_back_with_the_predictions(scantly, tagger):
    rows = scantly("predict", tagger, "--keep-columns", stdin=NEW).rows()
    plain = scantly("predict", tagger, "--format", "json", stdin=NEW).json()
    assert [row["owner"] for row in rows] == ["Ada", "", "=B1"]
    for row, record in zip(rows[::2], plain, strict=True):
        assert row["suggested"] == "; ".join(record["tags"])
        slope, shift, _ = load(tagger).report_["confidence"].values()
        mean = expit(slope * logit(record["scores"]) + shift).mean()
        assert float(row["confidence"]) == pytest.approx(mean, abs=1e-3)
    assert len(plain[1]["tags"]) == 2


def test_a_workbook_needs_a_file_of_its_own_kind(scantly, tagger):
    book = Workbook()
    for row in [("title", "n"), ("tea juice cup", "=1+1")]:
        book.active.append(row)
    book.save("a.xlsx")
    command = ("predict", tagger, "a.xlsx", "--keep-columns")
    for more, cause in [
        ((), "such as -o predicted.xlsx"),
        (("-o", "b.csv"), "Call it b.xlsx"),
        (("-o", "a.xlsx"), "overwritten"),
        (("-o", tagger), "overwritten"),
        (("--format", "csv"), "takes no --text or --format"),
    ]:
        assert cause in scantly(*command, *more, status=1).err
    assert [path.name for path in Path().iterdir()] == ["a.xlsx"]
    scantly(*command, "-o", "b.xlsx", "-k", 1)
    header, row = load_workbook("b.xlsx").active.values
    assert header == ("title", "n", *OURS)
    assert row[:3] == ("tea juice cup", "=1+1", "drink")
