"""The purity of twenty themes beside BERTopic's on the same vectors, and the time that they take.

Purity is the share of rows that have their theme's commonest true label. BERTopic runs in two ways:
as it comes, reduced to twenty topics and with its outliers assigned, and with k-means for twenty.
"""

import time
from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

import scantly
from data.sheets import LARGE, THEMED, column, drawn
from options import add_choice, parser_for
from report.tables import print_table
from scantly._features.block import Rows
from scantly._features.sentences import choose_for
from scantly._themes.meaning import joined

N_THEMES, N_TIMED = 20, 10_000


def by_scantly(texts: list[str], seed: int) -> NDArray:
    groups = np.zeros(len(texts), int)
    for at, theme in enumerate(scantly.themes(texts, N_THEMES, random_state=seed)):
        groups[theme.rows] = at
    return groups


def by_bertopic(texts: list[str], seed: int, k_means: bool = False) -> NDArray:
    from bertopic import BERTopic
    from sklearn.cluster import KMeans
    from umap import UMAP

    choice = choose_for("auto", Rows.of([texts]), sp.csr_matrix((len(texts), 0)), None, False)
    vectors = joined([encoder.transform(texts) for encoder in choice.encoders])
    umap = UMAP(n_neighbors=15, n_components=5, min_dist=0, metric="cosine", random_state=seed)
    # Its count of topics includes the outliers.
    settings = {"nr_topics": N_THEMES + 1, "min_topic_size": 5}
    if k_means:
        settings = {"hdbscan_model": KMeans(N_THEMES, n_init=8, random_state=seed)}
    model = BERTopic(umap_model=umap, language="multilingual", **settings)
    topics, _ = model.fit_transform(texts, vectors)
    if -1 in topics:
        topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
    return np.array(topics)


WAYS: dict[str, Callable[[list[str], int], NDArray]] = {
    "scantly": by_scantly,
    "BERTopic": by_bertopic,
    "BERTopic-k-means": lambda texts, seed: by_bertopic(texts, seed, k_means=True),
}


def purity(groups: NDArray, truth: NDArray) -> float:
    counts = (np.unique(truth[groups == one], return_counts=True)[1] for one in set(groups))
    return 100 * sum(own.max() for own in counts) / len(truth)


def main() -> None:
    parser = parser_for(__doc__, ["purity", "time"])
    add_choice(parser, "--ways", WAYS)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    if "purity" in options.parts:
        rows = []
        for way in options.ways:
            means = []
            for sheet, (text, label) in THEMED.items():
                texts, truth = column(sheet, text), np.array(column(sheet, label))
                runs = (WAYS[way](texts, seed) for seed in range(options.seeds))
                means.append(np.mean([purity(groups, truth) for groups in runs]))
            rows.append([way, *(f"{mean:.1f}" for mean in [*means, np.mean(means)])])
        print_table("Purity, %", ["way", *THEMED, "mean"], rows)
    if "time" in options.parts:
        texts, rows = drawn(LARGE, 0).texts[:N_TIMED], []
        for way in options.ways:
            # This run encodes the rows, and compiles what UMAP needs.
            WAYS[way](texts, 0)
            start = time.perf_counter()
            WAYS[way](texts, 1)
            rows.append([way, f"{time.perf_counter() - start:.1f}"])
        print_table(f"{N_TIMED:,} encoded rows of Banking77", ["way", "seconds"], rows)


if __name__ == "__main__":
    main()
