"""The front door for one class a row."""

from scantly._classifier.estimator import Classifier

__all__ = ["Classifier"]
