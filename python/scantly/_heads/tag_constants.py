"""The tagger's constants that were fitted to data, as opposed to its limits of time and memory.

Unless a comment says otherwise, each was chosen on training rows of Cooking and NLU++ for text, and
of Bibtex, Delicious, Enron and CiteULike for matrices. docs/data.md describes those sets.
The penalties of the calibrator, and the starts of the finder of missing tags, are beside their
solvers in rust/core/src/tagger.
"""

from typing import NamedTuple


class Prior(NamedTuple):
    """What a head's scores add to a logit before any evidence: weights on z, ±√|z| and max z."""

    linear: float = 0.0
    root: float = 5.0
    largest: float = 0.0
    scale: float | None = None
    """The unit of its scores. None means a typical row's largest."""
    levelling: float = 0.0
    """With no row to hold out, how firmly a row's largest score is drawn to `USUAL_LARGEST`."""


REJECTED = -0.5
"""The target for a tag that is known to be wrong. One that is merely not given has 0."""

# The priors are rounded from what the calibrator learns on Cooking and NLU++.
NAME = Prior(linear=12.0, root=0.0, largest=-5.0, scale=1.0, levelling=5.0)
USUAL_LARGEST = 0.56
"""The size of a cosine with a name varies by sheet and encoder, while most rows have some tag."""
LITERAL = Prior(linear=3.0, root=0.0, largest=-0.5, scale=1.0)
LITERAL_ALONE = Prior(linear=2.5, root=2.5, largest=-0.5, scale=1.0)
TRAINED_BESIDE_NAMES = 2.0
"""The weight on the roots of their scores that the heads trained on tags then share."""
NAME_CENTRING = 0.5
"""Some names are close to every row. This share of a name's mean cosine is taken off."""
LITERAL_POWER = 3
"""Half a name is worth far less than half of a whole one."""

# For the heads that learn from rules and hints; see `_evidence/constants.py` for the data.
GUESSES = Prior(root=5.0)
GUESS_NOISE, GUESS_BLANKOUT = 3.0, 4.0
SILENT_WEIGHT = 0.15
"""Of a row with no vote."""

MEANING_NOISE = 0.5
KERNEL_NOISE = 1.0
KERNEL_SHARPNESS = 2.0

SEARCH_MARGIN = 0.3
"""A change must gain this many standard errors, or few rows would chase noise."""
ENCODER_MARGIN = 1.0
"""Few rows often show a small loss by chance, and they are where an encoder helps most."""

# For when no row can be held out.
THRESHOLD = 0.3
SCORE_SCALE = 0.7

USUAL_MISTAKES = 0.03
"""The share of given tags that is taken to be wrong before any is looked at. It is a guess."""
