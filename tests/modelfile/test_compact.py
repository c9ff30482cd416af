import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scantly._modelfile.compact import rounded_directions, rounded_shares
from scantly._modelfile.values import decode, encode

X = np.random.default_rng(0).normal(size=(3000, 40)).astype(np.float32)
X[5] = 0
SHARES = np.exp(-3 * abs(X))
COUNTS = np.arange(5000)


def test_rounding_keeps_the_shares():
    assert_allclose(rounded_shares(SHARES), SHARES, rtol=0.032, atol=2e-6)


def test_rounding_keeps_the_directions():
    lengths = np.linalg.norm(X, axis=1, keepdims=True).clip(min=1e-9)
    assert_allclose(rounded_directions(X), X / lengths, atol=0.004)
    assert_allclose(np.linalg.norm(rounded_directions(X[6:]), axis=1), 1, atol=1e-6)


@pytest.mark.parametrize(
    ("matrix", "bytes_a_value"),
    [
        (rounded_directions(X), 1),
        (rounded_shares(SHARES), 1),
        (SHARES, 4),
        (X.astype(np.float64), 4),
        (X / np.float64(3), 8),
        (COUNTS, 2),
        (COUNTS - 1, 8),
        (COUNTS.astype(np.int32) * 14, 4),
        (np.array(["a long name", "another"])[COUNTS % 2], 2),
        (X, 4),
        (np.vstack([rounded_directions(X), X[:1]]), 4),
        (np.full((80, 80), np.nan, np.float32), 4),
        (np.full((80, 80), 1e30, np.float32), 4),
    ],
)
def test_an_array_is_narrowed_only_if_that_loses_nothing(matrix, bytes_a_value):
    arrays = []
    node = encode(matrix, arrays)
    assert arrays[-1].itemsize == bytes_a_value
    assert_array_equal(decode(node, dict(enumerate(arrays))), matrix, strict=True)


@pytest.mark.parametrize(
    ("name", "arrays"),
    [
        ("directions", [np.zeros(3, np.int8)]),
        ("directions", [np.zeros((2, 2), np.int64)]),
        ("directions", []),
        ("choices", [np.array(["a"]), np.ones(1, np.uint16)]),
        ("choices", [np.ones(1, np.uint16)]),
        ("other", [np.ones(1, np.uint16)]),
    ],
)
def test_other_arrays_are_refused(name, arrays):
    with pytest.raises(ValueError, match=r"compact array|subscripts"):
        decode({"compact": [name, list(range(len(arrays)))]}, dict(enumerate(arrays)))
