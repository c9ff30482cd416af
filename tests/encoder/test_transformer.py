"""Encoder as an object: its inputs, scikit-learn's conventions, threads and processes."""

import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from encoder.toy_encoder import WIDTH, expected, write_model
from scantly import Encoder
from scantly._encoder import EncoderUnavailable, loading

TEXTS = ["red apple", "green tea", "red apple", "pear"]


@pytest.mark.parametrize(
    "form",
    [list, tuple, iter, np.array, pd.Series, pd.DataFrame, pa.array, lambda t: np.c_[t]],
)
def test_any_column_of_texts(toy, form, encoded):
    vectors = Encoder(toy, cache=False).transform(form(TEXTS))
    assert vectors.dtype == np.float32
    assert_allclose(vectors, expected(TEXTS), atol=1e-6)
    assert encoded == ["red apple", "green tea", "pear"]


def test_the_argument_has_its_documented_name(toy):
    assert_allclose(Encoder(toy).transform(texts=TEXTS), expected(TEXTS), atol=1e-6)


def test_missing_values_are_empty_texts(toy):
    cells = [None, np.nan, pd.NA, np.float32("nan"), " \n"]
    assert_allclose(Encoder(toy).transform(cells), expected([""] * 5), atol=1e-6)
    assert Encoder(toy).transform([]).shape == (0, WIDTH)


def test_a_long_text_is_cut_before_it_is_tokenised(toy, encoded):
    vectors = Encoder(toy).transform([" " * 10**5 + "red tea " * 10**6])
    assert_allclose(vectors, expected(["red tea " * 20]), atol=1e-6)
    assert len(encoded[0]) < 1000


@pytest.mark.parametrize(
    ("texts", "error", "message"),
    [
        ("one text", TypeError, "Put it in a list"),
        (None, TypeError, "not a NoneType"),
        ({"title": ["a"]}, TypeError, "not a dict"),
        (["a", 3], TypeError, "row 1 is a int"),
        ([b"a"], TypeError, "row 0 is a bytes"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), ValueError, "one column"),
    ],
)
def test_other_inputs_are_refused(toy, texts, error, message):
    with pytest.raises(error, match=message):
        Encoder(toy).transform(texts)


@pytest.mark.parametrize(
    ("setting", "error", "message"),
    [
        ({"model": None}, TypeError, "model must be"),
        ({"model": "./no/such/folder"}, EncoderUnavailable, "not a folder"),
        ({"model": ""}, EncoderUnavailable, "owner/model"),
        ({"cache": 3}, TypeError, "cache must be"),
        ({"n_jobs": 0}, ValueError, "n_jobs must be"),
    ],
)
def test_bad_settings(toy, setting, error, message):
    with pytest.raises(error, match=message):
        Encoder(toy).set_params(**setting).transform(TEXTS)


def test_in_pipelines(toy):
    table, classes = pd.DataFrame({"title": TEXTS}), ["fruit", "drink", "fruit", "fruit"]
    columns = make_column_transformer((Encoder(toy), "title"))
    model = make_pipeline(columns, LogisticRegression(C=1000)).fit(table, classes)
    assert model.predict(table).tolist() == classes
    assert make_pipeline(Encoder(toy)).transform(TEXTS).shape == (4, WIDTH)
    frame = Encoder(toy).set_output(transform="pandas").fit_transform(TEXTS)
    assert frame.columns[-1] == f"encoder{WIDTH - 1}"


def test_copies_share_one_session_and_do_not_carry_it(toy, monkeypatch):
    encoder = Encoder(toy, cache=False, n_jobs=1)
    unloaded = pickle.dumps(encoder)
    vectors = encoder.transform(TEXTS)
    assert pickle.dumps(encoder) == unloaded
    monkeypatch.setattr(loading, "OnnxModel", None)
    for copy in (clone(encoder), pickle.loads(unloaded), Encoder(str(toy), n_jobs=2)):
        assert_array_equal(copy.transform(TEXTS), vectors)


def test_set_params_changes_the_model(toy, tmp_path):
    encoder = Encoder(toy)
    encoder.transform(TEXTS)
    encoder.set_params(model=write_model(tmp_path / "other", seed=1))
    assert_allclose(encoder.transform(TEXTS), expected(TEXTS, seed=1), atol=1e-6)


def test_from_several_threads(toy):
    encoder, jobs = (
        Encoder(toy),
        [[f"{'tea ' * size}{at}" for at in range(99)] for size in range(8)],
    )
    with ThreadPoolExecutor(4) as pool:
        for texts, vectors in zip(jobs, pool.map(encoder.transform, jobs), strict=True):
            assert_allclose(vectors, expected(texts), atol=1e-6)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_a_fork_even_while_a_model_is_loading(toy):
    encoder = Encoder(toy, n_jobs=2)
    encoder.transform(["tea"])
    with loading._lock, multiprocessing.get_context("fork").Pool(1) as pool:
        vectors = pool.apply_async(encoder.transform, [TEXTS]).get(60)
    assert_allclose(vectors, expected(TEXTS), atol=1e-6)


def test_progress_only_when_asked_and_there_is_work(toy, capfd):
    Encoder(toy).transform(TEXTS)
    Encoder(toy, verbose=True).transform(TEXTS)
    assert capfd.readouterr() == ("", "")
    Encoder(toy, verbose=True).transform(["green pear"])
    assert "Encoding" in capfd.readouterr().err


def test_the_libraries_wait_for_first_use(toy):
    code = (
        "import os, sys, scantly; os.environ.pop('ORT_DISABLE_TELEMETRY', None)\n"
        "encoder = scantly.Encoder(sys.argv[1])\n"
        "assert not {'onnxruntime', 'tokenizers', 'huggingface_hub'} & set(sys.modules)\n"
        "encoder.transform(['tea'])\n"
        "assert 'torch' not in sys.modules and os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    subprocess.run([sys.executable, "-c", code, toy], check=True)
