"""The encoder in Rust, against a NumPy twin on small random models."""

import json
import multiprocessing
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file, save_file

from encoder.toy_bert import TEXTS, WORDS, bert_vectors, write_bert, write_json
from scantly import Encoder
from scantly._core import encoder as core
from scantly._encoder import EncoderUnavailable, reopen, with_rust

PRECISIONS = ["float32", "int8"]


@pytest.fixture
def bert(tmp_path):
    return write_bert(tmp_path / "bert")


def change_weights(folder, change):
    save_file(change(load_file(folder / "model.safetensors")), folder / "model.safetensors")


@pytest.mark.parametrize("model_type", ["bert", "xlm-roberta"])
@pytest.mark.parametrize(
    "shape", [{}, {"width": 64, "n_heads": 2, "hidden_act": "gelu_new"}, {"width": 9, "n_heads": 9}]
)
def test_both_precisions_agree_with_the_twin(tmp_path, model_type, shape):
    folder = write_bert(tmp_path / "model", model_type, **shape)
    wanted = bert_vectors(folder, TEXTS)
    assert_allclose(Encoder(folder).transform(TEXTS), wanted, atol=2e-6)
    rough = Encoder(folder, precision="int8").transform(TEXTS)
    assert (rough * wanted).sum(axis=1).min() > 0.998
    assert abs(rough - wanted).max() > 1e-4


@pytest.mark.parametrize(
    ("mode", "pool"),
    [("cls", lambda s: s[0]), ("max", lambda s: s.max(0)), ("lasttoken", lambda s: s[-1])],
)
def test_pooling(bert, mode, pool):
    write_json(bert / "1_Pooling" / "config.json", {"pooling_mode": mode})
    assert_allclose(Encoder(bert).transform(TEXTS), bert_vectors(bert, TEXTS, pool), atol=2e-6)


def test_each_option_has_its_own_vectors_and_is_reopened(bert):
    cases = [
        ({}, bert_vectors(bert, TEXTS)),
        ({"prompt": "query: "}, bert_vectors(bert, [f"query: {text}" for text in TEXTS])),
        ({"max_tokens": 5}, bert_vectors(bert, TEXTS, most_tokens=5)),
        ({"n_layers": 1}, bert_vectors(bert, TEXTS, n_layers=1)),
    ]
    encoder = Encoder(bert)
    for options, wanted in cases:
        encoder.set_params(**Encoder(bert, **options).get_params())
        assert_allclose(encoder.transform(TEXTS), wanted, atol=2e-6)
        assert_allclose(reopen(encoder.identity).transform(TEXTS), wanted, atol=2e-6)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_vector_does_not_depend_on_its_batch_or_the_threads(bert, precision):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(WORDS[4:], rng.integers(45))) for _ in range(300)]
    together = Encoder(bert, cache=False, n_jobs=3, precision=precision).transform(texts)
    alone = Encoder(bert, cache=False, n_jobs=1, precision=precision)
    assert_array_equal(np.vstack([alone.transform([text]) for text in texts]), together)


def test_half_precision_and_the_names_of_a_tasks_checkpoint(bert):
    change_weights(bert, lambda arrays: {k: v.astype(np.float16) for k, v in arrays.items()})
    wanted = bert_vectors(bert, TEXTS)

    def older(name):
        return "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    change_weights(bert, lambda arrays: {older(name): array for name, array in arrays.items()})
    assert_allclose(Encoder(bert).transform(TEXTS), wanted, atol=2e-6)


def test_bfloat16(bert):
    def upper_halves(arrays):
        return {k: (v.view(np.uint32) >> 16).astype(np.uint16) for k, v in arrays.items()}

    def cut(arrays):
        return {k: (v.astype(np.uint32) << 16).view("f4") for k, v in upper_halves(arrays).items()}

    change_weights(bert, cut)
    wanted = bert_vectors(bert, TEXTS)
    change_weights(bert, upper_halves)
    content = (bert / "model.safetensors").read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    header = content[8:end].replace(b'"U16"', b'"BF16"')
    size = len(header).to_bytes(8, "little")
    (bert / "model.safetensors").write_bytes(size + header + content[end:])
    assert_allclose(Encoder(bert).transform(TEXTS), wanted, atol=2e-6)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"hidden_size": 48}, "does not match config.json.*shape"),
        ({"vocab_size": 2**30}, "does not match config.json.*shape"),
        ({"num_hidden_layers": 2**30}, "lacks encoder.layer.2"),
        ({"num_attention_heads": 5}, "among 5 heads"),
        ({"num_attention_heads": 0}, "size of zero"),
        ({"intermediate_size": "wide"}, "'wide' as intermediate_size"),
        ({"model_type": "roberta", "pad_token_id": 39}, "no positions"),
        ({"layer_norm_eps": -100}, "NaN"),
    ],
)
def test_settings_that_do_not_fit_the_weights(tmp_path, settings, reason, precision):
    with pytest.raises(EncoderUnavailable, match=reason):
        Encoder(write_bert(tmp_path / "model", **settings), precision=precision).transform(TEXTS)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ["embeddings.word_embeddings", "encoder.layer.1.output.dense"])
def test_weights_that_are_not_finite(bert, name, precision):
    def spoil(arrays):
        arrays[f"{name}.weight"][-1, 0] = np.nan
        return arrays

    change_weights(bert, spoil)
    with pytest.raises(EncoderUnavailable, match="NaN"):
        Encoder(bert, precision=precision).transform(TEXTS)


def test_a_damaged_file_gives_vectors_or_a_clear_error(bert):
    file, rng = bert / "model.safetensors", np.random.default_rng(0)
    content, n_refused = file.read_bytes(), 0
    for size in (0, 7, 100, len(content) - 1):
        file.write_bytes(content[:size])
        with pytest.raises(EncoderUnavailable, match=r"model\.safetensors cannot be read"):
            Encoder(bert).transform(TEXTS)
    for turn in range(60):
        damaged = np.frombuffer(content, np.uint8).copy()
        damaged[rng.integers(4000 if turn % 3 else len(content), size=2)] = rng.integers(48, 128)
        file.write_bytes(damaged)
        try:
            assert np.isfinite(Encoder(bert, precision=PRECISIONS[turn % 2]).transform(TEXTS)).all()
        except EncoderUnavailable:
            n_refused += 1
    assert 0 < n_refused < 60


def test_another_models_tokenizer(bert):
    tokenizer = json.loads((bert / "tokenizer.json").read_text())
    tokenizer["model"]["vocab"]["plum"] = len(WORDS)
    write_json(bert / "tokenizer.json", tokenizer)
    with pytest.raises(EncoderUnavailable, match="gave token 10"):
        Encoder(bert).transform(TEXTS)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"precision": "int4"}, ValueError, "precision must be"),
        ({"prompt": 3}, TypeError, "prompt must be"),
        ({"max_tokens": 2}, ValueError, "max_tokens must be"),
        ({"n_layers": 3}, EncoderUnavailable, "has 2 layers"),
    ],
)
def test_bad_options(bert, options, error, message):
    with pytest.raises(error, match=message):
        Encoder(bert, **options).transform(TEXTS)


def test_int8_is_refused_where_it_cannot_be_had(toy):
    with pytest.raises(EncoderUnavailable, match="need a BERT"):
        Encoder(toy, precision="int8").transform(TEXTS)


def test_the_core_checks_its_input_and_can_be_stopped(bert):
    settings = with_rust._settings(json.loads((bert / "config.json").read_text()))
    model, stop = core.Bert(str(bert / "model.safetensors"), settings, True), core.Stop()
    tokens = np.zeros(41, np.uint32)
    for lengths in ([40], [41], [0, 1, 40], [2**64 - 1, 42]):
        with pytest.raises(ValueError, match=r"lengths|position 40"):
            model.encode(tokens, lengths, stop)
    assert model.encode(tokens, [1, 40], stop).shape == (41, 36)
    stop.set()
    with pytest.raises(KeyboardInterrupt):
        model.encode(tokens, [1, 40], stop)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_fork(bert):
    encoder = Encoder(bert, cache=False, n_jobs=2, precision="int8")
    wanted = encoder.transform(TEXTS)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(encoder.transform, [TEXTS]).get(60), wanted)


def test_onnxruntime_is_not_imported_even_if_there_is_a_graph(bert):
    (bert / "model.onnx").write_text("The same weights, for onnxruntime")
    code = (
        "import sys, scantly; scantly.Encoder(sys.argv[1]).transform(['tea'])\n"
        "assert not {'onnxruntime', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, bert], check=True)
