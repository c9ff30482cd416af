"""The tagger's calibrator and its finder of missing tags, in NumPy and SciPy."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

KNOTS = np.array([-30, -5, -3, -1.5, 0, 2, 5, 100])


class Pairs(NamedTuple):
    """Every tag of every row. Each head's scores, and each extra term, are rows × tags."""

    scores: list
    frequency: np.ndarray
    extra: tuple = ()

    @property
    def terms(self):
        """Rows × tags × terms."""
        f, terms = self.frequency, []
        for z in self.scores:
            root, shared = np.sign(z) * np.sqrt(abs(z)), [] if terms else [1, f]
            terms += [z, root, z.max(axis=1, keepdims=True), *shared, z * f, root * f]
        return np.stack(np.broadcast_arrays(*terms, *self.extra), axis=-1).astype(float)

    def logits(self, weights):
        return (self.terms * weights).sum(axis=-1)


def centred_log(of, counts):
    return np.log(of + 0.5) - np.average(np.log(counts + 0.5), weights=counts)


def finder_pairs(description, frequency):
    """From what `describe_candidates` gives, with the candidates in the order of the tags."""
    scores, *evidence = description
    share = scores.clip(min=0)
    share = share / (np.sort(share)[:, -16:].sum(axis=1, keepdims=True) + 0.3)
    return Pairs([scores], frequency, (*evidence, share, share * evidence[0]))


def fit(pairs, labels, weights, priors, owners, deviation, ceiling):
    """Each tag's weights. Tags with one owner have one deviation."""
    firm, rows = 0.3 if len(priors) == 1 else 0.9, []
    for prior in priors:
        shared = [] if rows else [(-5, 0.3, 1), (0.3, 0.3, 0)]
        rows += [(start, firm, 1) for start in prior[:3]] + shared + [(0, firm, 0)] * 2
    starts, pulls, free = np.array(rows + [(0, 0.3, 0)] * len(pairs.extra)).T
    terms, members = pairs.terms, owners == np.arange(len(owners))[:, None]

    def loss(flat):
        point = flat.reshape(-1, len(starts))
        shared, own = point[0], point[1:] * free
        applies = expit((terms * (shared + own[owners])).sum(axis=-1)).clip(1e-12, 1 - 1e-12)
        given = ceiling * applies
        data = -(weights * np.log(np.where(labels, given, 1 - given))).sum()
        slopes = weights * (1 - applies) * np.where(labels, -1, given / (1 - given))
        by_tag = members @ np.einsum("rk,rkt->kt", slopes, terms)
        gradient = [
            by_tag.sum(axis=0) + pulls * (shared - starts),
            (by_tag + deviation * own) * free,
        ]
        penalty = pulls @ (shared - starts) ** 2 + deviation * (own**2).sum()
        return data + penalty / 2, np.concatenate(gradient, axis=None)

    first = np.append(starts, np.zeros(len(owners) * len(starts)))
    point = minimize(loss, first, jac=True).x.reshape(-1, len(starts))
    return point[0] + point[1:][owners] * free


def linked(link, logits):
    stretches = logits[..., None].clip(KNOTS[:-1], KNOTS[1:]) - np.clip(0, KNOTS[:-1], KNOTS[1:])
    return expit(link[0] + stretches @ link[1:])


def tail_weights(scores, truth, width, offsets):
    """Rows × tags: how many pairs each stands for in the sample below each row's best `width`."""
    (n_rows, n_tags), weights = scores.shape, np.zeros(scores.shape)
    size = min(n_rows, max(6 * n_rows // n_tags, 32))
    drawn = (offsets + np.arange(size)[:, None] * n_rows) // size
    np.put_along_axis(weights, drawn, n_rows / size, axis=0)
    np.put_along_axis(weights, np.argsort(-scores, axis=0, kind="stable")[:24], 1, axis=0)
    weights[truth] = 1
    np.put_along_axis(weights, np.argsort(-scores, axis=1, kind="stable")[:, :width], 0, axis=1)
    return weights
