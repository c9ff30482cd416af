"""Our decoder against libbz2."""

import bz2
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scantly import io
from scantly.io._source import open_source

RUNS = st.lists(st.tuples(st.binary(max_size=9), st.integers(1, 600)), max_size=5).map(
    lambda runs: b"".join(piece * count for piece, count in runs)
)


def decompress(tmp_path, content):
    (path := tmp_path / "data.bz2").write_bytes(content)
    with open_source(path, io.Limits(), []) as source:
        return b"".join(source.chunks())


@given(st.lists(RUNS | st.binary(max_size=2000), min_size=1, max_size=3), st.integers(20, 5000))
def test_streams_round_trip(tmp_path_factory, contents, chunk):
    compressed = b"".join(map(bz2.compress, contents))
    with patch("scantly.io._source.CHUNK", chunk):
        assert decompress(tmp_path_factory.getbasetemp(), compressed) == b"".join(contents)


@pytest.mark.parametrize("level", [1, 9])
def test_full_blocks_with_long_codes(tmp_path, level):
    random = np.random.default_rng(0)
    skewed = random.geometric(0.3, 10**6).astype(np.uint8).tobytes()
    content = skewed + random.bytes(10**5) + b"abc" * 10**5
    assert decompress(tmp_path, bz2.compress(content, level) + bytes(9)) == content


def test_any_cut_or_changed_byte_is_noticed_or_harmless(tmp_path):
    content = b"text,tags\n" + b"some words,a tag\n" * 9
    sound = bz2.compress(content)
    for place in range(10, len(sound)):
        with pytest.raises(io.ReadError, match="damaged or cut off"):
            decompress(tmp_path, sound[:place])
        try:
            found = decompress(
                tmp_path, sound[:place] + bytes([sound[place] ^ 16]) + sound[place + 1 :]
            )
        except io.ReadError:
            continue
        assert found == content
