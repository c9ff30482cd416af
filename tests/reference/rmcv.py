"""RMCV as the paper states it, in plain NumPy: explicit moments and the alternation."""

import numpy as np


def noise_variance(X, noise, level):
    """Table 1 of the paper: the variance of each corrupted entry."""
    if noise == "blankout":
        return level / (1 - level) * X**2
    if noise == "gaussian":
        return np.broadcast_to(np.square(level), X.shape)
    if noise == "laplace":
        return np.broadcast_to(2 * np.square(level), X.shape)
    return X if noise == "poisson" else np.zeros_like(X)


def rare_tag_weights(Y):
    counts = Y.sum(axis=0)
    weights = np.array([1 / counts[row > 0].min() if row.any() else np.nan for row in Y])
    weights[np.isnan(weights)] = np.nanmin(weights)
    return weights / weights.mean()


def corrupted_moments(X, weights, noise, level, alpha, intercept):
    """X, with a constant column if there is an intercept, and Qx."""
    variance = weights @ noise_variance(X, noise, level) + alpha
    if intercept:
        X, variance = np.column_stack([X, np.ones(len(X))]), np.append(variance, 0)
    return X, X.T @ (weights[:, None] * X) + np.diag(variance)


def dropout_moments(S, dropout):
    """Pyy and Qy, by Eq. 9 and Eq. 8."""
    kept = 1 - dropout
    return kept * S, np.where(np.eye(len(S), dtype=bool), kept, kept**2) * S


def mcf(X, Y, *, noise, level=None, alpha=0.0, weights=None, intercept=True):
    """W, with the intercept as its last column."""
    weights = np.ones(len(X)) if weights is None else weights
    X, Qx = corrupted_moments(X, weights, noise, level, alpha, intercept)
    return Y.T @ (weights[:, None] * X) @ np.linalg.inv(Qx)


def rmcv(X, Y, *, noise, level, gamma, dropout, layers=1, alpha=0.0, weights=None, intercept=True):
    """W and the product of the layers' B, by alternating Eq. 11 and Eq. 13."""
    weights = np.ones(len(X)) if weights is None else weights
    X, Qx = corrupted_moments(X, weights, noise, level, alpha, intercept)
    inverse, product = np.linalg.inv(Qx), np.eye(Y.shape[1])
    for _ in range(layers):
        P, S = Y.T @ (weights[:, None] * X), Y.T @ (weights[:, None] * Y)
        Pyy, Qy = dropout_moments(S, dropout)
        B, change = np.eye(len(S)), np.inf
        while change > 1e-12:
            W = B @ P @ inverse
            updated = (gamma * Pyy + W @ P.T) @ np.linalg.inv(gamma * Qy + S)
            B, change = updated, np.abs(updated - B).max()
        W, Y, product = B @ P @ inverse, Y @ B.T, B @ product
    return W, product
