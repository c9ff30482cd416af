import pytest

from encoder.toy_encoder import write_model
from scantly._encoder.with_onnx import OnnxModel


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """The file of a cache that no other test has used."""
    monkeypatch.setenv("SCANTLY_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "vectors-1.sqlite"


@pytest.fixture
def toy(tmp_path):
    return write_model(tmp_path / "toy")


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach a model, less the one with which each model is tried on loading."""
    seen, run = [], OnnxModel.run

    def recording(self, texts, threads):
        seen.extend(text for text in texts if text != "a short text")
        return run(self, texts, threads)

    monkeypatch.setattr(OnnxModel, "run", recording)
    return seen
