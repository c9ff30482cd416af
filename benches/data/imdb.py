"""MEKA's Imdb set, which the reading benchmarks use."""

import bz2
from pathlib import Path

from data import DATA

COMPRESSED = DATA / "formats" / "Imdb.arff.bz2"


def unpack(folder: Path) -> Path:
    plain = folder / "Imdb.arff"
    plain.write_bytes(bz2.decompress(COMPRESSED.read_bytes()))
    return plain
