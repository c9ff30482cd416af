"""NumPy twins of the kernels of `Classifier`'s heads, on dense arrays and from the definitions."""

import numpy as np
from scipy.special import softmax


def discriminant(X, masses, shrinkage, share):
    """(weights, intercept). A `shrinkage` of 1 is the covariance I."""
    centres = X.T @ masses / (masses.sum(axis=0) + 1e-6)
    within = sum(
        (X - centre).T * own @ (X - centre) for centre, own in zip(centres.T, masses.T, strict=True)
    )
    size = X.shape[1]
    covariance = (1 - shrinkage) * size * within / np.trace(within) + shrinkage * np.eye(size)
    weights = share * np.linalg.solve(covariance, centres)
    return weights, -(weights * centres).sum(axis=0) / 2


def word_scores(X, itself, counts, believed, masses, extra_rows, extra_share):
    sizes = np.bincount(believed, masses, counts.shape[1]) + 1
    usual = np.outer(extra_rows + extra_share * counts.sum(axis=1), sizes / sizes.sum())
    scores = []
    for row, example in zip(X, itself, strict=True):
        others = counts.copy()
        if example >= 0:
            others[:, believed[example]] -= masses[example]
        scores.append(row @ np.log1p(others.clip(min=0) / usual))
    return np.array(scores)


def clustering_score(graph, labelled, strata, random, n_permutations):
    links, counts = np.triu(graph > 0, k=1).astype(int), []
    for _ in range(n_permutations):
        shuffled = labelled.copy()
        for stratum in np.unique(strata):
            shuffled[strata == stratum] = random.permutation(labelled[strata == stratum])
        counts.append(shuffled @ links @ shuffled)
    return (labelled @ links @ labelled - np.mean(counts)) / max(1, np.std(counts))


def wrong_chances(logits, candidates, suspected):
    """For each row whose best class is no candidate, and otherwise NaN."""
    inside = (softmax(logits, axis=1) * candidates).sum(axis=1)
    wrong = suspected * (1 - inside) * candidates.sum(axis=1) / (logits.shape[1] - 1)
    agrees = candidates[np.arange(len(logits)), logits.argmax(axis=1)]
    return np.where(agrees, np.nan, wrong / (wrong + (1 - suspected) * inside))


def suspected_share(logits, candidates, noise):
    least = max(noise, 0.02)
    disputed = np.isfinite(wrong_chances(logits, candidates, least))
    if not 0 < disputed.mean() <= 0.4 * (1 - candidates.mean(axis=0).max()):
        return least
    sureness = softmax(logits, axis=1).max(axis=1)
    wrong = 2 * disputed[sureness > np.median(sureness)].sum() / (disputed.sum() + 3)
    shares = np.geomspace(least, 0.6, 30)
    enough = [np.nanmean(wrong_chances(logits, candidates, share)) >= wrong for share in shares]
    return min(shares[enough], default=0.6)


def mixture_loss(point, scores, candidates, weights, usual, spreads):
    """`point` is the heads' weights, and then the logarithm of the noise."""
    chances, noise = softmax(np.tensordot(point[:-1], scores, 1), axis=1), np.exp(point[-1])
    likelihood = ((1 - noise) * chances + noise / scores.shape[2]) * candidates
    return np.square((point - usual) / spreads).sum() / 2 - weights @ np.log(likelihood.sum(axis=1))
