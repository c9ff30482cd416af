"""Whole fits beside SetFit's, on the same encoder: Classifier on Banking77, and Tagger on NLU++.

    python benches/against_setfit.py [--parts PART ...]

Needs the setfit package. Each fit has a process and two threads to itself. Imports and the loading
of the encoder are not timed. Encoding is, and it starts from an empty cache unless the row says
otherwise.
"""

import os
import tempfile
from collections.abc import Callable, Iterator

import numpy as np

from contenders import setfit
from contenders.tagging.ranking import best_of
from contenders.tagging.tagger import fit_tagger
from data import queries, tagging
from data.tagging import nlupp
from measure import quality
from measure.processes import apart, child_environment
from measure.timing import timed
from options import parser_for
from report.tables import print_table
from scantly import Classifier, Encoder

THREADS = 2
Result = tuple[float, float]
"""Seconds, and quality on the test rows."""


def loaded(cache: str) -> Encoder:
    encoder = Encoder(cache=cache, n_jobs=THREADS)
    encoder.transform([""])
    return encoder


def setfit_on_banking() -> Result:
    data = queries.intents("banking77", 5)
    classes, y = np.unique(data.labels, return_inverse=True)
    model, seconds = timed(setfit.fit, setfit.load(tags=False), data.labelled, y)
    return seconds, 100 * np.mean(classes[model.predict(data.test, as_numpy=True)] == data.truth)


def classifier_on_banking(cache: str, unlabelled: bool) -> Result:
    data = queries.intents("banking77", 5)
    X, y = data.training if unlabelled else (data.labelled, data.labels)
    model, seconds = timed(Classifier(encoder=loaded(cache), n_jobs=THREADS).fit, X, y)
    return seconds, 100 * model.score(data.test, data.truth)


def setfit_on_nlupp() -> Result:
    data = tagging.load("NLU++")
    Y = data.Y.toarray().astype(int)
    model, seconds = timed(setfit.fit, setfit.load(tags=True), data.X, Y)
    tags = best_of(model.predict_proba(data.X_test, as_numpy=True))[0]
    return seconds, quality.row_ndcg(tags, data.Y_test).mean()


def tagger_on_nlupp(cache: str, described: bool) -> Result:
    data, vocabulary = tagging.load("NLU++"), nlupp.descriptions() if described else None
    tagger, seconds = timed(fit_tagger, data, THREADS, encoder=loaded(cache), vocabulary=vocabulary)
    return seconds, quality.row_ndcg(tagger.ranked(data.X_test)[0], data.Y_test).mean()


def race(
    peer: Callable[[], Result], ours: Callable[[str, bool], Result], variants: dict[str, bool]
) -> Iterator[list[str]]:
    theirs, score = apart(peer)
    yield ["SetFit", f"{score:.1f}", f"{theirs:.0f}", "1"]
    for name, variant in variants.items():
        with tempfile.TemporaryDirectory() as cache:
            for title in (name, "The same, with cached vectors"):
                seconds, score = apart(ours, cache, variant)
                yield [title, f"{score:.1f}", f"{seconds:.2f}", f"{theirs / seconds:.0f}"]


PARTS = {
    "banking": (
        "Banking77, 5 labels a class",
        "accuracy",
        setfit_on_banking,
        classifier_on_banking,
        {"Classifier on the labelled rows": False, "Classifier with the unlabelled rows": True},
    ),
    "nlupp": (
        "NLU++",
        "nDCG@5",
        setfit_on_nlupp,
        tagger_on_nlupp,
        {"Tagger": False, "Tagger with the tags' descriptions": True},
    ),
}


def main() -> None:
    options = parser_for(__doc__, PARTS).parse_args()
    os.environ.update(child_environment(THREADS), PYTHONWARNINGS="ignore")
    for title, measure, *contenders in map(PARTS.get, options.parts):
        print_table(title, ["fit", measure, "seconds", "times as fast"], race(*contenders))


if __name__ == "__main__":
    main()
