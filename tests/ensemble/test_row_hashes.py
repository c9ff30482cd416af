"""Model files and journals hold the hashes of rows' texts, so those are checked against hashlib."""

from hashlib import blake2b

from hypothesis import example, given
from hypothesis import strategies as st

from scantly._features.block import Rows
from scantly._features.fingerprints import fingerprints, row_hashes
from scantly._support.runtime import Job

CELLS = st.text(st.characters() | st.sampled_from(" \t\n\0\x1c\x85\xa0\u2003\u200bßΣİ\ud800"))


def digest(text):
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), "little")


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1))
@example([(f"Row  {number}", "") for number in range(10_000)])
def test_the_hashes_of_texts(cells):
    rows = Rows.of([list(column) for column in zip(*cells, strict=True)])
    folded = (" ".join(" \0 ".join(row).casefold().split()) for row in cells)
    cased = ("\0".join(" ".join(cell.split()) for cell in row) for row in cells)
    assert row_hashes(rows, Job(2)).tolist() == list(map(digest, folded))
    assert fingerprints(rows, Job(2)).tolist() == list(map(digest, cased))
