"""Asks about the rows that teach most, and learns from each answer."""

from scantly.review._changes import Rename, Step
from scantly.review._quality import Estimate
from scantly.review._review import Question, Review

__all__ = ["Estimate", "Question", "Rename", "Review", "Step"]
