"""napkinXC's probabilistic label tree."""

import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np

from contenders.tagging import Contender, Tuning
from contenders.tagging.ranking import K, from_pairs


def fit(X: Any, Y: Any, threads: int, **arguments: Any) -> Callable[[Any], Any]:
    from napkinxc.models import PLT

    model = PLT(tempfile.mkdtemp(dir="."), threads=threads, seed=1, **arguments)
    model.fit(X, [row.tolist() for row in np.split(Y.indices, Y.indptr[1:-1])])
    return lambda X: model.predict_proba(X, top_k=K)


CONTENDER = Contender(
    fit,
    from_pairs,
    tuning=Tuning("napkinXC", "liblinear_c", 10.0),
    library="napkinxc",
    dtype="float32",
)
