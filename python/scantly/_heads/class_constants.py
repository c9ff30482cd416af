"""The classifier's constants that were fitted to data, as opposed to its limits of time and memory.

Those for text were chosen on training rows of Banking77, CLINC150 and TREC, and on unreported draws
of the ordinary sheets. The others were chosen on the first four splits of the semi-supervised
benchmark, Lost and MSRCv2, which are not reported. docs/data.md describes those sets.
"""

from typing import NamedTuple

LABELS = "labelled rows"
"""The name of the first head."""
NAMES = "names"

USUAL_WEIGHTS = {
    "text": {
        LABELS: 1.3,
        "neighbours": 1.4,
        "discriminant": 0.4,
        "word counts": 0.7,
        "clusters": 0.5,
        NAMES: 0.5,
    },
    # A few classes are often a matter of tone or form, while neighbours and words follow topics.
    "few classes": {
        LABELS: 1.2,
        "neighbours": 0.4,
        "discriminant": 0.4,
        "word counts": 0.2,
        "clusters": 1.0,
        NAMES: 0.7,
        "frequencies": 0.2,
    },
    "other": {LABELS: 1.0, "neighbours": 0.3, "chains of neighbours": 0.7},
    "no graph": {LABELS: 3.0, NAMES: 0.5},
}
"""The prior of the mixture's weights. Other heads have 0."""
FEW_CLASSES = 10
USUAL_NOISE = 0.01
WEIGHT_SPREADS = {"text": 1.0, "few classes": 0.7, "other": 1.5, "no graph": 1.0}
"""How far a weight may be expected to lie from the usual. Sets of numbers differ the most."""
NOISE_SPREAD = 1.3
"""How far the logarithm of the share of random labels may be expected to lie from the usual."""

Mix = tuple[tuple[str, float], ...]
"""Each form of the text, and its share. "meaning" is divided among the encoders."""
MIXES_WITH_MEANING: list[Mix] = [
    (("meaning", 0.94), ("words", 0.06)),
    (("meaning", 0.75), ("words", 0.25)),
    (("meaning", 0.5), ("plain words", 0.25), ("opening", 0.25)),
    (("meaning", 0.3), ("words", 0.35), ("grams", 0.35)),
]
MIXES_OF_WORDS: list[Mix] = [
    (("words", 0.4), ("grams", 0.6)),
    (("plain words", 0.3), ("grams", 0.2), ("opening", 0.3), ("opening grams", 0.2)),
    (("words", 1.0),),
]
ENCODER_SHARES: dict[int, list[tuple[float, ...]]] = {
    0: [()],
    1: [(1.0,)],
    2: [(0.8, 0.2), (0.5, 0.5), (0.2, 0.8), (1.0, 0.0), (0.0, 1.0)],
}
"""For so many encoders, the ways to divide the meaning among them."""
FEWEST_TO_WEIGH_MEANING = 30
"""With fewer labelled rows, a change in the share of an encoder loses more often than it gains."""
OTHER_SHARES = (0.1, 0.01, 0.4, 0.8)
"""Beside text, the share of numbers, dates and categories. In each list the first is the usual."""
TEXT_KERNEL = {"sharpness": 1.5, "alpha": 0.1}
OTHER_KERNELS = [
    {"sharpness": 1.0, "alpha": 0.1},
    {"sharpness": 0.1, "alpha": 0.003},
    {"sharpness": 3.0, "alpha": 0.2},
    {"sharpness": 1.0, "alpha": 1.0},
]
SEARCH_MARGIN = 1.0
"""A change must lower the loss by this many standard errors."""

SHARPNESS = 10.0
"""The softmax of so many times the first head's scores is roughly a probability."""
LABEL_SCALE = SHARPNESS / USUAL_WEIGHTS["no graph"][LABELS]
SURENESS = 4.0
"""The logits by which a row's best class leads on average, when later heads learn from it."""
NAME_PULL = 2.0
"""How far a name's vector is moved toward the rows nearest to it."""
NAME_SHARE = 0.45
"""Of a row's likeness to the names, in the prior of the spreading."""
FIRST_SHARE = 0.5
"""Of the first head's scores, beside the neighbours', in what later heads learn from."""


class Spreading(NamedTuple):
    falloff: float
    graph_weight: float
    prior_sharpness: float


NEIGHBOURS = Spreading(falloff=1.0, graph_weight=100.0, prior_sharpness=SHARPNESS)
NEIGHBOURS_IN_MEANING = NEIGHBOURS._replace(falloff=2.5)
NEIGHBOURS_AMONG_TOPICS = 7
"""Beyond `FEW_CLASSES`, the classes lie so close in meaning that more neighbours cross them."""
CHAINS = Spreading(falloff=8.0, graph_weight=10_000.0, prior_sharpness=0.0)
"""For classes that wind through the space, where the first head misleads."""

SHRINKAGE = 0.3
"""Of the discriminant's covariance, toward a multiple of I."""
CLUSTER_ROUNDS = 4
# Each word also counts so many rows, and this share of its own, in the classes' usual proportions.
EXTRA_ROWS, EXTRA_SHARE = 1.0, 0.2
WORD_ROUNDS = 3
WORD_SAY = 0.6
"""Beside the earlier heads' 1, in the classes under which a later round counts the words."""

NOVELTY_SHARES = {
    "text": {"misfit": 1.0, "labelled": 0.0, "pool": 1.0},
    # Among numbers, a row that suits no class well is more often between two than outside all.
    "other": {"misfit": 0.0, "labelled": 1.0, "pool": 1.0},
}


class Guessing(NamedTuple):
    """The head that learns from rules and hints; see `_evidence/constants.py` for the data."""

    alpha: float = 7.0
    """Its ridge, in those of the first head, since votes are noisier than labels."""
    rounds: int = 4
    sureness: float = 4.0
    final_share: float = 0.8
    """Of that sureness, what all the heads together have before any label weighs them."""
    silent_weight: float = 0.5
    """Of a row with no vote and no label."""
    silence: float = 1.0
    """What such a row adds to the logit of a class that no vote or label names."""
    label_worth: float = 3.0
    """How many votes teach as much as one label."""
    most_share: float = 0.7
    """The most that it takes of the later heads' weights, and of the first one's say."""


GUESSING = Guessing()
