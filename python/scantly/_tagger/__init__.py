"""The self-tuning tagger."""

from scantly._tagger.estimator import Tagger

__all__ = ["Tagger"]
