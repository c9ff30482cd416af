import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import KFold

import scantly
from modelfile.make_models import fitted_models, generate, outputs

TEXTS, NUMBERS, TAGS = generate()


def reloaded(model, folder):
    model.save(folder / "model")
    return scantly.load(folder / "model")


def test_every_estimator_comes_back_the_same(tmp_path):
    for model, X in fitted_models().values():
        loaded = reloaded(model, tmp_path)
        assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
        # An encoder is opened on first use, and what the last fit found for its rows is not kept.
        assert vars(loaded).keys() == vars(model).keys() - {
            "_opened",
            "_given",
            "_out_of_fold",
            "_last_fit",
            "_known",
        }
        assert outputs(loaded, X) == outputs(model, X)


@settings(max_examples=40)
@given(
    st.sampled_from([scantly.RMCV, scantly.MCF, scantly.FastTag]),
    st.sampled_from([np.asarray, np.float32, sp.csr_matrix, pd.DataFrame]),
    st.lists(st.text(), min_size=3, max_size=3, unique=True) | st.just([-5, 7, 2**40]),
)
def test_round_trip_for_any_tags_and_features(tmp_path_factory, estimator, form, names):
    renamed = dict(zip(["bread", "drink", "soup"], names, strict=True))
    model = estimator(top_k=2).fit(X := form(NUMBERS), [set(map(renamed.get, r)) for r in TAGS])
    loaded = reloaded(model, tmp_path_factory.getbasetemp())
    assert outputs(loaded, X) == outputs(model, X)
    assert loaded.coef_.flags.f_contiguous == model.coef_.flags.f_contiguous


def test_a_stream_continues_after_loading(tmp_path):
    model = scantly.RMCV().partial_fit(NUMBERS[:30], TAGS[:30])
    loaded = reloaded(model, tmp_path).partial_fit(NUMBERS[30:], TAGS[30:])
    assert_array_equal(loaded.coef_, model.partial_fit(NUMBERS[30:], TAGS[30:]).coef_)


def test_a_loaded_tagger_suggests_and_explains(tmp_path):
    model = scantly.Tagger().fit(TEXTS, TAGS)
    loaded = reloaded(model, tmp_path)
    assert loaded.missing_tags(TEXTS, TAGS) == model.missing_tags(TEXTS, TAGS)
    assert loaded.explain(TEXTS[0], "soup") == model.explain(TEXTS[0], "soup")
    assert loaded.report_ == model.report_


@pytest.mark.parametrize(
    ("name", "value"), [("cv", KFold(2)), ("random_state", np.random.RandomState(0))]
)
def test_a_parameter_that_cannot_be_stored_does_not_cost_the_model(tmp_path, name, value):
    model = scantly.GAMEClassifierCV(**{name: value}).fit(NUMBERS, [row[0] for row in TAGS])
    with pytest.warns(UserWarning, match=f"cannot hold the value of {name}"):
        loaded = reloaded(model, tmp_path)
    assert getattr(loaded, name) == getattr(scantly.GAMEClassifierCV(), name)
    assert outputs(loaded, NUMBERS) == outputs(model, NUMBERS)
