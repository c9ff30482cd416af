"""What a model's own files decide, against a NumPy twin."""

import shutil
from dataclasses import replace

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import save_file

from encoder.toy_encoder import (
    WIDTH,
    embeddings,
    expected,
    states,
    unit,
    write_graph,
    write_json,
    write_steps,
)
from scantly import Encoder
from scantly._encoder import EncoderUnavailable, Identity, reopen
from scantly._encoder.cache import Cache
from scantly._encoder.files import Files

TEXTS = ["red apple", "green pear tea", "", "Red plum", "tea " * 9 + "pear " * 30]


def check(folder, twin):
    assert_allclose(Encoder(folder).transform(TEXTS), [unit(twin(t)) for t in TEXTS], atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "twin"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda s: s[0]),
        ({"pooling_mode_max_tokens": True}, lambda s: s.max(0)),
        ({"pooling_mode_lasttoken": True}, lambda s: s[-1]),
        ({"pooling_mode_weightedmean_tokens": True}, lambda s: np.arange(1, len(s) + 1) @ s),
        (
            {"pooling_mode_mean_sqrt_len_tokens": True, "pooling_mode_cls_token": True},
            lambda s: np.r_[s[0], s.sum(0) / len(s) ** 0.5],
        ),
        ({"pooling_mode": "cls"}, lambda s: s[0]),
        ({"pooling_mode": ["mean", "max"]}, lambda s: np.r_[s.mean(0), s.max(0)]),
    ],
)
def test_pooling(toy, settings, twin):
    write_json(toy / "1_Pooling" / "config.json", settings)
    check(toy, lambda text: twin(states(text)))


def test_a_bare_export_takes_the_mean_and_the_lowest_stated_length(toy):
    shutil.rmtree(toy / "1_Pooling")
    for name in ("modules.json", "sentence_bert_config.json"):
        (toy / name).unlink()
    (toy / "onnx" / "model.onnx").rename(toy / "model.onnx")
    write_json(toy / "tokenizer_config.json", {"model_max_length": 12})
    check(toy, lambda text: states(text, most_tokens=12).mean(0))
    write_json(toy / "tokenizer_config.json", {"model_max_length": 10**30})
    write_json(toy / "config.json", {"max_position_embeddings": 20})
    check(toy, lambda text: states(text, most_tokens=20).mean(0))


def test_lower_casing(toy):
    write_json(toy / "sentence_bert_config.json", {"max_seq_length": 16, "do_lower_case": True})
    check(toy, lambda text: states(text.lower()).mean(0))


@pytest.mark.parametrize(("include_prompt", "first"), [(True, 0), (False, 2)])
def test_the_default_prompt(toy, include_prompt, first):
    prompts = {"prompts": {"other": "tea ", "ask": "query "}, "default_prompt_name": "ask"}
    write_json(toy / "config_sentence_transformers.json", prompts)
    write_json(toy / "1_Pooling" / "config.json", {"include_prompt": include_prompt})
    check(toy, lambda text: states("query " + text)[first:].mean(0))


def test_dense_layers(toy):
    rng = np.random.default_rng(1)
    first, bias, second = (rng.normal(size=s).astype("f4") for s in [(4, WIDTH), 4, (3, 4)])
    write_steps(toy, "Pooling", "Dense", "Normalize", "Dense")
    write_json(toy / "2_Dense" / "config.json", {"activation_function": "torch.nn.Tanh"})
    save_file({"linear.weight": first, "linear.bias": bias}, toy / "2_Dense" / "model.safetensors")
    write_json(toy / "4_Dense" / "config.json", {"activation_function": "torch.nn.Identity"})
    save_file({"linear.weight": second}, toy / "4_Dense" / "model.safetensors")
    check(toy, lambda text: second @ unit(np.tanh(first @ states(text).mean(0) + bias)))
    assert Encoder(toy).identity.width == 3


def test_only_the_files_that_decide_the_vectors_make_the_identity(toy, tmp_path):
    identity = Encoder(toy).identity
    assert (identity.name, identity.revision, identity.width) == (str(toy), None, WIDTH)
    copy = shutil.copytree(toy, tmp_path / "copy")
    (copy / "README.md").write_text("Notes")
    (copy / "model.safetensors").write_text("The same weights, for PyTorch")
    assert Encoder(copy).identity.sha256 == identity.sha256
    write_json(copy / "1_Pooling" / "config.json", {"pooling_mode": "max"})
    assert Encoder(copy).identity.sha256 != identity.sha256


def test_further_files_of_weights_count_but_not_for_an_earlier_stored_model(toy):
    write_graph(toy / "onnx" / "model.onnx", embeddings(), weights_in="table.bin")
    before = Encoder(toy).identity
    assert "onnx/table.bin" in before.files
    hashed = [name for name in before.files if name != "onnx/table.bin"]
    earlier = Identity(str(toy), None, Files.of(toy, hashed, Cache(False)).sha256, WIDTH)
    assert reopen(earlier).identity == earlier
    (toy / "onnx" / "table.bin").write_bytes(embeddings(seed=1).tobytes())
    assert Encoder(toy).identity.sha256 != before.sha256
    assert_allclose(Encoder(toy).transform(TEXTS), expected(TEXTS, seed=1), atol=1e-6)


def test_a_graphs_own_vector_serves_if_no_steps_are_listed(toy):
    model, make = onnx.load(toy / "onnx" / "model.onnx"), onnx.helper
    own = make.make_node("ReduceMax", ["rows"], ["sentence_embedding"], axes=[1], keepdims=0)
    model.graph.node.append(own)
    model.graph.output.append(make.make_tensor_value_info("sentence_embedding", 1, ["n", WIDTH]))
    onnx.save(model, toy / "onnx" / "model.onnx")
    check(toy, lambda text: states(text).mean(0))
    (toy / "modules.json").unlink()
    check(toy, lambda text: (states(text) - states(text).mean(0) / 2).max(0))
    earlier = replace(Encoder(toy).identity, files=())
    assert_allclose(reopen(earlier).transform(TEXTS), expected(TEXTS), atol=1e-6)


def test_new_weights_in_the_same_folder_are_noticed(toy):
    Encoder(toy).transform(TEXTS)
    write_graph(toy / "onnx" / "model.onnx", embeddings(seed=1))
    assert_allclose(Encoder(toy).transform(TEXTS), expected(TEXTS, seed=1), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("onnx/model.onnx", None, "no weights"),
        ("onnx/model.onnx", "version https://git-lfs.github.com/spec/v1", "model.onnx"),
        ("onnx/model.onnx", "", "cannot be loaded"),
        ("tokenizer.json", None, "no tokenizer.json"),
        ("tokenizer.json", '{"version": "1.0", "mod', "tokenizer.json cannot be read"),
        ("1_Pooling/config.json", None, "no 1_Pooling/config.json"),
        ("1_Pooling/config.json", '{"pooling_mode": "median"}', "pooling mode 'median'"),
        ("config.json", "{", "config.json is not valid JSON"),
        ("modules.json", '[{"path": ""}]', "lacks 'type'"),
        ("modules.json", '[{"path": "", "type": "mine.Layer"}]', "never run"),
        ("modules.json", '[{"path": "", "type": "sentence_transformers.models.CNN"}]', "kind CNN"),
        ("sentence_bert_config.json", '{"max_seq_length": "long"}', "length"),
        ("sentence_bert_config.json", '{"max_seq_length": 1}', "length"),
    ],
)
def test_a_damaged_folder_is_named_with_the_cause(toy, name, content, reason):
    if content is None:
        (toy / name).unlink()
    else:
        (toy / name).write_text(content)
    with pytest.raises(EncoderUnavailable, match=reason) as caught:
        Encoder(toy).transform(TEXTS)
    assert str(toy) in str(caught.value)


@pytest.mark.parametrize("names", [{"source": "pixel_values"}, {"output": "logits"}])
def test_another_kind_of_model_is_refused(toy, names):
    write_graph(toy / "onnx" / "model.onnx", embeddings(), **names)
    with pytest.raises(EncoderUnavailable, match="not a text encoder"):
        Encoder(toy).transform(TEXTS)


def test_damage_that_only_some_texts_meet(toy):
    table = embeddings()
    table[-1] = np.nan
    write_graph(toy / "onnx" / "model.onnx", table)
    with pytest.raises(EncoderUnavailable, match="NaN"):
        Encoder(toy).transform(["tea"])
    write_graph(toy / "onnx" / "model.onnx", table[:-1])
    with pytest.raises(EncoderUnavailable, match="failed on a text"):
        Encoder(toy).transform(["tea"])
