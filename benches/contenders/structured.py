"""The peers for trees and for rules."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from scantly import Classifier

ForTree = Callable[[NDArray, NDArray, NDArray], NDArray]
"""From the labelled rows' vectors and paths, and other rows' vectors, to those rows' paths."""


def hiclass(X: NDArray, paths: NDArray, new: NDArray, kind: str, C: float) -> NDArray:
    import hiclass

    model = getattr(hiclass, kind)(LogisticRegression(C=C, max_iter=1000))
    return model.fit(X, paths).predict(new)


HICLASS: dict[str, list[ForTree]] = {
    f"HiClass, for each {words}": [partial(hiclass, kind=kind, C=C) for C in (10, 100, 1000)]
    for words, kind in [
        ("parent", "LocalClassifierPerParentNode"),
        ("level", "LocalClassifierPerLevel"),
    ]
}
"""Each method's settings."""


def majority(votes: NDArray) -> NDArray:
    """From rows × rules of two classes, where −1 is no vote. A tie gives −1 too."""
    return np.choose(np.sign((votes == 1).sum(axis=1) - (votes == 0).sum(axis=1)) + 1, [0, -1, 1])


def snorkel(votes: NDArray, **settings: float) -> NDArray:
    from snorkel.labeling.model import LabelModel

    model = LabelModel(cardinality=2, verbose=False)
    model.fit(votes, seed=0, progress_bar=False, **settings)
    return np.where((votes >= 0).any(axis=1), model.predict(votes), -1)


LABEL_MODELS: dict[str, list[Callable[[NDArray], NDArray]]] = {
    "the rules' majority": [majority],
    "Snorkel's label model": [
        partial(snorkel, n_epochs=epochs, lr=rate)
        for epochs, rate in product((100, 500), (0.01, 0.001))
    ],
}


def end_model(texts: list[str], names: NDArray, codes: NDArray) -> NDArray:
    """Classifier, trained on the rows that a label model has labelled."""
    y = [names[code] if code >= 0 else None for code in codes]
    return Classifier().fit(texts, y).predict(texts)
