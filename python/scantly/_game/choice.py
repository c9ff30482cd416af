"""Chooses among the fits, and puts the reason into words."""

import math

from numpy.typing import NDArray

BIASED = 3.0
"""The clustering score beyond which the labelled rows do not look randomly chosen."""
_CLEAR_LEAD = 2.0


def choose(hits: dict[str, NDArray], clustering: float | None, n_classes: int) -> tuple[str, str]:
    """The fit and the reason. `hits` says which held-out rows each fit got right, if any were."""
    clustered = clustering is not None and clustering > BIASED
    # A weak graph penalty helps against biased labels only with two classes; with more, the
    # adversary has so many classes to hide in that the model learns little.
    default = "pessimistic" if clustered and n_classes == 2 else "graph"
    if not hits:
        return (
            default,
            f"There are too few labelled rows to hold any out, so the {default} fit was taken.",
        )
    best = max(hits, key=lambda name: hits[name].sum())
    if clustered:
        opening = (
            "The labelled rows cluster more than a random choice would, so held-out accuracy is "
            "too hopeful; "
        )
        if _leads(hits[best], hits[default]):
            return (
                best,
                opening + f"even so, the {best} fit was clearly ahead of the {default} fit.",
            )
        return default, opening + (
            f"the {default} fit is the safer one for {n_classes} classes, and none clearly beat it."
        )
    aside = ""
    if best == "pessimistic":
        rival = max((name for name in hits if name != best), key=lambda name: hits[name].sum())
        if not _leads(hits[best], hits[rival]):
            best, aside = rival, " The pessimistic fit scored higher, but within chance."
    others = ", ".join(f"{name} {hits[name].mean():.1%}" for name in hits if name != best)
    return best, (
        f"The {best} fit got {hits[best].mean():.1%} of {len(hits[best]):,} held-out labels right "
        f"({others}).{aside}"
    )


def _leads(hits: NDArray, rival: NDArray) -> bool:
    """McNemar's test on the rows where the two fits differ."""
    return bool(hits.sum() - rival.sum() > _CLEAR_LEAD * math.sqrt((hits != rival).sum()))
