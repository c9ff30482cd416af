"""Tables of static vectors, as model2vec and sentence-transformers save them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import save_file

from encoder.toy_bert import WORDS, write_json, write_tokenizer
from encoder.toy_encoder import unit
from scantly import Encoder

TABLE = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype(np.float16)
UNKNOWN, RED, TEA = (WORDS.index(word) for word in ("[UNK]", "red", "tea"))


def write_static(folder, step, arrays):
    kind = "sentence_transformers.models.StaticEmbedding"
    write_json(folder / "modules.json", [{"path": step, "type": kind}])
    write_tokenizer(folder / step / "tokenizer.json")
    save_file(arrays, folder / step / "model.safetensors")
    return folder


@pytest.mark.parametrize("lists_steps", [True, False])
def test_model2vec_leaves_out_unknown_words(tmp_path, lists_steps):
    folder = write_static(tmp_path / "model", ".", {"embeddings": TABLE})
    write_json(folder / "config.json", {"model_type": "model2vec"})
    (folder / "model.onnx").write_text("A graph that asks for offsets")
    if not lists_steps:
        (folder / "modules.json").unlink()
    vectors = Encoder(folder).transform(["red plum tea", "plum", ""])
    assert_allclose(vectors[0], unit(TABLE[[RED, TEA]].astype(float).sum(axis=0)), atol=1e-6)
    assert not vectors[1:].any()


def test_shared_rows_and_weighted_tokens(tmp_path):
    rows, weights = np.arange(len(WORDS)) % 3, np.arange(len(WORDS), dtype=float)
    arrays = {"embeddings": TABLE[:3], "mapping": rows, "weights": weights}
    [vector] = Encoder(write_static(tmp_path / "model", ".", arrays)).transform(["red tea"])
    assert_allclose(vector, unit(weights[[RED, TEA]] @ TABLE[rows[[RED, TEA]]]), atol=1e-6)


def test_sentence_transformers_reads_every_word(tmp_path):
    folder = write_static(tmp_path / "model", "0_StaticEmbedding", {"embedding.weight": TABLE})
    [vector] = Encoder(folder).transform(["red plum"])
    assert_allclose(vector, unit(TABLE[[RED, UNKNOWN]].astype(float).sum(axis=0)), atol=1e-6)
