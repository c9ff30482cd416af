"""GAME in plain NumPy and in cvxpy: twins of the native kernels, written for clarity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax, xlogy


def neighbor_graph(X, n_neighbors=10):
    distances = cdist(X, X, "sqeuclidean")
    np.fill_diagonal(distances, np.inf)
    graph = np.zeros_like(distances)
    for row, others in enumerate(np.argsort(distances, kind="stable")[:, :n_neighbors]):
        near = distances[row, others]
        graph[row, others] = np.exp(-8 * near / (near.max() or 1))
    graph = (graph + graph.T) / 2
    return graph / graph.sum(axis=1).mean()


def nystrom_features(X, landmarks, bandwidth=None, ridge=1e-4):
    """Whitened by the inverse square root, so equal to the native ones up to a rotation."""
    bandwidth = bandwidth or cdist(X, X, "sqeuclidean").mean() / 2
    kernel = np.exp(-cdist(X, X[landmarks], "sqeuclidean") / bandwidth)
    values, vectors = np.linalg.eigh(kernel[landmarks])
    features = (kernel - kernel.mean(axis=0)) @ (vectors / np.sqrt(values + ridge))
    return features / np.sqrt((features**2).sum(axis=1).mean())


@dataclass
class Game:
    """One problem. X includes any constant column; `targets` may hold NaN."""

    X: np.ndarray
    candidates: np.ndarray
    C: float = 1.0
    graph: object = None
    graph_weight: float = 0.0
    smoothing: float = 0.0
    features: np.ndarray = None
    targets: np.ndarray = None
    expectation_weight: float = 0.0
    weights: np.ndarray = None
    prior: np.ndarray = None

    def __post_init__(self):
        self.n, self.n_classes = self.candidates.shape
        self.s = (np.ones(self.n) if self.weights is None else self.weights)[:, None]
        if self.prior is None:
            self.prior = self.candidates / self.candidates.sum(axis=1, keepdims=True)
        if self.features is None:
            self.features, self.targets = np.zeros((self.n, 1)), np.zeros((self.n_classes, 1))
        self.graph = sp.csr_matrix((self.n, self.n) if self.graph is None else self.graph)
        self.log_prior = np.log(np.where(self.candidates, self.prior, 1))

    @cached_property
    def laplacian(self):
        return sp.csr_matrix(sp.diags(np.ravel(self.graph.sum(axis=1))) - self.graph)

    def coefficients(self, p, q):
        return self.C * (self.s * (q - p)).T @ self.X

    def misses(self, q):
        return np.nan_to_num(q.T @ self.features / self.n - self.targets)

    def slope(self, q):
        """The gradient of n times the quadratic terms of R."""
        slope = 2 * self.graph_weight * (self.laplacian @ q)
        if self.expectation_weight:
            slope += 2 * self.expectation_weight * self.features @ self.misses(q).T
        return slope

    def divergence(self, q):
        return (self.s * (xlogy(q, q) - q * self.log_prior)).sum() / self.n

    def penalty(self, q):
        return (
            self.graph_weight * (q * (self.laplacian @ q)).sum() / self.n
            + self.expectation_weight * (self.misses(q) ** 2).sum()
            + self.smoothing * self.divergence(q)
        )

    def dual(self, p, q):
        ridge = (self.coefficients(p, q) ** 2).sum() / (2 * self.C)
        return (-(self.s * xlogy(p, p)).sum() - ridge) / self.n - self.penalty(q)

    def gap(self, p, q):
        scores = self.X @ self.coefficients(p, q).T
        learner = (xlogy(p, p) - p * scores).sum(axis=1) + logsumexp(scores, axis=1)
        payoff = -scores - self.slope(q) / self.s
        if self.smoothing:
            best = self.smoothing * logsumexp(payoff / self.smoothing, b=self.prior, axis=1)
        else:
            best = np.where(self.candidates, payoff, -np.inf).max(axis=1)
        rows = learner + best - (q * payoff).sum(axis=1)
        return (self.s[:, 0] * rows).mean() + self.smoothing * self.divergence(q)

    def conic_optimum(self):
        """The optimum and the optimal W, from cvxpy."""
        import cvxpy as cp

        p = cp.Variable(self.candidates.shape, nonneg=True)
        q, penalty, constraints = self._conic_labels()
        W = self.C * cp.multiply(self.s, q - p).T @ self.X
        value = cp.sum(cp.multiply(self.s, cp.entr(p))) - cp.sum_squares(W) / (2 * self.C)
        constraints.append(cp.sum(p, axis=1) == 1)
        return _maximize(value / self.n - penalty, constraints), W.value

    def conic_worst_case(self, losses):
        """The largest mean loss less R, for a table of each row's loss under each class."""
        import cvxpy as cp

        q, penalty, constraints = self._conic_labels()
        return _maximize(cp.sum(cp.multiply(self.s * losses, q)) / self.n - penalty, constraints)

    def _conic_labels(self):
        import cvxpy as cp

        # Only the candidates are variables: a mass pinned to zero has no interior to approach.
        rows, columns = np.nonzero(self.candidates)
        free = cp.Variable(len(rows), nonneg=True)
        scatter = np.eye(self.candidates.size)[:, self.candidates.ravel()]
        q = cp.reshape(scatter @ free, self.candidates.shape, order="C")
        links, known = sp.triu(self.graph, k=1).tocoo(), ~np.isnan(self.targets)
        misses = q.T @ self.features / self.n - np.nan_to_num(self.targets)
        penalty = self.expectation_weight * cp.sum_squares(cp.multiply(known, misses))
        if links.nnz:
            steps = cp.multiply(np.sqrt(links.data)[:, None], q[links.row] - q[links.col])
            penalty += self.graph_weight * cp.sum_squares(steps) / self.n
        if self.smoothing:
            divergences = cp.rel_entr(free, self.prior[rows, columns])
            penalty += self.smoothing * (self.s[rows, 0] @ divergences) / self.n
        return q, penalty, [cp.sum(q, axis=1) == 1]


def _maximize(objective, constraints):
    import cvxpy as cp

    return cp.Problem(cp.Maximize(objective), constraints).solve(cp.CLARABEL)


def batch_eg(game, target_gap, max_passes=20_000, accelerate=True):
    """Exponentiated gradient on all rows at once, with an adaptive step and optional momentum.

    The entropies are handled exactly and the quadratic terms by their gradient. The momentum is
    Nesterov's method of similar triangles. Returns p, q, the gap and the passes over X.
    """
    s, tau, classes = game.s, game.smoothing, game.n_classes
    allowed = np.stack([np.ones_like(game.candidates), game.candidates])
    anchor = np.stack([np.zeros_like(game.prior), game.log_prior])
    entropy = np.array([1.0, tau])[:, None, None]
    x = lead = np.stack([0.999 * game.prior + 0.001 / classes, game.prior])
    log_lead = np.log(np.where(allowed, lead, 1))
    W = lead_W = game.coefficients(*x)
    slope = lead_slope = game.slope(x[1])
    total, smoothness, gap = 0.0, 1.0, np.inf
    for passes in range(1, max_passes + 1):
        inertia = 1 + entropy * total
        reach = (1 + tau * total) / smoothness
        step = (reach + np.sqrt(reach**2 + 4 * reach * total)) / 2
        share = step / (total + step)
        scores = game.X @ (W + share * (lead_W - W)).T
        gradient = np.stack([-scores, scores + (slope + share * (lead_slope - slope)) / s])
        logits = (inertia * log_lead + step * (entropy * anchor - gradient)) / (
            inertia + step * entropy
        )
        trial = softmax(np.where(allowed, logits, -np.inf), axis=2)
        log_trial = np.log(np.maximum(trial, 1e-300)) * allowed
        trial_W, trial_slope = game.coefficients(*trial), game.slope(trial[1])
        bend = ((trial_W - lead_W) ** 2).sum() / game.C
        bend += ((trial[1] - lead[1]) * (trial_slope - lead_slope)).sum()
        distance = (inertia * s * trial * (log_trial - log_lead)).sum()
        if step * share * bend / 2 > distance + 1e-14:
            smoothness *= 2
        else:
            lead, log_lead, lead_W, lead_slope = trial, log_trial, trial_W, trial_slope
            x, W = x + share * (lead - x), W + share * (lead_W - W)
            slope = slope + share * (lead_slope - slope)
            total, smoothness = (total + step) * accelerate, smoothness * 0.95
        if passes % 20 == 0 and (gap := game.gap(*x)) <= target_gap:
            break
    return x[0], x[1], gap, passes
