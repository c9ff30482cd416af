import bz2

import arff
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_svmlight_file

from scantly import io

SHAPES = {
    "bibtex/bibtex-train.arff": (4880, 1836, 159),
    "bibtex/bibtex-test.arff": (2515, 1836, 159),
    "enron/enron-train.arff": (1123, 1001, 53),
    "enron/enron-test.arff": (579, 1001, 53),
    "delicious/delicious-train.arff": (12920, 500, 983),
    "delicious/delicious-test.arff": (3185, 500, 983),
    "formats/flags.arff": (194, 19, 7),
    "formats/emotions-train.arff": (391, 72, 6),
    "formats/emotions-test.arff": (202, 72, 6),
    "formats/Music.arff": (592, 71, 6),
    "formats/Music_missing_classes.arff": (592, 71, 6),
    "formats/Enron.arff.bz2": (1702, 1001, 53),
    "formats/Imdb.arff.bz2": (120919, 1001, 28),
}


def liac_matrix(path, sparse):
    with (bz2.open if path.suffix == ".bz2" else open)(path, "rt") as file:
        content = arff.load(file, return_type=arff.COO if sparse else arff.DENSE)
    names = [name for name, _ in content["attributes"]]
    if not sparse:
        return sp.csr_matrix(np.array(content["data"], dtype=float)), names
    values, rows, columns = content["data"]
    shape = (max(rows) + 1, len(names))
    return sp.csr_matrix((np.array(values, dtype=float), (rows, columns)), shape=shape), names


@pytest.mark.parametrize("name", SHAPES)
def test_arff_equals_liac_arff(data_dir, name):
    data = io.read(data_dir / name)
    assert (*data.X.shape, data.Y.shape[1]) == SHAPES[name]
    expected, names = liac_matrix(data_dir / name, sp.issparse(data.X))
    expected.resize(len(data), len(names))
    expected.data[np.isnan(expected.data)] = 0
    assert sorted(data.feature_names + data.tag_names) == sorted(names)
    order = [names.index(name) for name in data.feature_names + data.tag_names]
    assert (sp.hstack([sp.csr_matrix(data.X), data.Y]) != expected[:, order]).nnz == 0


def test_libsvm_equals_scikit_learn(data_dir):
    data = io.read(data_dir / "formats/yeast_test.txt")
    X, tags = load_svmlight_file(data_dir / "formats/yeast_test.txt", multilabel=True)
    assert (data.X.shape, data.Y.shape) == ((917, 103), (917, 14))
    assert (data.X != X).nnz == 0
    assert [sorted(map(float, row)) for row in data.tags] == [list(row) for row in tags]


def test_the_two_file_form_holds_rows_of_enron(data_dir):
    data = io.read(data_dir / "formats/tmp_X.txt")
    assert (data.X.shape, data.Y.shape) == ((1532, 1001), (1532, 53))
    enron = io.read(data_dir / "formats/Enron.arff.bz2")

    def rows(data):
        return {tuple(row) for row in sp.hstack([data.X, data.Y]).tolil().rows}

    assert rows(data) <= rows(enron)


def test_cooking(data_dir):
    data = io.read(data_dir / "cooking/cooking.stackexchange.txt")
    assert data.Y.shape == (15404, 736)
    assert data.tags[0] == ["sauce", "cheese"]
    assert not any("__label__" in text for text in data.X)


def test_the_three_annif_files_agree(data_dir):
    first, *others = (io.read(data_dir / f"annif/documents.{e}") for e in ("tsv", "csv", "jsonl"))
    assert first.Y.shape == (6404, 126)
    for other in others:
        assert other.X == first.X
        assert other.tags == first.tags


@pytest.mark.parametrize(("name", "n_rows"), [("dev", 19949), ("train", 90452)])
def test_tib_sid(data_dir, name, n_rows):
    batches = list(io.read_batches(data_dir / f"tib-sid/{name}.jsonl.gz"))
    assert sum(len(batch.X) for batch in batches) == n_rows
    assert batches[-1].feature_names == ["title", "abstract"]
    assert all(tag.startswith("gnd:") for tag in batches[-1].tag_names)
    assert len(batches[-1].ids) == len(batches[-1])
