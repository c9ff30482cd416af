"""Sentence vectors from a frozen model. Its libraries are imported on first use."""

from scantly._encoder.auto import Choice, choose, is_auto
from scantly._encoder.choice import TextEncoder, reopen, reopen_all, resolve
from scantly._encoder.estimator import Encoder
from scantly._encoder.identity import EncoderUnavailable, Identity

__all__ = [
    "Choice",
    "Encoder",
    "EncoderUnavailable",
    "Identity",
    "TextEncoder",
    "choose",
    "is_auto",
    "reopen",
    "reopen_all",
    "resolve",
]
