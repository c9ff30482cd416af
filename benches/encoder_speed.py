"""The encoder in Rust against onnxruntime, on the same weights and threads: speed and agreement.

    python benches/encoder_speed.py [--threads N ...] [--torch]

Nobody keeps vectors between runs, and loading is not timed. --torch adds sentence-transformers, at
two batch sizes.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from data import queries
from measure.timing import median_seconds
from options import parser_for
from report.tables import print_table
from scantly import Encoder

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
REFERENCE = "onnxruntime, float32"


def workloads(n_queries: int) -> dict[str, list[str]]:
    """Distinct texts, so that Encoder gains nothing from repeats."""
    texts = list(dict.fromkeys(queries.drawn("banking77", 2 * n_queries, seed=0)[0]))
    sizes = np.random.default_rng(0).integers(5, 25, n_queries // 16)
    paragraphs = [" ".join(texts[25 * at :][:size]) for at, size in enumerate(sizes)]
    return {"bank queries": texts[:n_queries], "paragraphs": paragraphs}


def contenders(threads: int, with_torch: bool) -> dict[str, Callable[[list[str]], NDArray]]:
    encoder = partial(Encoder, cache=False, n_jobs=threads)
    found = {
        REFERENCE: encoder().transform,
        "Rust, float32": encoder(MINILM).transform,
        "Rust, int8": encoder(MINILM, precision="int8").transform,
    }
    if with_torch:
        import torch
        from sentence_transformers import SentenceTransformer

        torch.set_num_threads(threads)
        peer = SentenceTransformer(MINILM, device="cpu")
        for size in (16, 128):
            found[f"sentence-transformers, {size} a batch"] = partial(peer.encode, batch_size=size)
    return found


def race(texts: list[str], threads: int, with_torch: bool, repeats: int) -> Iterator[list[str]]:
    encoders = contenders(threads, with_torch)
    vectors = {name: encode(texts) for name, encode in encoders.items()}
    runs = {name: partial(encode, texts) for name, encode in encoders.items()}
    seconds = median_seconds(runs, repeats)
    for name, time in seconds.items():
        cosine = (vectors[name] * vectors[REFERENCE]).sum(axis=1).mean()
        gap = np.abs(vectors[name] - vectors[REFERENCE]).max()
        speeds = f"{len(texts) / time:.0f}", f"{seconds[REFERENCE] / time:.2f}"
        yield [name, *speeds, f"{cosine:.4f}", f"{gap:.0e}"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--torch", action="store_true")
    options = parser.parse_args()
    header = ["runtime", "texts a second", "ratio", "mean cosine", "largest difference"]
    for name, texts in workloads(options.queries).items():
        for threads in options.threads:
            rows = race(texts, threads, options.torch, options.repeats)
            print_table(f"{name}, threads: {threads}", header, rows)


if __name__ == "__main__":
    main()
