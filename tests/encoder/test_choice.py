"""What the estimators do with `encoder=`, and with the identity in a model file."""

import shutil

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose

from encoder.toy_encoder import embeddings, expected, unit, write_graph, write_model
from scantly import Encoder
from scantly._encoder import EncoderUnavailable, reopen, resolve

TEXTS = ["red apple", "tea", "red apple"]


class Letters:
    """Counts of bytes, projected at random."""

    def __init__(self, seed=0, noise=0.0):
        self.weights = np.random.default_rng(seed).normal(size=(256, 16))
        self.weights += noise * np.random.default_rng(9).normal(size=(256, 16))

    def encode(self, texts):
        return [self.weights[list(text.encode())].sum(axis=0).tolist() for text in texts]


class Returning:
    def __init__(self, encode):
        self.encode = encode


def test_every_way_to_name_a_folder(toy):
    given = Encoder(toy)
    for encoder in (toy, str(toy), given):
        with sklearn.config_context(transform_output="pandas"):
            vectors = resolve(encoder, 1, False).transform(TEXTS)
        assert isinstance(vectors, np.ndarray)
        assert_allclose(vectors, expected(TEXTS), atol=1e-6)
    assert vars(given) == vars(Encoder(toy))
    assert resolve(given, 3, False).n_jobs == 3
    assert resolve(Encoder(toy, n_jobs=2), 3, False).n_jobs == 2


@pytest.mark.parametrize("encoder", [True, 3, b"auto", Letters, ["auto"]])
def test_what_is_no_encoder(encoder):
    with pytest.raises(TypeError, match="encoder must be"):
        resolve(encoder, 1, False)


def test_an_object_gives_unit_float32_rows():
    encoder = resolve(Letters(), 1, False)
    texts = [*TEXTS, *map(str, range(1500))]
    vectors = encoder.transform([*texts, None])
    assert (vectors.dtype, encoder.identity.width) == (np.float32, 16)
    assert_allclose(vectors[:-1], unit(np.array(Letters().encode(texts))), atol=1e-6)
    assert not vectors[-1].any()


@pytest.mark.parametrize(
    ("encode", "message"),
    [
        (lambda texts: np.ones(len(texts)), "one row for each text"),
        (lambda texts: np.ones((1, 4)), "one row for each text"),
        (lambda texts: np.ones((len(texts), 0)), "one row for each text"),
        (lambda texts: np.eye(len(texts)), "the same width"),
        (lambda texts: np.full((len(texts), 4), np.nan), "NaN"),
        (lambda texts: texts, "matrix of numbers"),
    ],
)
def test_an_objects_output_is_checked(encode, message):
    with pytest.raises((TypeError, ValueError), match=f"Returning.encode .*{message}"):
        resolve(Returning(encode), 1, False).transform(TEXTS)


def test_reopening_a_folder(toy, tmp_path):
    identity = resolve(toy, 1, False).identity
    assert reopen(identity).identity == identity
    moved = shutil.move(toy, tmp_path / "moved")
    with pytest.raises(EncoderUnavailable, match=r"load\(path, encoder="):
        reopen(identity)
    assert_allclose(reopen(identity, moved).transform(TEXTS), expected(TEXTS), atol=1e-6)
    with pytest.raises(ValueError, match="the files of"):
        reopen(identity, Letters())


def test_other_weights_are_an_error(toy, tmp_path):
    identity = Encoder(toy).identity
    loaded = Encoder(write_model(tmp_path / "other", seed=2))
    loaded.transform(TEXTS)
    write_graph(toy / "onnx" / "model.onnx", embeddings(seed=1))
    for encoder in (None, toy, loaded):
        with pytest.raises(ValueError, match="other weights"):
            reopen(identity, encoder)


def test_reopening_an_object(toy):
    identity = resolve(Letters(), 1, False).identity
    assert reopen(identity, Letters(noise=1e-4)).transform(TEXTS).shape == (3, 16)
    with pytest.raises(EncoderUnavailable, match=r"Letters object.*Give it again"):
        reopen(identity)
    for other in (Letters(seed=1), Letters(noise=0.1)):
        with pytest.raises(ValueError, match="other weights"):
            reopen(identity, other)
    with pytest.raises(ValueError, match="Letters object"):
        reopen(identity, toy)
