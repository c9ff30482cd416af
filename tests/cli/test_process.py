"""The command as a process: streams that are closed or full, and Ctrl-C."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from scantly.cli._opening import source_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs sh and /dev/full")
COMMAND = [sys.executable, "-m", "scantly"]


@pytest.fixture
def shell(tmp_path, tagger, recipes):
    def run(line):
        names = os.environ | {"MODEL": str(tagger), "DATA": str(recipes)}
        line = f"{shlex.join(COMMAND)} {line}"
        return subprocess.run(
            ["sh", "-c", line], cwd=tmp_path, env=names, capture_output=True, text=True, check=False
        )

    return run


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--version >&-", "standard output: it is closed."),
        ("--help >/dev/full", "standard output: No space left on device."),
        ('predict "$MODEL" "$DATA" >&-', "standard output: it is closed."),
    ],
)
def test_a_stream_that_cannot_be_used_gets_one_line(shell, line, cause):
    done = shell(line)
    assert done.returncode == 1
    assert done.stderr.endswith(cause + "\n")
    assert (done.stderr.count("Error"), "Traceback" in done.stderr) == (1, False)


def test_closed_standard_input_is_named(monkeypatch):
    monkeypatch.setattr("sys.stdin", None)
    with pytest.raises(ValueError, match="standard input is closed"):
        source_of(None)


def test_work_that_goes_to_a_file_needs_no_stream(shell, tmp_path):
    assert shell('predict "$MODEL" "$DATA" -o out.csv <&- >&- 2>/dev/full').returncode == 0
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert (lines[0], len(lines)) == ("row,id,tags,scores", 151)


def test_a_message_that_cannot_be_shown_stays_out_of_the_results(shell):
    done = shell("trian 2>&-")
    assert (done.returncode, done.stdout) == (2, "")


# Sends Ctrl-C when a module is first imported, from code that would hide a KeyboardInterrupt.
INTERRUPTED_IMPORT = """
import runpy, signal, sys
wanted, sys.argv[1:] = sys.argv[1], ["info", "a.csv"]
class Finder:
    def find_spec(self, name, *where):
        if name == wanted:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                raise RuntimeError("could not initialise")
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
runpy.run_module("scantly", run_name="__main__")
"""


@pytest.mark.parametrize("module", ["typer", "numpy"])
def test_ctrl_c_during_start_up_is_quiet(module):
    command = [sys.executable, "-c", INTERRUPTED_IMPORT, module]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (130, "")


def test_ctrl_c_while_writing_leaves_the_old_file_and_no_draft(scantly, tagger, monkeypatch):
    def interrupted(*arguments, **named):
        yield {"row": 1}
        assert len(list(Path().iterdir())) == 2
        raise KeyboardInterrupt

    Path("out.csv").write_text("old")
    monkeypatch.setattr("scantly._workflow.predicting.predict", interrupted)
    scantly("predict", tagger, "--text", "tea", "-o", "out.csv", status=130)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("out.csv", "old")]


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "scantly", "train", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert loaded.isdisjoint({"numpy", "scipy", "sklearn", "onnxruntime", "uvicorn", "openpyxl"})
