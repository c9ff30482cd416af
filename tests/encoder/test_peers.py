"""Agreement with transformers, sentence-transformers and model2vec, where they are installed."""

import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

from encoder.test_real_models import CHECK_VALUES, COLUMNS, TEXTS
from encoder.toy_bert import TEXTS as TOY_TEXTS
from encoder.toy_bert import WORDS, token_ids, write_bert, write_json
from scantly import Encoder
from scantly._encoder import hub
from scantly._encoder.defaults import E5, MINILM, MINILM_ONNX, MULTILINGUAL

peers = pytest.importorskip("sentence_transformers")


@pytest.mark.parametrize("model", [MINILM, E5, MULTILINGUAL], ids=lambda model: model.name)
def test_the_real_models(model):
    wanted = peers.SentenceTransformer(model.name, revision=model.revision, device="cpu").encode(
        TEXTS, normalize_embeddings=True
    )
    assert_allclose(wanted[:, COLUMNS], CHECK_VALUES[model], atol=1e-5)
    ours = Encoder(f"{model.name}@{model.revision}", cache=False)
    assert_allclose(ours.transform(TEXTS), wanted, atol=1e-5)
    rough = ours.set_params(precision="int8").transform(TEXTS)
    assert (rough * wanted).sum(axis=1).mean() > 0.99


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
@pytest.mark.parametrize("mode", ["mean", "cls", "max", "weightedmean", "lasttoken"])
def test_small_random_models(tmp_path, model_type, mode):
    import torch
    from transformers import AutoModel

    folder = write_bert(tmp_path / "model", model_type)
    write_json(folder / "1_Pooling" / "config.json", {"pooling_mode": mode})
    peer, pooling = AutoModel.from_pretrained(folder), peers.models.Pooling(36, pooling_mode=mode)
    for text, ours in zip(TOY_TEXTS, Encoder(folder).transform(TOY_TEXTS), strict=True):
        ids = torch.tensor(token_ids(text, 40 if model_type == "bert" else 38))[None]
        states = {"token_embeddings": peer(ids)[0], "attention_mask": torch.ones_like(ids)}
        wanted = pooling(states)["sentence_embedding"][0].detach().numpy()
        assert_allclose(ours, wanted / np.linalg.norm(wanted), atol=1e-5)


@pytest.mark.parametrize("mode", ["cls", "weightedmean", "lasttoken", "max"])
def test_a_saved_configuration_means_the_same_to_all(tmp_path, mode):
    transformer = peers.SentenceTransformer(MINILM.name, device="cpu")[0]
    transformer.max_seq_length = 40
    pooling = peers.models.Pooling(384, pooling_mode=mode, include_prompt=False)
    steps, prompts = [transformer, pooling, peers.models.Dense(384, 50)], {"ask": "The topic: "}
    peer = peers.SentenceTransformer(modules=steps, prompts=prompts, default_prompt_name="ask")
    peer.save(str(tmp_path), create_model_card=False)
    wanted = peer.encode(TEXTS, normalize_embeddings=True)
    assert_allclose(Encoder(tmp_path, cache=False).transform(TEXTS), wanted, atol=1e-5)
    graph = hub.fetch_named(MINILM_ONNX.name, MINILM_ONNX.revision, MINILM_ONNX.files)
    shutil.copy(graph / "onnx" / "model.onnx", tmp_path)
    (tmp_path / "model.safetensors").unlink()
    assert_allclose(Encoder(tmp_path, cache=False).transform(TEXTS), wanted, atol=1e-5)


def test_what_only_pytorch_can_run(tmp_path):
    steps = list(peers.SentenceTransformer(MINILM.name, device="cpu"))[:2]
    peer = peers.SentenceTransformer(modules=[*steps, peers.models.LayerNorm(384)])
    peer.save(str(tmp_path), create_model_card=False)
    wanted = peer.encode(TEXTS, prompt="Topic: ", normalize_embeddings=True)
    assert_allclose(Encoder(tmp_path, prompt="Topic: ").transform(TEXTS), wanted, atol=1e-5)


def test_static_models(tmp_path):
    from tokenizers import Tokenizer

    model2vec = pytest.importorskip("model2vec")
    tokenizer = Tokenizer.from_file(str(write_bert(tmp_path / "bert") / "tokenizer.json"))
    table = np.random.default_rng(0).normal(size=(len(WORDS), 8)).astype(np.float32)
    one = model2vec.StaticModel(table, tokenizer, normalize=True)
    one.save_pretrained(tmp_path / "one")
    assert_allclose(
        Encoder(tmp_path / "one").transform(TOY_TEXTS), one.encode(TOY_TEXTS), atol=1e-5
    )
    other = peers.SentenceTransformer(modules=[peers.models.StaticEmbedding(tokenizer, table)])
    other.save(str(tmp_path / "other"), create_model_card=False)
    wanted = other.encode(TOY_TEXTS, normalize_embeddings=True)
    assert_allclose(Encoder(tmp_path / "other").transform(TOY_TEXTS), wanted, atol=1e-5)
