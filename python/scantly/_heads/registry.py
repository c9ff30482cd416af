"""Which heads each task may have, in the order in which they are fitted."""

from collections.abc import Callable
from typing import Any, TypeAlias

from scantly._heads import discriminant, flat, game, guesses, kernel_head, names, word_counts
from scantly._heads.head import Learner
from scantly._support.runtime import Job

Offer: TypeAlias = Callable[[Any, Job], list[Learner]]
"""From a task's `Problem`, the learners of one kind that apply to it, which may be none."""

HEADS: dict[str, list[Offer]] = {
    "tag": [
        flat.offer,
        kernel_head.offer_for_tags,
        names.offer_meaning,
        names.offer_words,
        guesses.offer_for_tags,
    ],
    "classify": [
        kernel_head.offer_for_classes,
        guesses.offer_for_classes,
        game.offer,
        word_counts.offer,
        discriminant.offer,
        discriminant.offer_clusters,
        names.offer_for_classes,
        discriminant.offer_frequencies,
    ],
}
