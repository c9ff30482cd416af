"""Sentence vectors from a frozen model. Its libraries are imported on first use."""

from scantly._encoder.choice import TextEncoder, reopen, resolve
from scantly._encoder.estimator import Encoder
from scantly._encoder.identity import EncoderUnavailable, Identity

__all__ = ["Encoder", "EncoderUnavailable", "Identity", "TextEncoder", "reopen", "resolve"]
