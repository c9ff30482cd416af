"""How fast scantly reads ARFF and LIBSVM files, beside liac-arff and scikit-learn."""

import bz2
import tempfile
from pathlib import Path
from typing import Any

import arff
import numpy as np
import scipy.sparse as sp
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from data import imdb
from measure.timing import median_seconds
from report.tables import print_table
from scantly import io


def liac(path: Path) -> Any:
    """liac-arff's quickest way with sparse rows. It stops at lists, short of a matrix."""
    with (bz2.open if path.suffix == ".bz2" else open)(path, "rt") as file:
        return arff.load(file, return_type=arff.COO)["data"]


def compare(path: Path, peer: str, read_with_peer: Any) -> list[str]:
    runs = {"scantly": lambda: io.read(path).Y, peer: lambda: read_with_peer(path)}
    seconds = median_seconds(runs, repeats=3)
    ratio = seconds[peer] / seconds["scantly"]
    return [path.name, f"{seconds['scantly']:.2f}", peer, f"{seconds[peer]:.2f}", f"{ratio:.1f}×"]


def main() -> None:
    data = io.read(imdb.COMPRESSED)
    values, rows, columns = liac(imdb.COMPRESSED)
    expected = sp.csr_matrix((np.array(values, dtype=float), (rows, columns)))
    assert (sp.hstack([data.Y, data.X]) != expected).nnz == 0
    del values, rows, columns
    with tempfile.TemporaryDirectory() as folder:
        plain, libsvm = imdb.unpack(Path(folder)), Path(folder, "Imdb.libsvm")
        dump_svmlight_file(data.X, data.Y, str(libsvm), multilabel=True)
        table = [
            compare(imdb.COMPRESSED, "liac-arff", liac),
            compare(plain, "liac-arff", liac),
            compare(libsvm, "scikit-learn", lambda path: load_svmlight_file(path, multilabel=True)),
        ]
    header = ["file", "scantly (s)", "peer", "peer (s)", "speed-up"]
    print_table("Reading 120,919 rows on one thread, median of 3", header, table)


if __name__ == "__main__":
    main()
