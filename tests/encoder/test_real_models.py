"""The real default models."""

import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from encoder.toy_encoder import write_json
from scantly import Encoder
from scantly._encoder import EncoderUnavailable, files, hub, layouts, reopen
from scantly._encoder.defaults import E5, MINILM, MINILM_ONNX, MULTILINGUAL

TEXTS = [
    "How long do I boil an egg?",
    "",
    "Crème BRÛLÉE, 東京の寿司, борщ и مرحبا 🍋",
    # The model reads 256 tokens. Its ONNX copy's own files suggest 128 or 512.
    "the river " * 100 + "a violin concerto " * 40 + "tax law " * 200,
]
# Columns 0, 100, 200 and 383 of what sentence-transformers 6.3 gives with each model.
COLUMNS = [0, 100, 200, 383]
CHECK_VALUES = {
    MINILM: [
        [0.038987, -0.054779, -0.041229, -0.022579],
        [-0.118838, 0.03595, 0.037718, -0.015717],
        [0.01525, -0.039306, 0.100143, -0.057936],
        [-0.054761, 0.092539, 0.05641, 0.007608],
    ],
    E5: [
        [-0.071927, -0.004258, 0.125184, -0.01019],
        [-0.087083, 0.021196, 0.107243, 0.063175],
        [-0.048195, -0.001604, 0.13266, 0.024814],
        [-0.079506, 0.011542, 0.157356, 0.04027],
    ],
    MULTILINGUAL: [
        [-0.000794, -0.003823, -0.055161, -0.065904],
        [0.055716, -0.014336, -0.077287, 0.018215],
        [0.038218, -0.012113, -0.045489, 0.049494],
        [0.095096, 0.031249, -0.005111, -0.071256],
    ],
}


both_precisions = pytest.mark.parametrize("precision", ["float32", "int8"])


def test_check_values():
    vectors = Encoder().transform(TEXTS)
    assert_allclose(vectors[:, COLUMNS], CHECK_VALUES[MINILM], atol=1e-5)
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)


@pytest.mark.parametrize("model", [MINILM, E5, MULTILINGUAL], ids=lambda model: model.name)
def test_check_values_in_rust(model):
    encoder = Encoder(f"{model.name}@{model.revision}")
    vectors = encoder.transform(TEXTS)
    assert_allclose(vectors[:, COLUMNS], CHECK_VALUES[model], atol=1e-5)
    cosines = (encoder.set_params(precision="int8").transform(TEXTS) * vectors).sum(axis=1)
    assert 0.99 < cosines.mean() < 0.99999


def test_rust_agrees_with_onnxruntime():
    ours = Encoder(f"{MINILM.name}@{MINILM.revision}").transform(TEXTS)
    assert_allclose(ours, Encoder().transform(TEXTS), atol=1e-5)


@both_precisions
def test_a_vector_does_not_depend_on_its_batch_or_the_threads(precision):
    texts = [*TEXTS, *(f"{at} ways to {'really ' * (at % 3)}cook rice" for at in range(90))]
    together = Encoder(cache=False, n_jobs=2, precision=precision).transform(texts)
    alone = Encoder(cache=False, n_jobs=1, precision=precision)
    assert_array_equal(np.vstack([alone.transform([text]) for text in texts[::7]]), together[::7])


@both_precisions
def test_awkward_texts(precision):
    texts = ["caf\udce9 au lait", "caf\ufffd au lait", "\0", "x" * 10**7, "語" * 10**6, "[SEP]"]
    vectors = Encoder(precision=precision).transform(texts)
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-6)
    assert_array_equal(vectors[0], vectors[1])


def test_a_copy_in_a_folder_is_the_same_model(tmp_path, monkeypatch):
    identity = Encoder().identity
    assert (identity.name, identity.revision) == MINILM_ONNX[:2]
    assert identity.sha256.startswith("a2f29403a188751e")
    folder = shutil.copytree(hub.held(*MINILM_ONNX[:2]).folder, tmp_path / "copy")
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
@both_precisions
def test_ctrl_c_stops_a_long_job(precision):
    code = (
        "import scantly, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"encoder = scantly.Encoder(cache=False, precision={precision!r})\n"
        "print(encoder.identity, flush=True)\n"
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
    monkeypatch.setattr(layouts, "find_spec", lambda name: None)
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
    monkeypatch.setattr(layouts, "find_spec", lambda name: True)
    # Were the check to let the model through, nothing could be imported to act on it.
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    write_json(without_onnx / name, content)
    with pytest.raises(EncoderUnavailable, match="never run"):
        Encoder(without_onnx).transform(TEXTS)
