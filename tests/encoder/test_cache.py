import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from encoder.toy_encoder import expected
from scantly import Encoder
from scantly._encoder import cache as cache_module
from scantly._encoder.tokens import Tokenizer

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TEXTS = [f"{'red ' * (at % 7)}apple confidential{at}" for at in range(1200)]


def check(encoder):
    assert_allclose(encoder.transform(TEXTS), expected(TEXTS), atol=1e-6)


def test_a_text_is_encoded_once_and_never_stored(toy, cache, encoded):
    first = Encoder(toy).transform(TEXTS[:1000])
    assert_array_equal(Encoder(toy).transform(TEXTS)[:1000], first)
    assert encoded == TEXTS
    assert b"confidential" not in cache.read_bytes()


def test_no_cache_or_another_folder(toy, cache, tmp_path):
    check(Encoder(toy, cache=False))
    check(Encoder(toy, cache=tmp_path / "new" / "place"))
    assert (tmp_path / "new" / "place" / cache.name).exists()
    assert not cache.parent.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="has no modes")
def test_the_cache_is_private_even_if_it_was_made_otherwise(toy, cache):
    def modes():
        return [path.stat().st_mode & 0o777 for path in (cache.parent, cache)]

    for shared_folder, wanted in [(False, 0o700), (False, 0o700), (True, 0o755)]:
        if shared_folder:
            (cache.parent / "notes.txt").touch()
        Encoder(toy).transform(["tea"])
        assert modes() == [wanted, 0o600]
        cache.parent.chmod(0o755)
        cache.chmod(0o644)


def test_the_oldest_vectors_make_room(toy, cache, encoded, monkeypatch):
    monkeypatch.setenv("SCANTLY_CACHE_MB", "1")
    texts = [str(at) for at in range(25_000)]
    Encoder(toy).transform(texts)
    assert cache.stat().st_size < 1.15e6
    encoded.clear()
    Encoder(toy).transform(texts[:10] + texts[-5000:])
    assert encoded == texts[:10]
    monkeypatch.setenv("SCANTLY_CACHE_MB", "1 GB")
    with pytest.raises(ValueError, match="SCANTLY_CACHE_MB"):
        Encoder(toy).transform(texts)


@pytest.mark.parametrize("damage", ["replaced", "cut", "one bit", "other table"])
def test_a_damaged_cache_costs_one_warning_and_heals(toy, cache, encoded, damage):
    vector = Encoder(toy).transform(TEXTS)[0].tobytes()
    content = cache.read_bytes()
    if damage == "replaced":
        cache.write_bytes(b"not a database" * 100)
    elif damage == "cut":
        cache.write_bytes(content[: len(content) // 2])
    elif damage == "one bit":
        cache.write_bytes(content.replace(vector, vector[:3] + bytes([vector[3] ^ 1]) + vector[4:]))
    else:
        with closing(sqlite3.connect(cache)) as database:
            database.executescript("DROP TABLE entries; CREATE TABLE entries (other)")
    with pytest.warns(UserWarning, match="was damaged") as caught:
        check(Encoder(toy))
    assert len(caught) == 1
    encoded.clear()
    check(Encoder(toy))
    assert not encoded


@pytest.mark.parametrize("obstacle", ["a file", "a folder", "a lock"])
def test_an_unusable_cache_costs_one_warning(toy, cache, obstacle, monkeypatch, request):
    if obstacle == "a file":
        cache.parent.touch()
    elif obstacle == "a folder":
        cache.mkdir(parents=True)
    else:
        Encoder(toy).transform(["tea"])
        monkeypatch.setattr(cache_module, "_PATIENCE_SECONDS", 0)
        other = sqlite3.connect(cache)
        request.addfinalizer(other.close)
        other.execute("BEGIN EXCLUSIVE")
    with pytest.warns(UserWarning, match="cannot be used") as caught:
        check(Encoder(toy))
    assert len(caught) == 1


def test_ctrl_c_keeps_the_work_done(toy, encoded, monkeypatch):
    encoder, batches = Encoder(toy, n_jobs=1), Tokenizer.groups
    encoder.transform([])

    def interrupted(self, texts):
        yield from batches(self, texts[:400])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Tokenizer, "groups", interrupted)
        with pytest.raises(KeyboardInterrupt):
            encoder.transform(TEXTS)
    encoded.clear()
    check(encoder)
    assert 800 <= len(encoded) < len(TEXTS)


WRITER = """
import itertools, sys, scantly
encoder = scantly.Encoder(sys.argv[1], n_jobs=1)
for turn in itertools.count():
    encoder.transform([f"{'tea ' * (at % 9)}{turn} {at}" for at in range(1500)])
    print(turn, flush=True)
"""


def test_two_processes_at_once_and_both_killed(toy, cache, encoded):
    command = [sys.executable, "-W", "error::UserWarning", "-c", WRITER, toy]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as one,
        subprocess.Popen(command, stdout=subprocess.PIPE) as other,
    ):
        try:
            for writer in (one, other):
                assert [int(writer.stdout.readline()) for _ in range(4)] == [0, 1, 2, 3]
            # The journal exists only in the middle of a write.
            while not cache.with_name(f"{cache.name}-journal").exists() and one.poll() is None:
                time.sleep(0.0005)
            assert (one.poll(), other.poll()) == (None, None)
        finally:
            one.kill()
            other.kill()
    texts = [f"{'tea ' * (at % 9)}{turn} {at}" for turn in range(4) for at in range(1500)]
    assert_allclose(Encoder(toy).transform(texts), expected(texts), atol=1e-6)
    assert not encoded
    check(Encoder(toy))
    with closing(sqlite3.connect(cache)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
