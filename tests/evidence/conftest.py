import numpy as np
import pytest

from scantly import Classifier, Tagger


class Door:
    """Either estimator, given one label a row or None."""

    def __init__(self, kind):
        self.kind = kind

    def fit(self, X, y=None, rejected=None, **settings):
        model = self.kind(encoder=None, n_jobs=1, **settings)
        if self.kind is Classifier or y is None:
            return model.fit(X, y, rejected=rejected)
        tags = [[] if label is None else [label] for label in y]
        return model.fit(X, tags, sample_weight=list(map(len, tags)), rejected=rejected)

    def best(self, model, X):
        return np.array(model.predict_top_k(X, 1)[0][:, 0].tolist())

    def gives(self, model, X, label):
        given = model.predict(X)
        return [label == own if self.kind is Classifier else label in own for own in given]


@pytest.fixture(params=[Classifier, Tagger], ids=["classes", "tags"])
def door(request):
    return Door(request.param)
