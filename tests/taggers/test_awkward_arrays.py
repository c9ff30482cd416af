import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from generated import counts_and_tags
from scantly import MCF, RMCV

X, Y = counts_and_tags()


def wide_indices(X):
    matrix = sp.csr_matrix(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


def unsorted_and_repeated(X):
    rows = [np.tile(np.flatnonzero(row)[::-1], 2) for row in X]
    values = np.concatenate([row[columns] / 2 for row, columns in zip(X, rows, strict=True)])
    return sp.csr_matrix((values, np.concatenate(rows), np.cumsum([0, *map(len, rows)])), X.shape)


def stored_zeros(X):
    matrix = sp.csr_matrix(X + 1)
    matrix.data -= 1
    return matrix


CONTAINERS = [
    wide_indices, unsorted_and_repeated, stored_zeros, sp.csc_matrix, sp.coo_matrix, sp.csr_array,
    sp.lil_matrix, np.asfortranarray, np.float32, np.int8, pd.DataFrame, np.ndarray.tolist,
    lambda X: sp.csr_matrix(X, dtype=np.float32), lambda X: sp.csr_matrix(X, dtype=np.int64),
    lambda X: X.repeat(2, axis=1)[:, ::2], lambda X: X.astype(">f8"),
]  # fmt: skip


def raw_bytes(data):
    if getattr(data, "format", None) in ("csr", "csc"):
        return data.data.tobytes() + data.indices.tobytes() + data.indptr.tobytes()
    return pickle.dumps(data.toarray() if sp.issparse(data) else data)


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_scores_and_is_left_unchanged(make, container):
    data = container(X)
    before = raw_bytes(data)
    scores = make().fit(data, Y).decision_function(data)
    assert_allclose(scores, make().fit(X, Y).decision_function(X), atol=2e-3)
    assert raw_bytes(data) == before


def test_read_only_memory_maps(make, tmp_path):
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_array_equal(make().fit(mapped, Y).predict(mapped), make().fit(X, Y).predict(X))


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "inf"), (1e200, "Rescale")])
@pytest.mark.parametrize("container", [np.asarray, sp.csr_matrix])
def test_values_that_cannot_be_summed_are_refused(make, value, word, container):
    bad, model = X.copy(), make().fit(X, Y)
    bad[3, 2] = value
    for call in (lambda: make().fit(container(bad), Y), lambda: model.predict(container(bad))):
        with pytest.raises(ValueError, match=word):
            call()


@pytest.mark.parametrize("container", [sp.csr_matrix, sp.csc_matrix, wide_indices])
@pytest.mark.parametrize(
    ("part", "place", "value"),
    [("indices", 3, 999), ("indices", 3, -1), ("indptr", 2, 10**6), ("indptr", -1, 10**6)],
)
def test_damaged_sparse_matrices_are_refused(make, container, part, place, value):
    bad_X, bad_Y = container(X), container(Y)
    getattr(bad_X, part)[place] = getattr(bad_Y, part)[place] = value
    model = make().fit(X, Y)
    for call in (
        lambda: model.fit(bad_X, Y),
        lambda: model.fit(X, bad_Y),
        lambda: model.predict(bad_X),
    ):
        with pytest.raises(ValueError, match="damaged"):
            call()


def test_another_width_names_both_numbers(make):
    with pytest.raises(ValueError, match=r"7 features.*12 features"):
        make().fit(X, Y).predict_top_k(X[:, :7])


@pytest.mark.parametrize("container", [np.asarray, sp.csr_matrix])
def test_a_lone_row_scores_as_in_a_batch(make, container):
    data, tags = counts_and_tags(300, 12, 40)
    model = make().fit(container(data), tags)
    singly = [model.decision_function(container(data[[row]]))[0] for row in range(10)]
    assert_allclose(singly, model.decision_function(container(data))[:10], atol=1e-5)


def test_twin_tags_and_repeated_or_empty_features(make):
    data, tags = np.column_stack([X, X[:, :2], np.zeros(60)]), np.column_stack([Y, Y[:, 0]])
    scores = make().fit(data, tags).decision_function(data)
    assert np.isfinite(scores).all()
    assert_allclose(scores[:, 0], scores[:, -1], atol=1e-5)


def test_twin_tags_without_dropout():
    tags = np.column_stack([Y, Y[:, 0]])
    scores = RMCV(tag_dropout=0, n_layers=2).fit(X, tags).decision_function(X)
    assert_allclose(scores[:, 0], scores[:, -1], atol=1e-8)
    assert np.corrcoef(scores[:, 0], Y[:, 0])[0, 1] > 0.5


def test_features_that_are_all_zero_give_the_commonest_tags(make):
    model = make().fit(np.zeros((30, 3)), [["common"]] * 25 + [["rare"]] * 5)
    assert model.predict_top_k(np.ones((1, 3)))[0].tolist() == [["common", "rare"]]


def test_poisson_noise_refuses_negative_features():
    with pytest.raises(ValueError, match="Poisson noise needs X >= 0"):
        MCF(noise="poisson").fit(X - 1, Y)


@pytest.mark.parametrize("arguments", [{}, {"noise": None}])
def test_tall_and_wide_data_need_no_square_of_the_long_side(arguments):
    random = np.random.default_rng(0)
    tall = random.normal(size=(50_000, 10))
    assert MCF(**arguments).fit(tall, tall.argmax(axis=1)).score(tall, tall.argmax(axis=1)) > 0.9
    wide = sp.random(100, 1_000_000, density=1e-4, format="csr", random_state=random)
    assert MCF(**arguments).fit(wide, np.arange(100) % 3).score(wide, np.arange(100) % 3) == 1


@pytest.mark.parametrize("bad", [(X[:, :5], Y[:7]), (X[:, :5], Y * 0), (X * np.nan, Y)])
def test_a_failed_fit_leaves_the_old_model_whole(make, bad):
    model = make().fit(X, Y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match=r"rows|NaN"):
        model.fit(*bad)
    assert pickle.dumps(model) == before


def test_prediction_does_not_change_the_model(make):
    model = make().fit(X, Y)
    before = pickle.dumps(model)
    model.predict(X), model.score(X, Y), model.decision_function(X)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize(
    "arguments",
    [
        {"noise": "dropout"}, {"noise_level": 1.0}, {"noise_level": [0.1, 0.2]},
        {"noise_level": "high"}, {"noise": "gaussian"}, {"noise_level": 1, "noise": "poisson"},
        {"alpha": -1}, {"alpha": np.nan}, {"denoising_weight": 0}, {"tag_dropout": 1},
        {"n_layers": 0}, {"n_layers": "deep"}, {"top_k": 2.5}, {"solver": "lu"}, {"tol": -1},
        {"solver": "coordinate", "noise": None}, {"max_iter": 0}, {"n_jobs": 0},
        {"fit_intercept": "no"}, {"random_state": -1},
    ],
)  # fmt: skip
def test_a_bad_argument_is_named(arguments):
    with pytest.raises((ValueError, TypeError), match=next(iter(arguments))):
        RMCV(**arguments).fit(X, Y)
