"""No command replaces people's work, and what it writes is as private as what it read."""

import os
import stat
import sys
from pathlib import Path

import pytest

from cli.sheets import dishes, edit, load, save
from scantly._support import atomic
from scantly._workflow import training

FILL = ("fill", "a.csv", "-o", "b.csv", "--encoder", "none")


@pytest.fixture
def filled(scantly):
    save("a.csv", dishes())
    scantly(*FILL, "--save-model", "m")


@pytest.mark.usefixtures("filled")
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({60: {"suggested": "cake"}}, "people's labels on 1 row"),
        ({60: {"Kind": "soup"}, 61: {"Kind": "soup"}}, "people's labels on 2 rows"),
        ({0: {"Kind": "cake"}}, "people's labels on 1 row"),
        ({60: {"suggested": None}}, "people's labels on 1 row"),
        ({60: {"Remark": "ask the cook"}}, "1 filled cell"),
    ],
)
def test_an_edited_copy_is_replaced_only_on_request(scantly, change, cause):
    edit("b.csv", change)
    before = Path("b.csv").read_bytes()
    for command in [FILL, ("predict", "m", "a.csv", "--keep-columns", "-o", "b.csv")]:
        notes = scantly(*command, status=1).err
        assert (cause in notes, "Training" in notes) == (True, False)
    assert "people's labels" in scantly("predict", "m", "a.csv", "-o", "b.csv", status=1).err
    assert "not a model" in scantly("train", "a.csv", "-o", "b.csv", status=1).err
    assert Path("b.csv").read_bytes() == before
    scantly(*FILL, "--overwrite")
    assert Path("b.csv").read_bytes() != before


@pytest.mark.usefixtures("filled")
def test_a_copy_whose_labels_the_input_has_is_replaced(scantly):
    edit("b.csv", {60: {"suggested": "cake"}})
    edit("a.csv", {0: {"Kind": "pie"}, 60: {"Kind": "cake"}})
    scantly(*FILL)
    assert [load("b.csv")[at]["suggested"] for at in (0, 60)] == ["pie", "cake"]
    for _ in range(2):
        scantly("predict", "m", "a.csv", "-o", "records.csv")


@pytest.mark.usefixtures("filled")
def test_another_months_labels_are_not_replaced(scantly):
    save("a.csv", dishes(seed=1))
    assert "people's labels on 45 rows" in scantly(*FILL, status=1).err


@pytest.mark.usefixtures("filled")
def test_a_copy_but_no_original_may_take_its_own_place(scantly):
    edit("b.csv", {60: {"suggested": "cake"}})
    options = ("--encoder", "none", "--overwrite")
    scantly("fill", "b.csv", "-o", "b.csv", *options)
    assert load("b.csv")[60]["source"] == "corrected"
    assert "overwritten" in scantly("fill", "a.csv", "-o", "a.csv", *options, status=1).err


@pytest.mark.usefixtures("filled")
def test_a_copy_that_is_saved_during_training_is_left_alone(scantly, monkeypatch):
    train = training.train
    monkeypatch.setattr(
        training, "train", lambda *given: edit("b.csv", {60: {"Kind": "cake"}}) and train(*given)
    )
    assert "Wrote b-2.csv" in scantly(*FILL).err
    assert load("b.csv")[60]["Kind"] == "cake"


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.parametrize(("mode", "expected"), [(0o600, 0o600), (0o440, 0o640), (0o666, 0o644)])
def test_files_are_as_private_as_the_input(scantly, mode, expected):
    usual = os.umask(0o022)
    try:
        save("a.csv", dishes())
        scantly(*FILL)
        Path("a.csv").chmod(mode)
        scantly(*FILL, "--save-model", "m")
        scantly("train", "a.csv", "-o", "trained", "--label-columns", "Kind")
        scantly("predict", "m", "a.csv", "-o", "records.csv")
    finally:
        os.umask(usual)
    names = ["b.csv", "m", "trained", "records.csv"]
    assert [stat.S_IMODE(Path(name).stat().st_mode) for name in names] == [expected] * 4


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="needs to give a file away")
def test_what_one_group_may_read_is_not_opened_to_another(scantly):
    save("a.csv", dishes()).chmod(0o640)
    os.chown("a.csv", -1, os.getegid() + 1)
    scantly(*FILL)
    assert stat.S_IMODE(Path("b.csv").stat().st_mode) == 0o600


@pytest.mark.skipif(os.name != "posix", reason="needs fcntl")
def test_on_macos_the_drive_is_asked_to_empty_its_own_cache(tmp_path, monkeypatch):
    import fcntl

    asked = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, command: asked.append(command))
    with atomic.replacing(tmp_path / "file") as file:
        file.write(b"rows")
    assert asked == [51]
