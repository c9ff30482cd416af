"""The model files and pickles of every release open whole, and give the scores that they gave."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import scantly
from modelfile.make_models import LetterCounts, generate, outputs

MODELS = Path(__file__).parents[1] / "modelfile"
FILES = sorted(MODELS.glob("version*/*.scantly"))
PICKLES = sorted(MODELS.glob("version*/pickles/*.pickle"))
TEXTS, NUMBERS, TAGS = generate()


def each_of(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(MODELS)))


def own_encoder(path):
    return LetterCounts() if path.stem.endswith("-object") else None


def opened(path):
    if path.suffix == ".scantly":
        return scantly.load(path, own_encoder(path))
    return pickle.loads(path.read_bytes())


@each_of(FILES + PICKLES)
def test_the_scores_stay_the_same_also_when_stored_again(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text())
    model, X, predicted = opened(path), expected.pop("X"), expected.pop("predict")
    sets = expected.pop("predict_set", None)
    model.save(tmp_path / "again")
    again = scantly.load(tmp_path / "again", own_encoder(path))
    # An encoder's last digits depend on the processor.
    slack = 1e-3 if getattr(model, "report_", {}).get("encoder") else 1e-5
    for each in (model, again, pickle.loads(pickle.dumps(model))):
        found = outputs(each, X, ["predict", *expected])
        assert found["predict"] == predicted
        assert sets is None or each.predict_set(X) == sets
        for method, scores in expected.items():
            assert_allclose(found[method], scores, rtol=slack, atol=slack / 10)
    ours, cloned = model.get_params(), clone(model).get_params()
    assert type(cloned.pop("encoder", None)) is type(ours.pop("encoder", None))
    assert cloned == ours


@each_of([path for path in FILES + PICKLES if "tagger-" in path.stem or "-tag" in path.stem])
def test_a_stored_tagger_suggests_and_explains(path):
    model, X = opened(path), json.loads(path.with_suffix(".json").read_text())["X"]
    best = model.predict_top_k(X, 3)[0]
    found = model.missing_tags(X, [[] for _ in best], limit=2)
    assert [tag in best[row] for row, tag, _ in found] == [True, True]
    third = {name: X[name][2] for name in X} if isinstance(X, dict) else X[2]
    assert model.explain(third, best[2, 0]).raised


@each_of([path for path in FILES + PICKLES if path.stem.startswith(("classifier", "fill-class"))])
def test_a_stored_classifier_doubts_and_explains(path):
    model, X = opened(path), json.loads(path.with_suffix(".json").read_text())["X"]
    best = model.predict(X)
    third = {name: X[name][2] for name in X} if isinstance(X, dict) else X[2]
    assert model.explain(third, best[2]).raised
    assert model.report_["heads"]


@pytest.mark.parametrize("paths", [FILES, PICKLES], ids=["files", "pickles"])
def test_every_estimator_is_among_them(paths):
    models = list(map(opened, paths))
    names = {"Classifier", "FastTag", "GAMEClassifier", "GAMEClassifierCV", "MCF", "RMCV", "Tagger"}
    assert {type(model).__name__ for model in models} >= names
    chosen = [model.report_["chosen"] for model in models if isinstance(model, scantly.Tagger)]
    assert any(each["character_share"] for each in chosen)
    assert any(each["separate_texts"] for each in chosen)


@each_of([path for path in FILES + PICKLES if path.stem == "rmcv-stream"])
def test_a_stored_stream_goes_on(path):
    twice = scantly.RMCV().fit(np.vstack([NUMBERS, NUMBERS]), TAGS + TAGS)
    assert_allclose(opened(path).partial_fit(NUMBERS, TAGS).coef_, twice.coef_, atol=1e-5)


@each_of(sorted(MODELS.glob("version*/others.pickle")))
def test_other_pickled_objects_still_work(path):
    stored = opened(path)
    tagger, rmcv, game = stored["unfitted"]
    assert max(map(len, tagger.fit(TEXTS, TAGS).predict(TEXTS))) == 2
    assert len(game.fit(NUMBERS, [row[0] for row in TAGS]).classes_) == 3
    from_rows = scantly.RMCV().fit(NUMBERS, TAGS)
    assert_allclose(rmcv.fit_moments(stored["moments"]).coef_, from_rows.coef_, atol=1e-5)
    assert stored["scorer"](rmcv, NUMBERS, TAGS) > 0.8
    assert stored["suggestions"][0]._fields == ("row", "tag", "score")
    assert stored["explanation"]._fields == ("raised", "lowered")
    assert stored["dataset"].tags == [["bread"], ["drink"]]
    assert stored["dataset"].Y.toarray().tolist() == [[1, 0], [0, 1]]
    assert stored["limits"] == scantly.io.Limits()


def test_the_pickled_objects_of_the_second_release_still_work():
    stored = opened(MODELS / "version2" / "others.pickle")
    assert len(stored["classifier"].fit(TEXTS, [row[0] for row in TAGS]).classes_) == 3
    assert stored["encoder"].transform(TEXTS[:2]).shape == (2, 384)
    assert stored["wrong"][0]._fields == ("row", "given", "suggested", "score")
    assert stored["questions"][0]._fields == ("row", "reason", "suggestions")
    assert stored["steps"][0].accept == tuple(TAGS[0])


@each_of([path for path in FILES + PICKLES if path.stem.startswith("command-classify")])
def test_the_commands_stored_classifiers_are_plain_ones(path):
    model, X = opened(path), json.loads(path.with_suffix(".json").read_text())["X"]
    assert type(model) is scantly.Classifier
    assert model.predict_top_k(X, 1)[0][:, 0].tolist() == model.predict(X).tolist()
    assert model.label_distributions_.shape[1] == len(model.classes_)
    if "version1" in path.parts:
        assert "also chose the settings" in model.report_["caution"]
        with pytest.raises(ValueError, match="Train it again"):
            model.novelty(X)
    else:
        assert np.isfinite(model.novelty(X)).all()


@each_of([path for path in FILES if "tagger-" in path.stem])
def test_a_stored_tagger_has_novelty(path):
    model, X = opened(path), json.loads(path.with_suffix(".json").read_text())["X"]
    assert np.isfinite(model.novelty(X)).all()
    assert model.report_["novelty_threshold"] is None
