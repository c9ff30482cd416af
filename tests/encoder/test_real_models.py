"""The real default model, and agreement with sentence-transformers."""

import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from encoder.toy_encoder import write_json
from scantly import Encoder
from scantly._encoder import EncoderUnavailable, files, hub, reopen

ORIGINAL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [
    "How long do I boil an egg?",
    "",
    "Crème BRÛLÉE, 東京の寿司, борщ и مرحبا 🍋",
    # The model reads 256 tokens. Its ONNX copy's own files suggest 128 or 512.
    "the river " * 100 + "a violin concerto " * 40 + "tax law " * 200,
]
# Columns 0, 100, 200 and 383 of what sentence-transformers 6.3 gives with ORIGINAL.
COLUMNS = [0, 100, 200, 383]
CHECK_VALUES = [
    [0.038987, -0.054779, -0.041229, -0.022579],
    [-0.118838, 0.03595, 0.037718, -0.015717],
    [0.01525, -0.039306, 0.100143, -0.057936],
    [-0.054761, 0.092539, 0.05641, 0.007608],
]

needs_torch = pytest.mark.skipif(
    find_spec("sentence_transformers") is None, reason="needs the sentence-transformers extra"
)


def test_check_values():
    vectors = Encoder().transform(TEXTS)
    assert_allclose(vectors[:, COLUMNS], CHECK_VALUES, atol=1e-5)
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)


def test_a_vector_does_not_depend_on_its_batch_or_the_threads():
    texts = [*TEXTS, *(f"{at} ways to {'really ' * (at % 3)}cook rice" for at in range(90))]
    together = Encoder(cache=False, n_jobs=2).transform(texts)
    alone = Encoder(cache=False, n_jobs=1)
    assert_array_equal(np.vstack([alone.transform([text]) for text in texts[::7]]), together[::7])


def test_awkward_texts():
    texts = ["caf\udce9 au lait", "caf\ufffd au lait", "\0", "x" * 10**7, "語" * 10**6, "[SEP]"]
    vectors = Encoder().transform(texts)
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    assert_array_equal(vectors[0], vectors[1])


def test_a_copy_in_a_folder_is_the_same_model(tmp_path, monkeypatch):
    identity = Encoder().identity
    assert (identity.name, identity.revision) == (hub.DEFAULT_NAME, hub.DEFAULT_REVISION)
    folder = shutil.copytree(hub.locate("auto").folder, tmp_path / "copy")
    assert reopen(identity, folder).identity.name == str(folder)

    hashed, sha256 = [], files._sha256
    files._sha256_once.cache_clear()
    monkeypatch.setattr(files, "_sha256", lambda path: hashed.append(path.name) or sha256(path))
    reopen(identity, folder)
    assert "model.onnx" not in hashed
    with (folder / "onnx" / "model.onnx").open("r+b") as file:
        file.seek(50_000_000)
        file.write(b"damage")
    with pytest.raises(ValueError, match="other weights"):
        reopen(identity, folder)
    shutil.rmtree(folder)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_stops_a_long_job():
    code = (
        "import scantly, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "encoder = scantly.Encoder(cache=False); print(encoder.identity, flush=True)\n"
        "encoder.transform([f'{at} ' + 'word ' * 300 for at in range(20_000)])"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(1)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=15)[1]
        finally:
            process.kill()


@pytest.fixture
def without_onnx(toy):
    (toy / "onnx" / "model.onnx").rename(toy / "model.safetensors")
    return toy


def test_a_model_with_no_onnx_file_names_the_extra(without_onnx, monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    with pytest.raises(EncoderUnavailable, match=r"\[sentence-transformers\]"):
        Encoder(without_onnx).transform(TEXTS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("modules.json", [{"path": "", "type": "modeling.Layer"}]),
        ("config.json", {"attn_implementation": "someone/kernel"}),
    ],
)
def test_a_models_own_code_is_refused(without_onnx, monkeypatch, name, content):
    monkeypatch.setattr(hub, "find_spec", lambda name: True)
    # Were the check to let the model through, nothing could be imported to act on it.
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    write_json(without_onnx / name, content)
    with pytest.raises(EncoderUnavailable, match="never run"):
        Encoder(without_onnx).transform(TEXTS)


@needs_torch
def test_both_routes_agree_with_sentence_transformers(tmp_path):
    from sentence_transformers import SentenceTransformer

    peer = SentenceTransformer(ORIGINAL, device="cpu")
    wanted = peer.encode(TEXTS)
    assert_allclose(wanted[:, COLUMNS], CHECK_VALUES, atol=1e-5)
    peer.save(str(tmp_path / "saved"))
    for model in ("auto", ORIGINAL, tmp_path / "saved"):
        assert_allclose(Encoder(model, cache=False).transform(TEXTS), wanted, atol=1e-5)


@needs_torch
@pytest.mark.parametrize("mode", ["cls", "weightedmean", "lasttoken", "max"])
def test_a_saved_configuration_means_the_same_to_both(tmp_path, mode):
    from sentence_transformers import SentenceTransformer, models

    transformer = SentenceTransformer(ORIGINAL, device="cpu")[0]
    transformer.max_seq_length = 40
    pooling = models.Pooling(384, pooling_mode=mode, include_prompt=False)
    steps, prompts = [transformer, pooling, models.Dense(384, 50)], {"ask": "Find the topic: "}
    peer = SentenceTransformer(modules=steps, prompts=prompts, default_prompt_name="ask")
    peer.save(str(tmp_path), create_model_card=False)
    shutil.copy(hub.locate("auto").folder / "onnx" / "model.onnx", tmp_path)
    wanted = peer.encode(TEXTS, normalize_embeddings=True)
    assert_allclose(Encoder(tmp_path, cache=False).transform(TEXTS), wanted, atol=1e-5)
