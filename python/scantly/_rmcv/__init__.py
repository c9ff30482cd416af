"""The models of Li, Yang, Xu and Zhang (2016), and the moments that they train from."""

from scantly._rmcv.models import MCF, RMCV, FastTag
from scantly._rmcv.moments import Moments

__all__ = ["MCF", "RMCV", "FastTag", "Moments"]
