"""PECOS's XR-Linear, under the Python that PECOS_PYTHON names or that `make bench-tools` makes."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from contenders.tagging import Contender, Tuning
from contenders.tagging.ranking import K, from_pairs, to_pairs

_DEFAULT_PYTHON = Path(__file__).resolve().parents[3] / ".venv-pecos/bin/python"


def fit(X: Any, Y: Any, threads: int, C: float = 1.0) -> Callable[[Any], Any]:
    from pecos.xmc import Indexer, LabelEmbeddingFactory
    from pecos.xmc.xlinear.model import XLinearModel

    profiles = LabelEmbeddingFactory.create(Y, X, method="pifa", threads=threads)
    tree = Indexer.gen(profiles, indexer_type="hierarchicalkmeans", threads=threads)
    models = [XLinearModel.train(X, Y, C=tree, threads=threads, Cp=C, Cn=C)]

    def predict(X: Any) -> Any:
        if len(models) == 1:
            # Its fast layout for prediction comes only from a file. The first call is not timed.
            folder = tempfile.mkdtemp(dir=".")
            models[0].save(folder)
            models.append(XLinearModel.load(folder, is_predict_only=True))
        return models[1].predict(X, only_topk=K, threads=threads)

    return predict


CONTENDER = Contender(
    fit,
    lambda found: from_pairs(to_pairs(found)),
    tuning=Tuning("PECOS", "C", 0.3),
    python=Path(os.environ.get("PECOS_PYTHON", _DEFAULT_PYTHON)).absolute(),
    dtype="float32",
)
