"""Chooses among the fits, and puts the reason into words."""

import math

from numpy.typing import NDArray

from scantly._game.randomness import BIASED


def choose(
    hits: dict[str, NDArray], clustering: float | None, n_classes: int, ambiguous: bool
) -> tuple[str, str]:
    """The fit and the reason. `hits` says which held-out rows each fit got right, if any were."""
    if not hits:
        return "graph", "There are too few labelled rows to hold any out, so the graph fit is used."
    if clustering is not None and clustering > BIASED:
        return _choose_warily(hits, n_classes)
    ranked = sorted(hits, key=lambda name: -hits[name].sum())
    chosen = ranked[0]
    # Under random labels, a narrow win for the pessimistic fit is nearly always luck.
    if chosen == "pessimistic" and _lead(hits, chosen, ranked[1]) <= 2:
        chosen = ranked[1]
    # A wrong candidate counts as a hit, so with candidate sets a narrow lead says little.
    if ambiguous and _lead(hits, chosen, "graph") <= 1:
        chosen = "graph"
    others = ", ".join(f"{name} {hits[name].mean():.1%}" for name in ranked if name != chosen)
    return chosen, (
        f"The {chosen} fit got {hits[chosen].mean():.1%} of {len(hits[chosen]):,} held-out labels "
        f"right ({others}){'' if chosen == ranked[0] else ', and no other was clearly better'}."
    )


def _choose_warily(hits: dict[str, NDArray], n_classes: int) -> tuple[str, str]:
    # A weak graph penalty helps against biased labels only with two classes. With more, the
    # adversary has so many classes to hide in that the model learns little.
    safer = "pessimistic" if n_classes == 2 else "graph"
    best = max(hits, key=lambda name: hits[name].sum())
    warning = "The labelled rows cluster, so held-out accuracy is too hopeful"
    if _lead(hits, best, safer) > 2:
        return best, f"{warning}; even so, the {best} fit clearly beat the {safer} fit."
    return safer, f"{warning}; the {safer} fit is then safer, and no other clearly beat it."


def _lead(hits: dict[str, NDArray], name: str, rival: str) -> float:
    """McNemar's statistic: the lead in standard errors, from the rows where the two fits differ."""
    lead = hits[name].sum() - hits[rival].sum()
    return float(lead / math.sqrt(max(1, (hits[name] != hits[rival]).sum())))
