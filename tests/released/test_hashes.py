"""Stored models and journals know their rows by these values, which the release gave."""

import numpy as np

from scantly._features.block import Rows
from scantly._features.fingerprints import fingerprints, row_hashes
from scantly._support.runtime import Job

ROWS = Rows(
    {
        "text": [["Rye  Loaf", "café"]],
        "categories": [["a", "B"]],
        "numbers": [np.array([[1.5, 1e9 + 1], [np.nan, 0]])],
    }
)


def test_rows_have_the_hashes_that_they_had():
    assert row_hashes(ROWS, Job(1)).tolist() == [8196511287379273962, 14369739948215508216]
    assert fingerprints(ROWS, Job(1)).tolist() == [3290347012181676007, 13723908252119628835]
