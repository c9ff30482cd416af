"""Damaged, foreign and newer files, and saves that fail."""

import copy
import json
import os
import pickle
import struct
import subprocess
import sys
import warnings
import zlib
from contextlib import suppress
from functools import reduce
from operator import getitem
from random import Random

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from modelfile.make_models import fitted_models
from scantly import MCF, RMCV, Tagger, load

X = np.random.default_rng(0).random((12, 3))
TAGS = [["a"], ["b"], ["a", "c"]] * 4


@pytest.fixture
def model():
    return RMCV().fit(X, TAGS)


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.scantly")
    return tmp_path / "model.scantly"


def rewrite_header(path, change):
    """Alter the header as a careful forger would, with a checksum to match."""
    content = path.read_bytes()
    (length,) = struct.unpack_from("<Q", content, 16)
    header = json.loads(content[24 : 24 + length])
    change(header)
    text = json.dumps(header).encode()
    text += b" " * ((length - len(text)) % 64)
    start = content[:12] + struct.pack("<IQ", zlib.crc32(text), len(text))
    path.write_bytes(start + text + content[24 + length :])


def test_a_file_cut_anywhere_is_refused(path):
    content = path.read_bytes()
    for length in range(1, len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match=r"model\.scantly is damaged: it is cut off"):
            load(path)


def test_a_change_to_any_byte_is_refused(path):
    content = path.read_bytes()
    for place in range(len(content)):
        path.write_bytes(content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :])
        with pytest.raises(ValueError, match=r"is damaged|not a scantly model|format version"):
            load(path)


def test_a_newer_format_asks_for_a_newer_release(path):
    content = path.read_bytes()
    path.write_bytes(content[:8] + struct.pack("<I", 4) + content[12:])
    with pytest.raises(ValueError, match=r"format version 4, .* up to version 3\. Upgrade"):
        load(path)


def test_a_pickle_is_not_opened(path, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (tmp_path / "sprung",)

    path.write_bytes(pickle.dumps(Trap()))
    with pytest.raises(ValueError, match="is not a scantly model"):
        load(path)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda h: h.update(estimator="load"), "the estimator 'load'"),
        (lambda h: h["parameters"].update(future=1), "the parameter 'future'"),
        (lambda h: h["state"].update(__class__=1), "not the name of fitted state"),
        (lambda h: h["state"].update(predict=1), "not the name of fitted state"),
        (lambda h: h["state"].update(_repr_html_=1), "not the name of fitted state"),
        (lambda h: h["state"].pop("coef_"), "coef_"),
        (lambda h: h["state"].update(n_features_in_=4), "coef_ has shape"),
        (lambda h: h["arrays"][0].update(shape=[10**6, 10**6]), "should have [0-9,]{17} bytes"),
        (lambda h: h["arrays"][0].update(shape=[0, 10**12]), "cannot have the shape"),
        (lambda h: h["arrays"][0].update(shape=[-1]), "cannot have the shape"),
        (lambda h: h["arrays"][0].update(dtype="|O"), "not allowed"),
        (lambda h: h.update(state=[]), "is damaged"),
    ],
)
def test_a_forged_header_is_refused(path, change, message):
    rewrite_header(path, lambda header: None)
    load(path)
    rewrite_header(path, change)
    with pytest.raises(ValueError, match=message):
        load(path)


def places_in(node, trail=()):
    """The path to every value within a header."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(min(len(node), 12)):
            yield (*trail, key)
            yield from places_in(node[key], (*trail, key))


def test_forged_state_is_refused_or_harmless_in_every_estimator(path):
    """A Rust panic is no `Exception`, and a crash would end the run."""
    random = Random(0)
    forgeries = [None, -1, 0, 1, 2, 10**12, "x", [], {"float": "nan"}]

    def forge(header):
        *trail, key = random.choice(list(places_in(header["state"])))
        reduce(getitem, trail, header["state"])[key] = random.choice(forgeries)

    refused = 0
    for model, rows in fitted_models().values():
        for _ in range(40):
            model.save(path)
            rewrite_header(path, forge)
            try:
                loaded = load(path)
            except ValueError:
                refused += 1
                continue
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                loaded.predict(rows)
    assert refused > 200


def test_indices_and_values_are_checked(model, path):
    broken = copy.copy(model)
    broken.coef_ = model.coef_ * np.nan
    broken.save(path)
    with pytest.raises(ValueError, match="not finite"):
        load(path)
    model.extra_ = sp.csr_matrix(np.eye(3))
    model.save(path)
    rewrite_header(
        path, lambda header: header["state"]["extra_"]["csr_matrix"][3].__setitem__(1, 2)
    )
    with pytest.raises(ValueError, match="index 2 is out of range"):
        load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda fields: fields.pop("features"), r"lacks _members_\.features"),
        (lambda fields: fields.update(head=3), r"_members_\.head cannot be 3"),
        (lambda fields: fields.update(transform=1), "has no 'transform'"),
        (lambda fields: fields["head"]["record"].__setitem__(0, "load"), "unknown value"),
    ],
)
def test_a_record_is_held_to_its_declaration(path, change, message):
    Tagger().fit(X, TAGS).save(path)
    rewrite_header(path, lambda header: change(header["state"]["_members_"][0]["record"][1]))
    with pytest.raises(ValueError, match=message):
        load(path)


def test_saving_twice_leaves_only_the_second_model(path):
    path.chmod(0o600)
    mode = path.stat().st_mode
    MCF().fit(X, TAGS).save(path)
    assert type(load(path)) is MCF
    assert (list(path.parent.iterdir()), path.stat().st_mode) == ([path], mode)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a cap on the size of files")
def test_the_old_model_survives_a_disk_that_fills_up(model, path):
    script = (
        "import resource, sys, scantly; model = scantly.load(sys.argv[1]); "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)); model.save(sys.argv[1])"
    )
    run = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert f"File too large: '{path}'" in run.stderr
    assert list(path.parent.iterdir()) == [path]
    assert_array_equal(load(path).coef_, model.coef_)


def test_the_old_model_survives_an_interrupt(path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        MCF().fit(X, TAGS).save(path)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_saving_through_a_link_keeps_the_link(path, tmp_path):
    (link := tmp_path / "latest").symlink_to(path)
    MCF().fit(X, TAGS).save(link)
    assert link.is_symlink()
    assert type(load(path)) is MCF


def test_what_cannot_be_saved_is_named(model, tmp_path):
    class Mine(RMCV):
        pass

    with pytest.raises(ValueError, match="not fitted"):
        RMCV().save(tmp_path / "model")
    with pytest.raises(TypeError, match="Mine is not one"):
        Mine().fit(X, TAGS).save(tmp_path / "model")
    with pytest.raises(FileNotFoundError, match=r"nowhere.+model'"):
        model.save(tmp_path / "nowhere" / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("X", "forged"), [(np.eye(20), {"width": 10**8}), ({"a": range(20)}, {"widths": {"a": 10**8}})]
)
def test_a_forged_width_is_refused_before_it_fills_the_memory(X, forged, path):
    model = Tagger().fit(X, [["a"], ["b"]] * 10)
    vars(model._columns_in_).update(forged)
    model.save(path)
    with pytest.raises(ValueError, match="width"):
        load(path)
