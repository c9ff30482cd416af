"""NumPy twins of the kernels for dense columns of numbers, in which NaN is a missing value."""

import numpy as np

LEVELS = np.linspace(0, 1, 65)


def unit_rows(X):
    lengths = np.sqrt(np.nansum(X**2, axis=1, keepdims=True))
    return X / np.where(lengths > 0, lengths, 1)


def quantiles(X):
    known = [column[~np.isnan(column)] for column in X.T]
    return np.array([np.quantile(c if len(c) else [0], LEVELS, method="nearest") for c in known])


def ranks(X, quantiles):
    columns = []
    for column, own in zip(X.T, quantiles, strict=True):
        values = np.unique(own)
        columns.append(np.interp(column, values, [LEVELS[own == v].mean() - 0.5 for v in values]))
    return np.nan_to_num(np.transpose(columns))


def wild_values(X):
    """{column: (row, value, how many, the least other value, the greatest)}."""
    n_rows, n_columns = X.shape
    sample = X[np.unique(np.linspace(0, n_rows - 1, 128).astype(int))]
    centres = np.nanquantile(sample, 0.5, axis=0, method="lower")
    usual = np.nanquantile(abs(sample - centres), 0.75, axis=0, method="lower")
    farthest = np.nanmax(abs(X - centres), axis=0)
    gap = 10 * max(1, 30 / n_rows) ** 2 * max(1, n_columns / 100) ** 0.5
    borrowed = 100 * np.quantile(farthest[farthest > 0], 0.9, method="lower")
    found = {}
    for column, limit in enumerate(np.where(usual > 0, gap * usual, borrowed)):
        rows = np.flatnonzero(~np.isnan(X[:, column]))
        rows = rows[np.argsort(-abs(X[rows, column] - centres[column]), kind="stable")]
        values = X[rows, column]
        distances = abs(values - centres[column])[: max(3, len(rows) // 20) + 1]
        apart = np.flatnonzero(distances[:-1] > np.maximum(gap * distances[1:], limit))
        if len(apart):
            others = values[apart[-1] + 1 :]
            found[column] = rows[0], values[0], apart[-1] + 1, others.min(), others.max()
    return found
