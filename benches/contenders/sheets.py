"""Ways to finish an ordinary sheet. Each gives a class for every row."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from contenders import setfit
from data.sheets import ENGLISH, Draw
from scantly import Classifier, Encoder

Finish = Callable[[Draw], NDArray]
E5 = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def classifier(draw: Draw) -> NDArray:
    return Classifier().fit(draw.texts, draw.y).transduction_


def vectors_of(texts: list[str], in_english: bool) -> NDArray:
    """Those that Classifier reads, centred as it centres them."""
    encoders = [Encoder(MULTILINGUAL, precision="int8")]
    if in_english:
        e5 = Encoder(E5, precision="int8", prompt="query: ", max_tokens=128)
        encoders = [e5, Encoder(precision="int8")]
    centred = (X - X.mean(axis=0) for X in (one.transform(texts) for one in encoders))
    return np.hstack([X / np.linalg.norm(X, axis=1, keepdims=True) for X in centred])


def _logistic(X: NDArray, draw: Draw, C: float) -> NDArray:
    model = LogisticRegression(C=C, max_iter=1000)
    return model.fit(X[draw.shown], draw.truth[draw.shown]).predict(X)


def logistic_on_vectors(draw: Draw, C: float) -> NDArray:
    return _logistic(vectors_of(draw.texts, draw.sheet in ENGLISH), draw, C)


def fasttext(draw: Draw, epochs: int, grams: tuple[int, int]) -> NDArray:
    """From the labelled rows alone, with no pretrained vectors."""
    import fasttext

    classes, y = np.unique(draw.truth, return_inverse=True)
    texts = [" ".join(text.lower().split()) for text in draw.texts]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.txt")
        lines = (f"__label__{y[row]} {texts[row]}\n" for row in draw.shown)
        file.write_text("".join(lines), encoding="utf-8")
        # On fewer threads than its default, fastText leaves some weights unset and meets NaN.
        settings = {"lr": 0.5, "dim": 30, "bucket": 100_000, "thread": 12, "verbose": 0}
        model = fasttext.train_supervised(
            str(file), epoch=epochs, minn=grams[0], maxn=grams[1], **settings
        )
    found = model.predict(texts)[0]
    return classes[[int(labels[0].removeprefix("__label__")) for labels in found]]


def fine_tuned(draw: Draw, rounds: int) -> NDArray:
    """SetFit, on e5 for English and otherwise on the multilingual model."""
    name, prompt = (E5, "query: ") if draw.sheet in ENGLISH else (MULTILINGUAL, "")
    texts = [prompt + text for text in draw.texts]
    classes, y = np.unique(draw.truth[draw.shown], return_inverse=True)
    model = setfit.load(tags=False, name=name)
    setfit.fit(model, [texts[row] for row in draw.shown], y, rounds)
    return classes[model.predict(texts, as_numpy=True)]


METHODS: dict[str, list[Finish]] = {
    "Classifier": [classifier],
    "logistic": [partial(logistic_on_vectors, C=C) for C in (1, 10, 100, 1000)],
    "fastText": [
        partial(fasttext, epochs=epochs, grams=grams)
        for epochs in (50, 200)
        for grams in [(0, 0), (1, 2), (3, 5)]
    ],
}
"""Each method's settings."""
