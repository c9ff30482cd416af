"""Encoder against sentence-transformers on the same weights and threads: speed and agreement.

Needs the sentence-transformers extra. Neither side keeps vectors between runs, and loading is not
timed. The peer runs at each of several batch sizes, and its best time counts.
"""

import argparse
from functools import partial

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

import scantly
from data import DATA
from measure.timing import median_seconds
from report.tables import print_table

ORIGINAL = "sentence-transformers/all-MiniLM-L6-v2"
LARGER = "sentence-transformers/all-mpnet-base-v2"


def workloads(n_titles: int) -> dict[str, tuple[list[str], list[int]]]:
    """Distinct texts, so that Encoder gains nothing from repeats, and the peer's batch sizes."""
    rows = scantly.io.read(DATA / "cooking" / "cooking.stackexchange.txt").X
    titles = list(dict.fromkeys(rows))
    sizes = np.random.default_rng(0).integers(5, 25, n_titles // 16)
    paragraphs = [" ".join(titles[25 * at :][:size]) for at, size in enumerate(sizes)]
    return {"titles": (titles[:n_titles], [32, 128]), "paragraphs": (paragraphs, [4, 32])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--titles", type=int, default=500)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    peer, rows = SentenceTransformer(ORIGINAL, device="cpu"), []
    for name, (texts, batch_sizes) in workloads(options.titles).items():
        gap = np.abs(scantly.Encoder(cache=False).transform(texts) - peer.encode(texts)).max()
        for threads in options.threads:
            torch.set_num_threads(threads)
            encoder = scantly.Encoder(cache=False, n_jobs=threads)
            runs = {str(size): partial(peer.encode, texts, batch_size=size) for size in batch_sizes}
            runs["ours"] = partial(encoder.transform, texts)
            seconds = median_seconds(runs, options.repeats)
            ours, theirs = seconds.pop("ours"), min(seconds.values())
            rates = [f"{len(texts) / time:.0f}" for time in (ours, theirs)]
            rows.append([name, threads, *rates, f"{theirs / ours:.2f}", f"{gap:.0e}"])
    header = ["texts", "threads", "Encoder", "sentence-transformers", "ratio", "largest difference"]
    print_table("Texts a second", header, rows)
    titles = workloads(options.titles)["titles"][0]
    encoders = {name: scantly.Encoder(name, cache=False) for name in ("auto", LARGER)}
    runs = {name: partial(encoder.transform, titles) for name, encoder in encoders.items()}
    rates = ([name, f"{len(titles) / s:.0f}"] for name, s in median_seconds(runs, 3).items())
    print_table("Titles a second, on every core", ["encoder", "rate"], rates)


if __name__ == "__main__":
    main()
