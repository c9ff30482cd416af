"""The journals of every release give their answers back, on the rows that they were given for."""

import json
import shutil
from pathlib import Path

import pytest

from review.conftest import Served
from scantly import Review, io

FOLDERS = sorted(Path(__file__).parent.glob("journal*/*"))


@pytest.fixture(params=FOLDERS, ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def stored(request, tmp_path):
    """The sheet, beside its journal and copies, and the answers by row."""
    folder = shutil.copytree(request.param, tmp_path / request.param.name)
    answers = json.loads((folder / "answers.json").read_text())
    sheet = next(path for path in folder.glob("sheet.*") if path.suffix != ".journal")
    return sheet, {int(row): labels for row, labels in answers.items()}


def test_python_goes_on_from_the_journal(stored):
    sheet, answers = stored
    task = "tag" if sheet.parent.name == "tags" else "classify"
    review = Review(io.read(sheet).X, task=task, encoder=None, journal=f"{sheet}.journal")
    assert {step.row: list(step.accept) for step in review.steps if step.accept} == answers
    assert review.undo() == (50, (), (), True)


def test_the_page_goes_on_from_the_journal(stored):
    sheet, answers = stored
    server = Served(sheet)
    state = server.call("state")
    server.kill()
    assert (state["n_answers"], state["last"]["row"]) == (len(answers), 50)
