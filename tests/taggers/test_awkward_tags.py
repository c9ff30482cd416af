import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

from generated import as_lists, counts_and_tags
from scantly.metrics import UnseenTagWarning

X, Y = counts_and_tags()
NAMES = [f"tag{tag:03d}" for tag in range(5)]


@pytest.mark.parametrize(
    "tags",
    [
        Y.tolist(), Y.astype(bool), sp.coo_matrix(Y), as_lists(Y), pd.Series(as_lists(Y)),
        [set(np.flatnonzero(row)) for row in Y], [tuple(row) * 2 or None for row in as_lists(Y)],
        pd.DataFrame(Y, columns=NAMES).iloc[:, ::-1],
    ],
)  # fmt: skip
def test_every_form_of_y_gives_the_same_model(make, tags):
    model, plain = make().fit(X, tags), make().fit(X, Y)
    assert_allclose(model.decision_function(X), plain.decision_function(X))
    assert model.score(X, tags) == pytest.approx(plain.score(X, Y))


def test_predictions_come_back_in_the_form_of_y(make):
    def predict(tags):
        return make(top_k=2).fit(X, tags).predict(X)

    matrix, frame = predict(Y), predict(pd.DataFrame(Y, columns=NAMES).iloc[:, ::-1])
    assert_array_equal(predict(sp.csr_matrix(Y)).toarray(), matrix)
    assert [sorted(row) for row in predict(as_lists(Y))] == as_lists(matrix)
    assert list(frame.columns) == NAMES[::-1]
    assert_array_equal(frame[NAMES], matrix)


def test_a_lone_string_or_number_is_one_tag(make):
    assert make().fit(X, ["cs.LG", "cs.CV"] * 30).classes_.tolist() == ["cs.CV", "cs.LG"]
    assert make().fit(X, np.array([7, 3] * 30)).classes_.tolist() == [3, 7]
    assert make().fit(X, [[7, 3], [0, 1]] * 30).classes_.tolist() == [0, 1, 3, 7]
    assert make().fit(X, ["NA", "007", "null"] * 20).classes_.tolist() == ["007", "NA", "null"]


def test_rows_without_tags_are_kept(make):
    tagged = Y.any(axis=1)
    assert not tagged.all()
    scores = [make().fit(X[rows], Y[rows]).decision_function(X) for rows in (slice(None), tagged)]
    assert scores[0].mean() < scores[1].mean()


@pytest.mark.parametrize("tags", [Y * 0, [[]] * 60])
def test_no_tags_at_all_is_refused(make, tags):
    with pytest.raises(ValueError, match="no tags at all"):
        make().fit(X, tags)


def test_a_tag_that_no_row_has_ranks_last_and_one_that_all_have_is_finite(make):
    model = make().fit(X, np.column_stack([np.zeros(60), Y, np.ones(60)]))
    rows = np.vstack([X, -1e6 * X, np.zeros(12)])
    scores = model.decision_function(rows)
    assert np.isfinite(scores).all()
    assert (scores[:, 0] < scores[:, 1:].min(axis=1)).all()
    assert (model.predict_top_k(rows, 7)[0][:, -1] == 0).all()


def test_a_tag_first_seen_at_evaluation_is_missed_and_reported(make):
    model = make().fit(X, as_lists(Y))
    with pytest.warns(UnseenTagWarning, match="'new'"):
        assert model.score(X[:1], [["new"]]) == 0


@pytest.mark.parametrize(("value", "word"), [(2, "has 2"), (np.nan, "has NaN"), (-1, "has -1")])
@pytest.mark.parametrize("container", [np.asarray, sp.csr_matrix, pd.DataFrame, np.ndarray.tolist])
def test_a_tag_matrix_holds_only_zero_and_one(make, value, word, container):
    bad = Y.astype(float)
    bad[4, 1] = value
    with pytest.raises(ValueError, match=f"row 4, column 1 {word}"):
        make().fit(X, container(bad))


@pytest.mark.parametrize("tags", [[["a", 1]] * 60, [[["a"]]] * 60, [{"a": 1}] * 60, "a" * 60])
def test_things_that_are_not_tags_are_refused(make, tags):
    with pytest.raises(TypeError, match="tag"):
        make().fit(X, tags)


def test_ties_go_to_the_lower_index_and_k_is_clipped(make):
    model = make(top_k=1).fit(np.zeros((20, 2)), [["c", "a", "b"]] * 20)
    assert model.predict_top_k(np.zeros((1, 2)), 99)[0].tolist() == [["a", "b", "c"]]
    assert model.predict(np.zeros((1, 2))) == [["a"]]
