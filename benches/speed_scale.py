"""The parts of speed.py that have no peer: threads, growth with size, latency and kernel rates."""

import multiprocessing
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import clone
from threadpoolctl import threadpool_limits

import scantly
import tagging_data as sets
from common import median_seconds, print_table
from contenders import peak_bytes
from scantly._core import rmcv
from scantly._support.ridge import Sums
from scantly._support.runtime import Job

_FEATURES, _PER_ROW, _TAGS = 2000, 50, 200


def generated(n_rows: int, seed: int = 0) -> tuple[Any, Any]:
    """One feature from each of 50 bands. Each of the first five bands decides one tag."""
    random, band = np.random.default_rng(seed), _FEATURES // _PER_ROW
    columns = random.integers(band, size=(n_rows, _PER_ROW), dtype=np.int32)
    columns += np.arange(0, _FEATURES, band, dtype=np.int32)
    tags = columns[:, : _TAGS // band]
    X = sp.csr_matrix(
        (
            random.random(columns.size, np.float32),
            columns.ravel(),
            np.arange(n_rows + 1) * _PER_ROW,
        ),
        (n_rows, _FEATURES),
    )
    Y = sp.csr_matrix(
        (np.ones(tags.size), tags.ravel(), np.arange(n_rows + 1) * tags.shape[1]), (n_rows, _TAGS)
    )
    return X, Y


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """In a new process, whose peak memory is then its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _timed_fit(model: Any, X: Any, Y: Any) -> tuple[float, float]:
    start = time.perf_counter()
    model.fit(X, Y)
    return time.perf_counter() - start, peak_bytes() / 1e6


def _fit_generated(name: str, n_rows: int) -> tuple[float, float]:
    return _timed_fit(getattr(scantly, name)(), *generated(n_rows))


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
        X, Y = generated(100_000, batch)
        start = time.perf_counter()
        moments.update(X, Y)
        seconds += time.perf_counter() - start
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
    data, model = sets.tib_sid(least), scantly.Tagger()
    data = data if raw_text else data.tfidf(min_df=3)
    label = "TIB-SID, " + ("raw text" if raw_text else "tf-idf")
    return [
        label,
        *_summary(model, data.X, data.Y),
        f"{100 * model.score(data.X_test, data.Y_test):.1f}",
    ]


def _short_texts() -> list[str]:
    """Eight words a text, drawn by Zipf's law; two of them decide the tags."""
    words = np.random.default_rng(0).zipf(1.2, (1_000_000, 8)) % 50_000
    texts = [" ".join(map("w{}".format, row)) for row in words.tolist()]
    tags = [set(row) for row in (words[:, :2] % _TAGS).tolist()]
    return ["a million short generated texts", *_summary(scantly.Tagger(), texts, tags), ""]


def large() -> None:
    table = [apart(_tib_sid, *case) for case in [(10, False), (10, True), (1, False)]]
    header = ["data", "tags", "seconds", "peak MB", "file MB", "nDCG@5"]
    print_table("Tagger on large data", header, [*table, apart(_short_texts)])


def threads() -> None:
    cooking, tib_sid = sets.cooking().tfidf(), sets.tib_sid().tfidf(min_df=3)
    X, Y = generated(500_000)
    tall, loose = sets.Split(X, Y, X, Y, []), scantly.MCF(noise=None, alpha=1, tol=1e-2)
    cases = {
        "MCF, Cooking": (loose, cooking, 61),
        "Tagger, Cooking": (scantly.Tagger(), cooking, 7),
        "Tagger, TIB-SID": (scantly.Tagger(), tib_sid, 7),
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
    bibtex, cooking, tib_sid = sets.mulan("bibtex").tfidf(), sets.cooking(), sets.tib_sid().tfidf(3)
    cases = {
        "RMCV, Bibtex": (scantly.RMCV(), bibtex),
        "Tagger, Cooking, raw text": (scantly.Tagger(), cooking),
        "Tagger, TIB-SID, tag tree": (scantly.Tagger(), tib_sid),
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
            seconds = {
                name: median_seconds({name: run}, 3)[name] for name, (run, _) in runs.items()
            }
        rates = {name: operations / seconds[name] / 1e9 for name, (_, operations) in runs.items()}
        best = rates["NumPy's float64 product"]
        table += [
            [threads, name, f"{rate:.0f}", f"{rate / best:.0%}"] for name, rate in rates.items()
        ]
    print_table("Dense kernels at 4,000 features", ["threads", "kernel", "GFLOP/s", "share"], table)


PARTS = {part.__name__: part for part in (threads, rows, stream, large, latency, kernels)}
