"""Titles and abstracts from TIB's catalogue, with their subjects."""

import gzip
import json

from data import DATA
from data.split import Split, from_lists


def records(part: str) -> tuple[list[str], list[list[str]]]:
    with gzip.open(DATA / "tib-sid" / f"{part}.jsonl.gz", "rt", encoding="utf-8") as lines:
        found = [json.loads(line) for line in lines]
    texts = [f"{record['title']} {record['abstract']}" for record in found]
    return texts, [record["subjects"] for record in found]


def tib_sid(least: int = 10) -> Split:
    """With the subjects that have `least` training uses or more."""
    return from_lists(*records("train"), *records("dev"), least=least)


SETS = {"TIB-SID": tib_sid}
