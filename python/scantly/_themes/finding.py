"""From texts to named themes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from scantly._core.text import distinct_phrases, telling_phrases
from scantly._features.block import Rows
from scantly._features.columns import read_rows
from scantly._features.sentences import choose_for
from scantly._heads.kernel import product
from scantly._support.runtime import Job, thread_count
from scantly._support.validation import check_count, draw_seed
from scantly._themes import grouping
from scantly._themes.meaning import Meaning, from_words, joined

NO_TEXT = "(no text)"
_MOST_BY_DEFAULT, _N_EXAMPLES, _N_PHRASES = 20, 5, 3
_MOST_NAMED_BY, _LONGEST_NAME = 200, 60
# How much a phrase's nearness in meaning to the theme counts, beside the log of its weight.
_MEANING_WEIGHT = 4.0
_BATCH = 10_000


class Theme(NamedTuple):
    name: str
    """The phrases that set it apart, as its texts spell them."""
    rows: list[int]
    examples: list[int]
    """A few of `rows` that show what it is about, the most typical first."""


def short_names(found: Sequence[Theme]) -> list[str]:
    """Labels for the themes: as few of their phrases as tell them apart."""
    labels: dict[str, str] = {}
    for at, theme in enumerate(found, 1):
        own = theme.name.split(", ")
        ways = [*(" ".join(own[:n]) for n in range(1, len(own) + 1)), f"{own[0]} {at}"]
        label = next(way for way in ways if way.casefold() not in labels)
        labels[label.casefold()] = label
    return list(labels.values())


def themes(
    texts: Any,
    n: int | None = None,
    encoder: Any = "auto",
    *,
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> list[Theme]:
    """Group texts by their meaning, and name each group. The largest comes first.

    Each row is in one theme. Empty rows make a last one, called "(no text)", beyond the `n`.

    Parameters
    ----------
    texts : list of str, Series, DataFrame or dict of columns
        Of a table, the columns of text are read together.
    n : int, optional
        How many themes, if there are so many different texts. By default up to 20, as suits them.
    encoder : "auto", None, hub name, folder, Encoder or object with ``encode``, default="auto"
        With None, only shared words make texts alike.
    random_state : int, Generator, RandomState or None, default=0
    n_jobs : int, optional
    verbose : bool, default=False
        Show a progress bar while the texts are encoded.
    """
    n = None if n is None else check_count("n", n)
    seed, job = draw_seed(random_state), Job(thread_count(n_jobs))
    rows = read_rows(BaseEstimator(), texts, reset=True, gaps=True)
    if not (columns := rows.texts or rows.strings):
        raise ValueError("Themes are found in text, but `texts` has no column of text.")
    cells = Rows.of(columns).joined()
    unlabelled = sp.csr_matrix((len(cells), 0))
    encoders = choose_for(encoder, Rows.of([cells]), unlabelled, n_jobs, verbose).encoders

    def encode(some: list[str]) -> list[NDArray]:
        return [one.transform(some) for one in encoders]

    meaning = Meaning(encode(cells), encode) if encoders else None
    found = find_themes(cells, range(len(cells)), meaning, n, job, seed)
    blank = [row for row, text in enumerate(cells) if not text.strip()]
    return [*found, Theme(NO_TEXT, blank, [])] if blank else found


def find_themes(
    texts: Sequence[str],
    rows: Iterable[int],
    meaning: Meaning | None,
    n: int | None,
    job: Job,
    seed: int = 0,
    n_examples: int = _N_EXAMPLES,
) -> list[Theme]:
    """The themes among `rows`, apart from the empty ones."""
    # Copies of one text would only be each other's neighbours.
    equals = defaultdict(list)
    for row in rows:
        equals[" ".join(texts[row].casefold().split())].append(row)
    # Sorted, so that the order of the rows does not matter.
    copies = [equals[text] for text in sorted(equals) if text]
    if not copies:
        return []
    copies = [copies[at] for at in np.random.default_rng(seed).permutation(len(copies))]
    first = np.array([own[0] for own in copies])
    n = n or int(np.clip(round(np.sqrt(len(first)) / 1.6), 1, _MOST_BY_DEFAULT))
    with threadpool_limits(job.threads):
        parts = meaning.parts if meaning else from_words([texts[row] for row in first], job)
        places = first if meaning else np.arange(len(first))
        sample, *rest = np.split(places, range(max(grouping.MOST_GROUPED, n), len(first), _BATCH))
        means = [part[sample].mean(axis=0) for part in parts]
        vectors = joined([part[sample] for part in parts], means)
        _, groups = np.unique(grouping.group(vectors, n, job, seed), return_inverse=True)
        members = [np.flatnonzero(groups == at) for at in range(groups.max() + 1)]
        centres = normalize(np.array([vectors[own].mean(axis=0) for own in members], np.float32))
        for batch in rest:
            likeness = product(joined([part[batch] for part in parts], means), centres.T, job)
            groups = np.append(groups, likeness.argmax(axis=1))
        shown = [first[own[grouping.examples(vectors[own], n_examples)]] for own in members]
    samples = [[texts[row] for row in first[own[:_MOST_NAMED_BY]]] for own in members]
    names = _names(samples, centres, meaning, [texts[own[0]] for own in shown], job)
    held = [sorted(chain(*compress(copies, groups == at))) for at in range(len(members))]
    found = map(Theme, names, held, (own.tolist() for own in shown))
    return sorted(found, key=lambda theme: -len(theme.rows))


def _names(
    groups: list[list[str]], centres: NDArray, meaning: Meaning | None, typical: list[str], job: Job
) -> list[str]:
    weights = list(map(dict, telling_phrases(groups, job)))
    every = list(dict.fromkeys(phrase for own in weights for phrase in own))
    nearness = np.zeros((len(every), len(groups)))
    if meaning and every:
        nearness = joined(meaning.encode(every)) @ centres.T
    places, names = {phrase: at for at, phrase in enumerate(every)}, list[str]()
    for at, own in enumerate(weights):
        worth = {p: np.log(own[p]) + _MEANING_WEIGHT * nearness[places[p], at] for p in own}
        best = distinct_phrases(sorted(worth, key=lambda phrase: -worth[phrase]))[:_N_PHRASES]
        name = ", ".join(best) or " ".join(typical[at].split())[:_LONGEST_NAME].strip()
        # They may become labels, which must differ.
        names.append(f"{name} ({at + 1})" if name.casefold() in map(str.casefold, names) else name)
    return names
