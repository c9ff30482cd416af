"""Readers for tables, ARFF, LIBSVM, fastText and other files of features and tags."""

from scantly.io._dataset import Dataset
from scantly.io._limits import Limits, ReadError
from scantly.io._read import read, read_batches
from scantly.io._rules import read_rules
from scantly.io._vocabulary import read_vocabulary

__all__ = [
    "Dataset",
    "Limits",
    "ReadError",
    "read",
    "read_batches",
    "read_rules",
    "read_vocabulary",
]
