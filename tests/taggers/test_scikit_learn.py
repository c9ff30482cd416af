import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.estimator_checks import parametrize_with_checks

from generated import topical_texts
from scantly import MCF, RMCV, FastTag, Tagger, metrics

TEXTS, TAGS = topical_texts(120)


def inapplicable(estimator):
    one_class_a_row = "it wants one predicted class a row, and a tagger gives a list of tags"
    other_folds = "a repeated row changes the tag counts and the folds that tune the model"
    ragged = "it puts the predicted lists in an array, and a threshold gives them unequal lengths"
    checks = {
        "check_estimator_sparse_array": one_class_a_row,
        "check_estimator_sparse_matrix": one_class_a_row,
    }
    if isinstance(estimator, Tagger):
        checks["check_sample_weight_equivalence_on_dense_data"] = other_folds
        checks["check_sample_weight_equivalence_on_sparse_data"] = other_folds
        if estimator.threshold is not None:
            checks["check_methods_sample_order_invariance"] = ragged
            checks["check_methods_subset_invariance"] = ragged
    return checks


@parametrize_with_checks(
    [RMCV(), MCF(), FastTag(), Tagger(), Tagger(top_k=2, threshold=None)],
    expected_failed_checks=inapplicable,
)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("tags", [TAGS, MultiLabelBinarizer().fit_transform(TAGS)])
def test_pipeline_and_grid_search_with_every_scorer(tags):
    names = ["ndcg", "precision", "recall", "psp", "tag_f1", "micro_f1", "macro_f1"]
    search = GridSearchCV(
        make_pipeline(TfidfVectorizer(), RMCV(top_k=2)),
        {"rmcv__noise_level": [0.5, 0.99999]},
        scoring={name: metrics.scorer(name, 2) for name in names},
        refit="ndcg",
        cv=3,
        error_score="raise",
    ).fit(TEXTS, tags)
    assert search.best_params_ == {"rmcv__noise_level": 0.5}
    for name in names:
        assert search.cv_results_[f"mean_test_{name}"][0] > 0.7
    assert metrics.scorer()(search, TEXTS, tags) == search.best_estimator_.score(TEXTS, tags)
