import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn import config_context
from sklearn import metrics as peer
from sklearn.model_selection import GridSearchCV, cross_validate

from generated import as_lists, counts_and_tags
from scantly import MCF, metrics

X, Y = counts_and_tags(80, 6, 9)
SCORES = np.random.default_rng(0).normal(Y, 0.8)
ORDER = np.argsort(-SCORES)
NAMES = np.array([f"tag{tag:03d}" for tag in range(9)], dtype=object)
TAGGED = Y.any(axis=1)


def top(k):
    chosen = np.zeros_like(Y)
    np.put_along_axis(chosen, ORDER[:, :k], 1, axis=1)
    return chosen


FORMS = [
    (Y, SCORES, None),
    (sp.csc_matrix(Y), (ORDER[:, :5], SCORES[:, :5]), None),
    (as_lists(Y), SCORES, NAMES),
    (as_lists(Y), SCORES[:, ::-1], NAMES[::-1]),
    (as_lists(Y), (NAMES[ORDER], SCORES), None),
    (Y, (NAMES[ORDER], SCORES), NAMES),
    (pd.DataFrame(Y, columns=NAMES).iloc[:, ::-1], SCORES, NAMES),
]


@pytest.mark.parametrize(("truth", "ranking", "labels"), FORMS)
@pytest.mark.parametrize("k", [1, 3])
def test_ranked_measures_equal_scikit_learns(truth, ranking, labels, k):
    given = (truth, ranking, k, labels)
    assert metrics.ndcg_at_k(*given) == pytest.approx(
        peer.ndcg_score(Y[TAGGED], SCORES[TAGGED], k=k)
    )
    assert metrics.precision_at_k(*given) == pytest.approx(
        peer.precision_score(Y, top(k), average="samples")
    )
    assert metrics.recall_at_k(*given) == pytest.approx(
        peer.recall_score(Y[TAGGED], top(k)[TAGGED], average="samples")
    )
    p, r, _, _ = peer.precision_recall_fscore_support(Y, top(k), average="macro", zero_division=0)
    assert metrics.tag_prf_at_k(*given) == pytest.approx((p, r, 2 * p * r / (p + r)))


@pytest.mark.parametrize(("truth", "ranking", "labels"), FORMS)
def test_psp_equals_its_definition(truth, ranking, labels):
    counts = np.arange(9) * 7
    gains = 1 + (np.log(500) - 1) * 2.5**0.55 * (counts + 1.5) ** -0.55
    expected = (top(2) * Y * gains).sum() / np.sort(Y * gains)[:, -2:].sum()
    by_name = dict(zip(NAMES, counts, strict=True)) | dict(enumerate(counts))
    value = metrics.psp_at_k(truth, ranking, 2, labels, train_counts=by_name, n_train=500)
    assert value == pytest.approx(expected)
    assert metrics.psp_at_k(Y, SCORES, 2, train_counts=counts, n_train=500) == pytest.approx(value)


@pytest.mark.parametrize("average", ["micro", "macro"])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix, as_lists])
def test_f1_equals_scikit_learns(average, form):
    value = getattr(metrics, f"{average}_f1")(form(Y), form(top(2)))
    assert value == pytest.approx(peer.f1_score(Y, top(2), average=average))


def test_an_unseen_tag_is_missed_and_reported():
    with pytest.warns(metrics.UnseenTagWarning, match="'new'"):
        assert metrics.recall_at_k([["a", "new"]], [[1.0, 0.0]], 2, ["a", "b"]) == 0.5
    with pytest.warns(metrics.UnseenTagWarning):
        assert metrics.micro_f1([["a", "new"]], [["a"]], ["a", "b"]) == pytest.approx(2 / 3)


def test_ties_go_to_the_lower_index_and_k_is_clipped():
    assert metrics.precision_at_k([[1, 0, 0]], [[0.0, 0.0, 0.0]], 1) == 1
    assert metrics.precision_at_k([[1, 0, 0]], [[0.0, 0.0, 0.0]], 50) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((as_lists(Y), SCORES), "labels="),
        ((Y[:5], SCORES), "5 rows"),
        ((Y[:, :4], SCORES), "4 columns"),
        ((Y, SCORES * np.nan), "NaN"),
        ((Y, SCORES, 0), "k must be"),
        ((Y, (ORDER[:, :2], SCORES[:, :2]), 5), "fewer than k=5"),
        ((as_lists(Y), SCORES, 5, NAMES[:3]), "9 columns"),
    ],
)
def test_mismatched_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        metrics.ndcg_at_k(*arguments)


WEIGHTS = np.arange(80) % 4


@pytest.mark.parametrize(
    "name", ["ndcg", "precision", "recall", "psp", "tag_f1", "micro_f1", "macro_f1"]
)
def test_a_weight_counts_as_so_many_rows(name):
    model, score = MCF(top_k=2).fit(X, Y), metrics.scorer(name, 2)
    repeated = np.repeat(np.arange(80), WEIGHTS)
    weighted = score(model, X, Y, sample_weight=WEIGHTS)
    assert weighted == pytest.approx(score(model, X[repeated], Y[repeated]))
    assert weighted != pytest.approx(score(model, X, Y))


@pytest.mark.parametrize("routing", [False, True])
def test_scikit_learn_passes_weights_to_scorers(routing):
    if not routing and not hasattr(GridSearchCV, "_check_scorers_accept_sample_weight"):
        pytest.skip("This scikit-learn passes weights to scorers only by routing.")
    train, test = np.arange(50), np.arange(50, 80)
    fitted = MCF().fit(X[train], Y[train], WEIGHTS[train])
    expected = fitted.score(X[test], Y[test], WEIGHTS[test])
    with config_context(enable_metadata_routing=routing):
        model = MCF().set_fit_request(sample_weight=True) if routing else MCF()
        several = {"score": metrics.scorer(), "other": metrics.scorer("recall")}
        for scoring in (metrics.scorer(), several):
            search = GridSearchCV(model, {}, scoring=scoring, cv=[(train, test)], refit=False)
            found = search.fit(X, Y, sample_weight=WEIGHTS).cv_results_["mean_test_score"]
            assert found == pytest.approx([expected])
        if routing:
            scoring = metrics.scorer().set_score_request(sample_weight=False)
            given = {"cv": [(train, test)], "params": {"sample_weight": WEIGHTS}}
            found = cross_validate(model, X, Y, scoring=scoring, **given)["test_score"]
            assert found == pytest.approx([fitted.score(X[test], Y[test])])
