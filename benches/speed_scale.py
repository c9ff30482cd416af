"""The parts of speed.py that have no peer: threads, growth with size, latency and kernel rates."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import clone
from threadpoolctl import threadpool_limits

import scantly
from data import tagging
from data.split import Split
from data.tagging.generated import banded_rows, short_texts
from data.tagging.tib_sid import tib_sid
from measure.processes import apart, peak_bytes
from measure.timing import median_seconds, timed
from report.tables import print_table
from scantly._core import rmcv
from scantly._support.ridge import Sums
from scantly._support.runtime import Job


def _timed_fit(model: Any, X: Any, Y: Any) -> tuple[float, float]:
    return timed(model.fit, X, Y)[1], peak_bytes() / 1e6


def _fit_generated(name: str, n_rows: int) -> tuple[float, float]:
    return _timed_fit(getattr(scantly, name)(), *banded_rows(n_rows))


def rows() -> None:
    table = []
    for name in ("RMCV", "MCF", "FastTag", "Tagger"):
        small, large = (apart(_fit_generated, name, n_rows) for n_rows in (50_000, 500_000))
        cells = [f"{a:.3g} → {b:.4g} ({b / a:.1f}×)" for a, b in zip(small, large, strict=True)]
        table.append([name, *cells])
    print_table("From 50,000 to 500,000 generated rows", ["model", "seconds", "peak MB"], table)


def _stream() -> list[list[str]]:
    moments, seconds, table = scantly.Moments(), 0.0, []
    for batch in range(1, 101):
        X, Y = banded_rows(100_000, batch)
        seconds += timed(moments.update, X, Y)[1]
        if batch in (10, 50, 100):
            table.append(
                [f"{moments.n_samples_seen_:,}", f"{seconds:.1f}", f"{peak_bytes() / 1e6:.0f}"]
            )
    return table


def stream() -> None:
    print_table(
        "Streaming through Moments", ["rows", "seconds in update", "peak MB"], apart(_stream)
    )


def _summary(model: Any, X: Any, Y: Any) -> list[str]:
    seconds, megabytes = _timed_fit(model, X, Y)
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model"))
        size = path.stat().st_size / 1e6
    return [f"{len(model.classes_):,}", f"{seconds:.1f}", f"{megabytes:,.0f}", f"{size:.0f}"]


def _tib_sid(least: int, raw_text: bool) -> list[str]:
    data, model = tib_sid(least), scantly.Tagger()
    data = data if raw_text else data.tfidf(min_df=3)
    label = "TIB-SID, " + ("raw text" if raw_text else "tf-idf")
    return [
        label,
        *_summary(model, data.X, data.Y),
        f"{100 * model.score(data.X_test, data.Y_test):.1f}",
    ]


def _short_texts() -> list[str]:
    texts, tags = short_texts(1_000_000)
    return ["a million short generated texts", *_summary(scantly.Tagger(), texts, tags), ""]


def large() -> None:
    table = [apart(_tib_sid, *case) for case in [(10, False), (10, True), (1, False), (1, True)]]
    header = ["data", "tags", "seconds", "peak MB", "file MB", "nDCG@5"]
    print_table("Tagger on large data", header, [*table, apart(_short_texts)])


def threads() -> None:
    cooking, catalogue = tagging.load("Cooking").tfidf(), tib_sid().tfidf(min_df=3)
    X, Y = banded_rows(500_000)
    tall, loose = Split(X, Y, X, Y, []), scantly.MCF(noise=None, alpha=1, tol=1e-2)
    cases = {
        "MCF, Cooking": (loose, cooking, 61),
        "Tagger, Cooking": (scantly.Tagger(), cooking, 7),
        "Tagger, TIB-SID": (scantly.Tagger(), catalogue, 7),
        "RMCV, 500,000 generated rows": (scantly.RMCV(), tall, 5),
    }
    table = []
    for label, (model, data, repeats) in cases.items():
        pair = {count: clone(model).set_params(n_jobs=count) for count in (1, 2)}
        fits = {str(count): partial(own.fit, data.X, data.Y) for count, own in pair.items()}
        ranks = {str(count): partial(own.predict_top_k, data.X_test) for count, own in pair.items()}
        times = median_seconds(fits, repeats), median_seconds(ranks, 2 * repeats + 1)
        table.append([label, *(f"{seconds['1'] / seconds['2']:.2f}×" for seconds in times)])
    print_table("Two threads against one, in turns", ["work", "fit", "top 5"], table)


def latency() -> None:
    cases = {
        "RMCV, Bibtex": (scantly.RMCV(), tagging.load("Bibtex").tfidf()),
        "Tagger, Cooking, raw text": (scantly.Tagger(), tagging.load("Cooking")),
        "Tagger, TIB-SID, tag tree": (scantly.Tagger(), tib_sid().tfidf(min_df=3)),
    }
    table = []
    for label, (model, data) in cases.items():
        model.fit(data.X, data.Y)
        single = iter([data.X_test[row : row + 1] for row in range(500)])
        [seconds] = median_seconds(
            {"": lambda m=model, rows=single: m.predict_top_k(next(rows))}, 500
        ).values()
        table.append([label, f"{1e6 * seconds:.0f}"])
    print_table("Top 5 for one row", ["model", "microseconds"], table)


def kernels() -> None:
    size, n_tags, random = 4000, 160, np.random.default_rng(0)
    X, tags = random.normal(size=(2 * size, size)), random.normal(size=(size, 1000))
    square, weights, table = X[:size], np.ones(2 * size), []
    for threads in (1, 2):
        job = Job(threads)
        gram, zeros = rmcv.gram(X, weights, job), np.zeros(size)

        def solve(
            width: int, job: Job = job, gram: np.ndarray = gram, zeros: np.ndarray = zeros
        ) -> None:
            sums = Sums(gram, tags[:, :width].copy(), zeros, zeros[:width], 1.0)
            rmcv.primal_solve(sums, zeros + 1, False, 1e-6, job)

        runs = {
            "NumPy's float64 product": (lambda: square @ X[size:], 2 * size**3),
            "Gram of dense rows": (lambda job=job: rmcv.gram(X, weights, job), 2 * size**3),
            "factor and solve, 1,000 tags (float64)": (
                lambda: solve(1000),
                size**3 / 3 + 2000 * size**2,
            ),
            "factor and solve, 160 tags (mixed)": (
                lambda: solve(n_tags),
                size**3 / 3 + 2 * n_tags * size**2,
            ),
        }
        with threadpool_limits(threads):
            seconds = median_seconds({name: run for name, (run, _) in runs.items()}, 3)
        rates = {name: operations / seconds[name] / 1e9 for name, (_, operations) in runs.items()}
        best = rates["NumPy's float64 product"]
        table += [
            [threads, name, f"{rate:.0f}", f"{rate / best:.0%}"] for name, rate in rates.items()
        ]
    print_table("Dense kernels at 4,000 features", ["threads", "kernel", "GFLOP/s", "share"], table)


PARTS = {part.__name__: part for part in (threads, rows, stream, large, latency, kernels)}
