"""Measures a tagger on rows that had no say in the choices that they judge."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from scantly._tagger.examples import Examples
from scantly._tagger.judging import Guesses
from scantly._tagger.parts import Options
from scantly._tagger.teams import Lineup
from scantly._tagger.tuning import spare_fold

# With fewer rows, none can be spared, so each fifth in turn judges what the others chose.
_ENOUGH_TO_RESERVE, _JURIES = 1000, 5


def juries(examples: Examples, seed: int) -> tuple[NDArray, list[NDArray]]:
    """Masks of the rows that never vote, and of each set of rows that judges."""
    copies, folds = examples.splits.copies, examples.splits.folds
    if len(np.unique(copies)) < _ENOUGH_TO_RESERVE:
        held = [
            [fold.held for fold in folds[at::_JURIES]] for at in range(min(_JURIES, len(folds)))
        ]
        return np.zeros(len(copies), bool), [np.isin(copies, copies[np.hstack(h)]) for h in held]
    if (spare := spare_fold(examples.splits, examples.Y.shape[1])) is None:
        reserved = examples.draw(1 / _JURIES, seed + 1)
    else:
        reserved = np.isin(copies, copies[spare.held])
    return reserved, [reserved]


def judge(
    lineup: Lineup,
    jurors: Sequence[NDArray],
    gains: NDArray | None,
    examples: Examples,
    options: Options,
) -> list[tuple[Guesses, float]]:
    """Each jury's guesses and threshold, from the heads that the other rows would have chosen."""
    parts, job, judged = lineup.whole.parts, examples.job, []
    lineups = {tuple(part.noise for part in parts): lineup}
    for jury in jurors if lineup.whole.guesses else []:
        recipes = tuple(part.recipe_without(examples.splits.copies[jury]) for part in parts)
        if recipes not in lineups:
            others = [part.with_recipe(own, job) for part, own in zip(parts, recipes, strict=True)]
            lineups[recipes] = Lineup.of(others, examples, jury, options, job)
        if (guesses := lineups[recipes].best(jury).guesses) and (fresh := jury[guesses.rows]).any():
            guesses = guesses.times(gains)
            voters = guesses if fresh.all() else guesses.where(~fresh)
            judged.append((guesses.where(fresh), voters.threshold(gains)))
    return judged
