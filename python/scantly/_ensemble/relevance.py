"""Finds the columns of text that say nothing of the labels, such as people's names.

A row's texts are read as one, so such a column would blur the others. Numbers and categories have
a share of their own, which the search can lower.
"""

import numpy as np
from numpy.typing import NDArray

from scantly._features.block import Rows
from scantly._features.words import Words
from scantly._heads.class_constants import TEXT_KERNEL
from scantly._heads.kernel import Kernel
from scantly._heads.kernel_ridge import KernelSystem
from scantly._support.runtime import Job
from scantly._support.validation import Matrix

_FEWEST_ROWS, _MOST_ROWS = 20, 500
# In standard errors: a column tells nothing under the first, and the others tell above the second.
_SILENT, _TELLING = 1.5, 2.5
# In longer cells, an encoder may see what the words of a few rows do not show.
_MOST_CHARACTERS = 40


def idle_texts(rows: Rows, labels: Matrix, seed: int, job: Job) -> list[int]:
    """The short ones whose words tell nothing, if the others' do."""
    labelled = np.flatnonzero(labels.getnnz(axis=1))
    if len(rows.texts) < 2 or len(labelled) < _FEWEST_ROWS:
        return []
    sample = np.random.default_rng(seed).permutation(labelled)[:_MOST_ROWS]
    rows, labels = Rows.of(rows.texts).take(sample), labels[sample]
    Y = labels[:, np.unique(labels.indices)].toarray()
    Y -= Y.mean(axis=0)

    def signal(columns: list[int]) -> float:
        X = Words.of(rows, columns, False, job).transform(rows, job)
        kernel = Kernel.of([X], [TEXT_KERNEL["sharpness"]])
        system = KernelSystem(kernel, job, alpha=TEXT_KERNEL["alpha"], n_outputs=Y.shape[1])
        return _standard_errors((system.solve(Y, job).held_out(job) * Y).sum(axis=1))

    every = list(range(len(rows.texts)))
    lengths = [np.mean(list(map(len, cells))) for cells in rows.texts]
    idle = [at for at in every if lengths[at] <= _MOST_CHARACTERS and signal([at]) < _SILENT]
    rest = [column for column in every if column not in idle]
    return idle if idle and rest and signal(rest) > _TELLING else []


def _standard_errors(agreements: NDArray) -> float:
    return float(agreements.mean() * len(agreements) ** 0.5 / (agreements.std() + 1e-9))
