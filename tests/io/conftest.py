import pytest

from scantly import io


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, name="data.csv", **options: io.read(write(content, name), **options)


@pytest.fixture
def small_pieces(monkeypatch):
    """Makes a small file cross the borders between chunks and between a table's pieces."""
    monkeypatch.setattr("scantly.io._source.CHUNK", 64)
    for module in ("_grid", "_json", "_parquet"):
        monkeypatch.setattr(f"scantly.io.{module}.rows_at_a_time", lambda width: 4)
