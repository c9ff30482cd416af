"""Whatever fitted state may hold comes back the same, in type as well as in value."""

import json
from io import BytesIO

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from numpy.testing import assert_array_equal

from scantly._modelfile import container
from scantly._modelfile.values import decode, encode

DTYPES = st.sampled_from(["?", "u1", "i2", "i4", "u4", "i8", "f2", "f4", "f8", "U3", "S2", "M8[s]"])
SHAPES = npst.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4)
ARRAYS = npst.arrays(DTYPES.map(np.dtype), SHAPES)
KEYS = st.none() | st.booleans() | st.integers() | st.text(st.characters()) | st.binary()
LEAVES = st.one_of(
    KEYS,
    st.floats(),
    st.sets(st.integers()) | st.frozensets(st.text()),
    ARRAYS,
    ARRAYS.map(np.transpose),
    ARRAYS.map(lambda array: array[::2] if array.ndim else array),
    st.sampled_from(["?", "u1", "i8", "f4", "f8", "U3"]).map(np.dtype).flatmap(npst.from_dtype),
    st.lists(st.text() | st.integers()).map(lambda items: np.array(items, dtype=object)),
    st.builds(
        lambda kind, dense: kind(dense),
        st.sampled_from([sp.csr_matrix, sp.csr_array]),
        npst.arrays(st.sampled_from(["f4", "f8", "i8"]), npst.array_shapes(min_dims=2, max_dims=2)),
    ),
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


def round_trip(value):
    arrays, file = [], BytesIO()
    container.write(file, {"value": encode(value, arrays)}, arrays)
    file.seek(0)
    header = container.read_header(file)
    return decode(header["value"], dict(enumerate(container.read_arrays(file, header["arrays"]))))


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, dict):
        assert_same(list(found.items()), list(expected.items()))
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif sp.issparse(expected):
        assert_same(found.toarray(), expected.toarray())
    elif isinstance(expected, np.ndarray):
        assert_array_equal(found, expected, strict=True)
        assert found.flags.f_contiguous >= expected.flags.f_contiguous
        assert found.flags.writeable
    else:
        assert found == expected or (found != found and expected != expected)


@settings(max_examples=300)
@given(VALUES)
def test_round_trip(value):
    assert_same(round_trip(value), value)


def test_the_file_is_little_endian_whatever_the_array():
    assert_same(round_trip(np.array([1.5, 2], dtype=">f8")), np.array([1.5, 2]))


@pytest.mark.parametrize("value", [object(), print, np.zeros(2, "i4,i4"), sp.eye(2).tocoo(), 1j])
def test_anything_else_is_refused(value):
    with pytest.raises(TypeError, match="a model file cannot hold"):
        encode([value], [])


@pytest.mark.parametrize(
    "text",
    [
        '{"eval": "1"}',
        '{"array": 1}',
        '[{"array": 0}, {"array": 0}]',
        '{"scalar": ["|O", "0000000000000000"]}',
        '{"objects": [[1], [1000000000000]]}',
    ],
)
def test_a_value_that_save_never_writes_is_refused(text):
    with pytest.raises(ValueError, match=r"unknown value|cannot reshape"):
        decode(json.loads(text), {0: np.zeros(1)})
