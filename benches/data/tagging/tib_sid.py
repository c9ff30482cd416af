"""Titles and abstracts from TIB's catalogue, with their subjects."""

import gzip
import json

import numpy as np

from data import DATA
from data.split import Split, from_lists, take


def records(part: str) -> tuple[list[str], list[list[str]]]:
    with gzip.open(DATA / "tib-sid" / f"{part}.jsonl.gz", "rt", encoding="utf-8") as lines:
        found = [json.loads(line) for line in lines]
    texts = [f"{record['title']} {record['abstract']}" for record in found]
    return texts, [record["subjects"] for record in found]


def tib_sid(least: int = 10) -> Split:
    """With the subjects that have `least` training uses or more."""
    return from_lists(*records("train"), *records("dev"), least=least)


def catalogue(seed: int) -> Split:
    """5,000 training records that lack three in ten of their subjects.

    The test rows are the same records with every subject.
    """
    (texts, subjects), random = records("train"), np.random.default_rng(seed)
    rows = random.permutation(len(texts))[:5000]
    texts, subjects = take(texts, rows), take(subjects, rows)
    kept = [[subject for subject in row if random.random() >= 0.3] for row in subjects]
    return from_lists(texts, kept, texts, subjects)


SETS = {"TIB-SID": tib_sid}
