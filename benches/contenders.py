"""Runs one tagger in a process of its own, so that its threads and its memory are its own.

`run` is the parent's side. Run as a script, this file is the child, and may be under the separate
Python that PECOS needs; so each contender imports its library only when it is used.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

K = 5
# `make bench-tools` makes the default.
PECOS_PYTHON = Path(
    os.environ.get("PECOS_PYTHON", Path(__file__).resolve().parents[1] / ".venv-pecos/bin/python")
).absolute()
# From test features to the best K tags and their scores.
Predictor = Callable[[Any], tuple[np.ndarray, np.ndarray]]
# For the libraries whose results need converting, which is left out of the timing.
Slow = tuple[Callable[[Any], Any], Callable[[Any], tuple[np.ndarray, np.ndarray]]]


def best_of(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    tags = np.argpartition(scores, -K, axis=1)[:, -K:]
    best = np.take_along_axis(scores, tags, axis=1)
    order = np.argsort(-best, axis=1)
    return np.take_along_axis(tags, order, axis=1), np.take_along_axis(best, order, axis=1)


def _from_pairs(rows: list[list[tuple[int, float]]]) -> tuple[np.ndarray, np.ndarray]:
    tags, scores = np.zeros((len(rows), K), int), np.zeros((len(rows), K))
    for index, row in enumerate(rows):
        pairs = sorted(row, key=lambda pair: -pair[1])[:K]
        pairs += [(tag, -1e9) for tag in range(2 * K) if tag not in dict(pairs)]
        tags[index], scores[index] = zip(*pairs[:K], strict=True)
    return tags, scores


def scantly(X: Any, Y: Any, threads: int, model: str, **arguments: Any) -> Predictor:
    import scantly

    return getattr(scantly, model)(n_jobs=threads, **arguments).fit(X, Y).predict_top_k


def scipy_closed_form(X: Any, Y: Any, threads: int, dense_gram: bool = False) -> Predictor:
    """What `RMCV()` computes: blankout 0.5, γ = 10, p = 0.1 and a free intercept."""
    from scipy import linalg

    X = sp.hstack([X, np.ones((X.shape[0], 1))], format="csr")
    if dense_gram:
        system = linalg.blas.dsyrk(1.0, X.toarray().T, lower=True)
    else:
        system = (X.T.tocsr() @ X).toarray().T
    features = np.arange(len(system) - 1)
    system[features, features] *= 2
    cross, together = (Y.T.tocsr() @ X).toarray().T, (Y.T @ Y).toarray()
    factor = linalg.cho_factor(system, lower=True, overwrite_a=True, check_finite=False)
    plain = linalg.cho_solve(factor, cross, check_finite=False)
    corrupted = np.where(np.eye(len(together)), 0.9, 0.81) * together
    enrichment = linalg.solve(
        together - cross.T @ plain + 10 * corrupted, 9 * together, assume_a="pos"
    )
    weights = np.ascontiguousarray(plain @ enrichment)

    def predict(X: Any) -> tuple[np.ndarray, np.ndarray]:
        scores = X @ weights[:-1]
        scores += weights[-1]
        return best_of(scores)

    return predict


def ridge(X: Any, Y: Any, threads: int, dense: bool = True) -> Predictor:
    from sklearn.linear_model import Ridge

    model = Ridge().fit(X.toarray() if dense else X, Y.toarray())
    return lambda X: best_of(model.predict(X))


def one_against_rest(X: Any, Y: Any, threads: int, estimator: Any) -> tuple[np.ndarray, np.ndarray]:
    """Weights and intercepts. liblinear releases the interpreter, so threads serve."""
    from joblib import Parallel, delayed
    from sklearn import clone

    def fit(column: np.ndarray) -> np.ndarray:
        if column.min() == column.max():
            return np.append(np.zeros(X.shape[1]), 30 if column[0] else -30)
        fitted = clone(estimator).fit(X, column)
        return np.append(fitted.coef_, fitted.intercept_)

    columns = (column.toarray().ravel() for column in Y.T.tocsr())
    found = np.column_stack(Parallel(threads, prefer="threads")(map(delayed(fit), columns)))
    return found[:-1], found[-1]


def _linear(weights: np.ndarray, intercept: np.ndarray) -> Predictor:
    return lambda X: best_of(X @ weights + intercept)


def balanced_logistic(X: Any, Y: Any, threads: int, **arguments: Any) -> Predictor:
    from sklearn.linear_model import LogisticRegression

    estimator = LogisticRegression(solver="liblinear", class_weight="balanced", **arguments)
    return _linear(*one_against_rest(X, Y, threads, estimator))


def linear_svc(X: Any, Y: Any, threads: int, **arguments: Any) -> Predictor:
    from sklearn.svm import LinearSVC

    return _linear(*one_against_rest(X, Y, threads, LinearSVC(random_state=0, **arguments)))


def napkinxc(X: Any, Y: Any, threads: int, **arguments: Any) -> Slow:
    from napkinxc.models import PLT

    model = PLT(tempfile.mkdtemp(dir="."), threads=threads, seed=1, **arguments)
    model.fit(X, [row.tolist() for row in np.split(Y.indices, Y.indptr[1:-1])])
    return lambda X: model.predict_proba(X, top_k=K), _from_pairs


def _write_for_omikuji(X: Any, Y: Any) -> None:
    from sklearn.datasets import dump_svmlight_file

    tagged = (Y.getnnz(axis=1) > 0) & (X.getnnz(axis=1) > 0)
    with open("omikuji.txt", "wb") as file:
        file.write(f"{tagged.sum()} {X.shape[1]} {Y.shape[1]}\n".encode())
        dump_svmlight_file(X[tagged], Y[tagged], file, multilabel=True)


def omikuji(X: Any, Y: Any, threads: int, c: float = 1.0, n_trees: int = 3) -> Slow:
    import omikuji

    settings = omikuji.Model.default_hyper_param()
    settings.linear_c, settings.n_trees = c, n_trees
    model = omikuji.Model.train_on_data("omikuji.txt", settings, n_threads=threads)

    def predict(X: Any) -> list[Any]:
        return [model.predict(pairs, top_k=K) for pairs in _to_pairs(X)]

    return predict, _from_pairs


def _to_pairs(X: Any) -> list[list[tuple[int, float]]]:
    pairs = list(zip(X.indices.tolist(), X.data.tolist(), strict=True))
    return [pairs[X.indptr[row] : X.indptr[row + 1]] for row in range(X.shape[0])]


def pecos(X: Any, Y: Any, threads: int, C: float = 1.0) -> Slow:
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

    return predict, lambda found: _from_pairs(_to_pairs(found))


def libmultilabel(X: Any, Y: Any, threads: int, tree: bool = True) -> Predictor:
    from libmultilabel import linear

    train = linear.train_tree if tree else linear.train_1vsrest
    model = train(Y, X, options=f"-s 1 -m {threads} -q", verbose=False)
    return lambda X: best_of(np.asarray(model.predict_values(X)))


_CONTENDERS = [
    scantly,
    scipy_closed_form,
    ridge,
    balanced_logistic,
    linear_svc,
    napkinxc,
    omikuji,
    pecos,
    libmultilabel,
]


@dataclass(frozen=True)
class Result:
    tags: np.ndarray
    scores: np.ndarray
    fit_seconds: float
    predict_seconds: float
    peak_bytes: float
    """Of the whole process, with its libraries and data."""


@cache
def available(name: str) -> bool:
    """Says once that a peer is missing, since a table without it would flatter the others."""
    if name == "pecos":
        found = PECOS_PYTHON.exists()
    else:
        found = name not in ("napkinxc", "omikuji", "libmultilabel") or find_spec(name) is not None
    if not found:
        print(f"Leaving out {name}: `make bench-tools` installs it.", file=sys.stderr)
    return found


def run(
    name: str,
    arguments: dict[str, Any],
    X: Any,
    Y: Any,
    X_test: Any,
    threads: int,
    repeats: int = 0,
) -> Result:
    """With `repeats`, the times are medians of that many fits, after a warm-up on a few rows."""
    with tempfile.TemporaryDirectory() as folder:
        for part, matrix in {"X": X, "Y": Y, "X_test": X_test}.items():
            single = name in ("pecos", "napkinxc")
            sp.save_npz(
                f"{folder}/{part}", matrix.astype("f4" if single else "f8"), compressed=False
            )
        python = str(PECOS_PYTHON) if name == "pecos" else sys.executable
        limits = {
            f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "OPENBLAS", "RAYON")
        }
        command = [python, __file__, json.dumps([name, arguments, threads, repeats])]
        child = subprocess.run(
            command, cwd=folder, env=os.environ | limits, capture_output=True, text=True
        )
        if child.returncode:
            raise RuntimeError(f"{name} failed:\n{child.stderr[-2000:]}")
        with np.load(Path(folder, "result.npz")) as saved:
            return Result(saved["tags"], saved["scores"], *saved["figures"].tolist())


def peak_bytes() -> float:
    """This process's own peak; Linux's `ru_maxrss` would include its parent's."""
    status = Path("/proc/self/status")
    if status.exists():
        return 1024.0 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _child(name: str, arguments: dict[str, Any], threads: int, repeats: int) -> None:
    if repeats and hasattr(os, "sched_setaffinity"):
        # Some libraries use every core whatever they are told.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:])
    X, Y, X_test = (sp.load_npz(f"{part}.npz") for part in ("X", "Y", "X_test"))
    contender = next(function for function in _CONTENDERS if function.__name__ == name)
    prepare = _write_for_omikuji if name == "omikuji" else lambda X, Y: None
    if repeats:
        random = np.random.default_rng(0)
        small = [sp.csr_matrix(random.random((200, 20)) < 0.3, dtype=X.dtype) for _ in "XY"]
        prepare(*small)
        contender(*small, threads, **arguments)
    prepare(X, Y)
    fits, predictions, fitted = [], [], None
    for _ in range(max(repeats, 1)):
        fitted, start = None, time.perf_counter()
        fitted = contender(X, Y, threads, **arguments)
        fits.append(time.perf_counter() - start)
    predict, convert = fitted if isinstance(fitted, tuple) else (fitted, lambda found: found)
    peak, found = peak_bytes(), predict(X_test if not repeats else X_test[:50])
    while repeats and len(predictions) < 51 and sum(predictions) < 2:
        start = time.perf_counter()
        found = predict(X_test)
        predictions.append(time.perf_counter() - start)
    tags, scores = convert(found)
    figures = [np.median(fits), np.median(predictions or [np.nan]), peak]
    np.savez("result", tags=tags, scores=scores, figures=figures)


if __name__ == "__main__":
    _child(*json.loads(sys.argv[1]))
