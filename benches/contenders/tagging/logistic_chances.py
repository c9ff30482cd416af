"""The peer for probabilities: one logistic regression for each tag."""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from contenders.tagging.one_against_rest import fit_each_tag
from data.split import Split


def logistic_chances(data: Split, threads: int, C: float) -> np.ndarray:
    """For each test row and tag."""
    estimator = LogisticRegression(C=C, solver="liblinear", intercept_scaling=10)
    weights, intercept = fit_each_tag(data.X, data.Y, threads, estimator)
    return expit(data.X_test @ weights + intercept)
