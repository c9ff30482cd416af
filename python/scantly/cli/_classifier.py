"""Pickles of the command's classifier name this module."""

from scantly._classifier.table import TableClassifier

__all__ = ["TableClassifier"]
