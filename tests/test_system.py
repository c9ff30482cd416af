"""Memory limits in control groups, and the drafts of killed writers."""

import multiprocessing
import os
import signal

import pytest

from scantly._support import memory
from scantly._support.atomic import replacing


@pytest.mark.parametrize(
    ("line", "mount", "limit", "used", "unlimited"),
    [
        ("0::/jobs/ours/step", "", "memory.max", "anon", "max"),
        ("4:memory:/jobs/ours/step", "memory", "memory.limit_in_bytes", "total_rss", 2**63),
    ],
)
def test_the_tightest_of_nested_limits_holds(
    tmp_path, monkeypatch, line, mount, limit, used, unlimited
):
    groups = {
        "": (unlimited, 9000),
        "jobs": (8000, 7000),
        "jobs/ours": (5000, 100),
        "jobs/ours/step": (unlimited, 100),
        "jobs/theirs": (10, 0),
    }
    for group, (most, taken) in groups.items():
        (folder := tmp_path / mount / group).mkdir(parents=True, exist_ok=True)
        (folder / limit).write_text(f"{most}\n")
        (folder / "memory.stat").write_text(f"file 7\n{used} {taken}\n")
    (tmp_path / "own").write_text(f"9:cpu,cpuacct:/jobs/theirs\n{line}\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    assert memory.available_memory() == 1000


def die_while_writing(path):
    with replacing(path) as file:
        file.write(b"half")
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_drafts_of_killed_writers_do_not_pile_up(tmp_path):
    for name in ("a", "a", "b"):
        child = multiprocessing.get_context("fork").Process(
            target=die_while_writing, args=[tmp_path / name]
        )
        child.start()
        child.join()
        assert len(list(tmp_path.iterdir())) == 1
    with replacing(tmp_path / "a") as file:
        file.write(b"whole")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_a_living_writer_keeps_its_draft(tmp_path):
    with replacing(tmp_path / "a") as slow:
        with replacing(tmp_path / "a") as quick:
            quick.write(b"first")
        slow.write(b"second")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"second"]
