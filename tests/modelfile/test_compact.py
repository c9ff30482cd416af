import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from scantly._modelfile.compact import rounded_directions, rounded_halves
from scantly._modelfile.values import decode, encode

X = np.random.default_rng(0).normal(size=(3000, 40)).astype(np.float32)
X[5] = 0


def test_rounding_keeps_the_directions():
    lengths = np.linalg.norm(X, axis=1, keepdims=True).clip(min=1e-9)
    assert_allclose(rounded_directions(X), X / lengths, atol=0.004)
    assert_allclose(np.linalg.norm(rounded_directions(X[6:]), axis=1), 1, atol=1e-6)


@pytest.mark.parametrize(
    ("matrix", "bytes_a_value"),
    [
        (rounded_directions(X), 1),
        (rounded_halves(X), 2),
        (X, 4),
        (np.vstack([rounded_directions(X), X[:1]]), 4),
        (np.full((2, 2), np.nan, np.float32), 4),
        (np.full((2, 2), 1e30, np.float32), 4),
    ],
)
def test_a_matrix_is_narrowed_only_if_that_loses_nothing(matrix, bytes_a_value):
    arrays = []
    node = encode(matrix, arrays)
    assert arrays[0].itemsize == bytes_a_value
    assert_array_equal(decode(node, dict(enumerate(arrays))), matrix, strict=True)


@pytest.mark.parametrize("array", [np.zeros(3, np.int8), np.zeros((2, 2), np.int64)])
def test_another_array_is_refused(array):
    with pytest.raises(ValueError, match="compact matrix"):
        decode({"compact": 0}, {0: array})
