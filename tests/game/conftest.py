import pytest
from sklearn.datasets import make_blobs

from scantly import GAMEClassifier, GAMEClassifierCV, labelers


@pytest.fixture(params=[GAMEClassifier, GAMEClassifierCV])
def estimator(request):
    return request.param


@pytest.fixture
def blobs():
    """Features, true classes, and a y that reveals 15 of the 120."""
    X, truth = make_blobs(120, centers=[[0, 0, 0], [4, 0, 1], [0, 4, 1]], random_state=0)
    return X / 3, truth, labelers.random(X, truth, 15, random_state=0)
