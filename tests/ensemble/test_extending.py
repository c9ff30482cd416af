"""A head, or a kind of column, is added by one definition and one registration."""

import pickle
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from numpy.typing import NDArray

from scantly import Classifier, Tagger, load
from scantly._features import kinds
from scantly._features.block import Block, Fitted, dense
from scantly._heads import registry
from scantly._heads.head import Fit, Head, Learner
from scantly._modelfile.schema import Array


@dataclass(frozen=True)
class Radii(Head, stored_as="radii of the tests"):
    """A label scores by how near a row's length is to that of its own rows."""

    lengths: Annotated[NDArray, Array("f", "labels")]

    def scores(self, inputs, job):
        lengths = np.linalg.norm(dense(inputs.X), axis=1)
        return np.exp(-np.abs(lengths[:, None] - self.lengths))


class RadiusLearner(Learner):
    name = "radius"

    def fit(self, visible, job):
        lengths, Y = np.linalg.norm(dense(self.problem.X), axis=1), self.problem.Y
        return Fit(Radii(Y.T @ (visible.weights * lengths) / (Y.T @ visible.weights + 1e-9)))


@pytest.fixture
def with_radii(monkeypatch):
    for task, offers in registry.HEADS.items():
        more = [*offers, lambda problem, job: [RadiusLearner(problem, job)]]
        monkeypatch.setitem(registry.HEADS, task, more)


def shells(n_rows, seed):
    """In many dimensions, neither a line nor a neighbour tells an inner shell from an outer."""
    random = np.random.default_rng(seed)
    X, outer = random.normal(size=(n_rows, 200)), random.random(n_rows) < 0.5
    X *= np.where(outer, 1.15, 1)[:, None] / np.linalg.norm(X, axis=1, keepdims=True)
    return {"left": X[:, :100], "right": X[:, 100:]}, np.where(outer, "outer", "inner")


def accuracy(model, X, truth):
    return np.mean(model.predict_top_k(X, 1)[0][:, 0] == truth)


def stored_copies(model, folder):
    model.save(folder / "model")
    return load(folder / "model"), pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("estimator", [Tagger, Classifier])
def test_a_new_head_is_weighed_saved_and_explained(estimator, request, tmp_path):
    (X, y), (X_new, truth) = shells(150, 0), shells(300, 1)
    before = accuracy(estimator().fit(X, y), X_new, truth)
    request.getfixturevalue("with_radii")
    model = estimator().fit(X, y)
    assert accuracy(model, X_new, truth) > max(0.95, before)
    assert "radius" in str(model.report_["heads"])
    raised, lowered = model.explain({name: X_new[name][0] for name in X_new}, truth[0], k=1000)
    assert "radius head" in dict(raised + lowered)
    for stored in stored_copies(model, tmp_path):
        assert_array_equal(stored.predict_proba(X_new), model.predict_proba(X_new))


@pytest.mark.parametrize("estimator", [Tagger, Classifier])
@pytest.mark.usefixtures("with_radii")
def test_a_new_head_never_sees_the_labels_that_test_it(estimator, monkeypatch):
    seen, fit = [], RadiusLearner.fit
    monkeypatch.setattr(RadiusLearner, "fit", lambda s, v, job: seen.append(v) or fit(s, v, job))
    estimator().fit(*shells(60, 0))
    *folds, final = seen
    assert final.weights.all()
    assert len(folds) >= 5
    assert not any(visible.weights[visible.fold.held].any() for visible in folds)


@dataclass(frozen=True)
class Angles(Block, stored_as="angles of the tests"):
    column: int
    width = 2

    def transform(self, rows, job):
        radians = np.radians(rows.columns["bearings"][self.column])
        return np.nan_to_num(np.hstack([np.sin(radians), np.cos(radians)], dtype=np.float32))

    def describe(self, names):
        return "angles", list(names["bearings"][self.column])


BEARINGS = kinds.ColumnKind(
    accepts=lambda column: column.has_text and column.first.endswith("°"),
    read=lambda cells, name, width: np.array([[float(cell[:-1])] for cell in cells]),
    fit=lambda rows, at, scaling, job: Fitted(Angles(at), Angles(at).transform(rows, job)),
)


@pytest.mark.parametrize("estimator", [Tagger, Classifier])
def test_a_new_kind_of_column_is_read_saved_and_explained(estimator, monkeypatch, tmp_path):
    monkeypatch.setitem(kinds.KINDS, "bearings", BEARINGS)
    random = np.random.default_rng(0)
    degrees, speeds = random.uniform(0, 360, 400), random.random(400)
    y = np.where((degrees < 90) | (degrees > 270), "north", "south")
    X = [{"speed": s, "wind": f"{d:.2f}°"} for s, d in zip(speeds, degrees, strict=True)]
    model = estimator().fit(X[:200], y[:200])
    assert model.column_kinds_ == {"speed": "numbers", "wind": "bearings"}
    assert "angles" in [block["form"] for block in model.report_["features"]]
    assert accuracy(model, X[200:], y[200:]) > 0.95
    raised = model.explain({"speed": 0.5, "wind": "3°"}, "north").raised
    assert next(name for name, _ in raised if not name.endswith("head")) == "wind"
    for stored in stored_copies(model, tmp_path):
        assert_array_equal(stored.predict_proba(X[200:]), model.predict_proba(X[200:]))
