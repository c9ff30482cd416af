import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job starts with Ctrl-C ignored, and would pass that on to its children.
signal.signal(signal.SIGINT, signal.default_int_handler)

DEFAULT_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("SCANTLY_DATA", DEFAULT_DATA))
    if not folder.is_dir():
        reason = f"no public data sets in {folder}; set SCANTLY_DATA (see docs/data.md)"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return folder


@pytest.fixture(scope="session", autouse=True)
def _own_cache_of_vectors(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCANTLY_CACHE", str(tmp_path_factory.mktemp("vectors")))
        yield
