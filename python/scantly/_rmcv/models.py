"""The arguments of RMCV and of its two special cases."""

from typing import Any

from scantly._rmcv.enriching import EnrichingTagger
from scantly._rmcv.linear import LinearTagger
from scantly._rmcv.noise import Noise
from scantly._support.arguments import with_arguments


@with_arguments
class _Corrupting:
    noise: str | None = "blankout"
    noise_level: Any = None
    alpha: float = 0.0

    def _noise(self) -> Noise:
        return Noise.checked(self.noise, self.noise_level, self.alpha)


@with_arguments
class RMCV(_Corrupting, EnrichingTagger):
    """A linear tagger trained as if on endless noisy copies of both features and tags.

    Regularised marginalised cross-view learning (Li, Yang, Xu and Zhang 2016), solved in closed
    form. `Tagger` chooses such settings by itself and usually ranks better.

    Parameters
    ----------
    noise : {"blankout", "gaussian", "laplace", "poisson"} or None, default="blankout"
        What corrupts the features. Poisson noise needs X >= 0.
    noise_level : float or array-like of shape (n_features,), optional
        For blankout, the chance of dropping a feature, 0.5 by default. Gaussian noise needs its
        standard deviation and Laplace noise its scale. Poisson noise has no level.
    alpha : float, default=0.0
        A ridge penalty on top of the noise.
    denoising_weight : float, default=10.0
        The paper's γ. The larger it is, the less the features sway the enrichment.
    tag_dropout : float, default=0.1
        The paper's p: the chance that a true tag is missing.
    n_layers : int or "auto", default=1
        Stacked layers of enrichment. "auto" adds up to 10 while the paper's F1 rises on a
        held-out fifth of the rows.
    rare_tag_weighting : bool, default=False
        Weigh each row by one over the count of its rarest tag.
    fit_intercept : bool, default=True
        The intercept is neither corrupted nor penalised.
    top_k : int, default=5
        How many tags `predict` gives each row.
    solver : {"auto", "primal", "dual", "coordinate"}, default="auto"
        "primal" suits few features, "dual" few rows and "coordinate" many of both. "auto" takes
        the cheapest that fits in memory.
    tol : float, default=1e-6
        The relative residual at which coordinate descent stops, and the relative error to which
        the other solvers refine a single-precision factor.
    max_iter : int, default=1000
        The most epochs of coordinate descent.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the order of coordinate descent and the rows that "auto" holds out.
    n_jobs : int, optional
        Threads. None means all usable cores, capped by OMP_NUM_THREADS.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    coef_ : ndarray of shape (n_tags, n_features)
    intercept_ : ndarray of shape (n_tags,)
    enrichment_ : ndarray of shape (n_tags, n_tags)
        The paper's B. Entry (i, j) is how much tag j implies tag i.
    classes_ : ndarray of shape (n_tags,)
        The tags, sorted.
    tag_counts_ : ndarray of shape (n_tags,)
        How many training rows had each tag.
    solver_ : str
    n_layers_, n_iter_, n_features_in_, n_samples_seen_ : int
    """


@with_arguments
class MCF(_Corrupting, LinearTagger):
    """Marginalised corrupted features: `RMCV` without tag enrichment.

    From van der Maaten, Chen, Tyree and Weinberger (2013). With ``noise=None`` it is least
    squares, or ridge regression if `alpha` is above 0. The parameters and attributes are those of
    `RMCV`, less `denoising_weight`, `tag_dropout`, `n_layers`, `enrichment_` and `n_layers_`.
    """


@with_arguments
class FastTag(EnrichingTagger):
    """Ridge regression with tag enrichment: `RMCV` without feature noise.

    From Chen, Zheng and Weinberger (2013). The parameters and attributes are those of `RMCV`,
    less `noise` and `noise_level`; `alpha` is 1 by default.
    """

    alpha: float = 1.0

    def _noise(self) -> Noise:
        return Noise.checked(None, None, self.alpha)
