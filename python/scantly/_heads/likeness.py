"""How alike rows are before any label has chosen the features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scantly._features.block import Rows
from scantly._features.cache import BlockCache
from scantly._features.columns import narrowed, used_columns
from scantly._features.sentences import Encoders
from scantly._features.vectoriser import FeatureBuilder
from scantly._heads.kernel import Kernel, Measure
from scantly._support.runtime import Job


def kernel_of(
    rows: Rows, encoders: Encoders, meaning: float, job: Job, phrases: Sequence[str] = ()
) -> Kernel:
    """Of the rows and then the phrases. `meaning` is the share of the rows' sentence vectors."""
    numbers = [narrowed(X, used_columns(X)) for X in rows.columns.get("numbers", [])]
    rows = replace(rows.with_columns("numbers", numbers), unlabelled=None)
    blocks = BlockCache(rows, encoders, job, phrases)
    builders = FeatureBuilder.for_each_head(blocks)
    matrices = [builder.build(builder.usual())[1] for builder in builders]
    measures: list[Measure] = ["cosine" if one.texts else "euclidean" for one in builders]
    shares = [(1 - meaning if encoders else 1) / len(builders)] * len(builders)
    for encoder in encoders:
        names = [blocks.vectors_of(blocks.phrases, encoder)] if phrases else []
        matrices.append(np.vstack([blocks.sentences(encoder).matrix, *names]))
        measures.append("cosine")
        shares.append(meaning / len(encoders))
    return Kernel.of(matrices, shares, measures)
