"""Python twins of the kernels that find the phrases which set each group of texts apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from math import log

_LONGEST_TEXT, _MOST_WORDS, _LONGEST_PHRASE = 600, 3, 40
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_RUN = re.compile(f"([{_UNSPACED}]+)")
_PIECES = (2, 3, 4, 5)
_NOISE = re.compile(r"https?://\S+|www\.\S+|(?<!\w)@\w+|&#?\w+;|#\d+;|(?<!\w)['’-]|['’-](?!\w)")
# A word that most groups have, and none far more often than the rest, only holds others together.
_SPREAD, _LIFT, _FEWEST_GROUPS = 0.5, 6.0, 4
_LONGER_BONUS, _BOUND = 0.25, 0.6
_CANDIDATES = 12


def _phrases(text: str) -> Iterator[str]:
    """Of a text in which line ends stand for punctuation, which no phrase crosses."""
    parts = _RUN.split(text)
    for run in parts[1::2]:
        yield from (run[at : at + n] for n in _PIECES for at in range(len(run) - n + 1))
    for clause in "\n".join(parts[::2]).split("\n"):
        words = clause.split()
        for n in range(1, _MOST_WORDS + 1):
            yield from map(" ".join, zip(*(words[at:] for at in range(n)), strict=False))


def _cleaned(groups: Sequence[Sequence[str]]) -> list[list[str]]:
    texts = [[_NOISE.sub("\n", text[:_LONGEST_TEXT]) for text in own] for own in groups]
    marks = {mark for own in texts for text in own for mark in text} - set("'’- \u200c")
    breaks = {ord(mark): "\n" for mark in marks if unicodedata.category(mark)[0] in "PSC"}
    return [[text.translate(breaks) for text in own] for own in texts]


def candidates(groups: Sequence[Sequence[str]]) -> list[dict[str, float]]:
    """For each group, its most telling phrases as its texts spell them, with their weights."""
    groups = _cleaned(groups)
    counts = [Counter(p for text in own for p in set(_phrases(text.lower()))) for own in groups]
    totals, spread = Counter[str](), Counter[str]()
    for own in counts:
        totals.update(own)
        spread.update(own.keys())
    sizes = list(map(len, groups))

    def lift(phrase: str, at: int) -> float:
        n_elsewhere = totals[phrase] - counts[at][phrase]
        return counts[at][phrase] / sizes[at] / ((n_elsewhere + 0.5) / (sum(sizes) - sizes[at] + 1))

    fillers = {
        word
        for word, n_groups in spread.items()
        if n_groups >= max(_SPREAD * len(groups), min(_FEWEST_GROUPS, len(groups)), 2)
        and max(lift(word, at) for at in range(len(groups))) < _LIFT
    }

    def weights(at: int) -> dict[str, float]:
        found = {}
        for phrase, count in counts[at].items():
            if (count > 1 or sizes[at] < _FEWEST_GROUPS) and _can_name(phrase, fillers):
                length = phrase.count(" ") + (len(phrase) - 2 if _RUN.match(phrase) else 0)
                bonus = 1 + _LONGER_BONUS * length
                found[phrase] = bonus * count * log(1 + lift(phrase, at))
        ranked, whole = sorted(found, key=lambda p: (-found[p], p)), "\n".join(groups[at])
        best = islice((p for p in ranked if not _is_fragment(p, whole)), _CANDIDATES)
        return {_as_spelt(phrase, whole): found[phrase] for phrase in best}

    return list(map(weights, range(len(groups))))


def _can_name(phrase: str, fillers: set[str]) -> bool:
    words = phrase.split()
    ends = (words[0], words[-1])
    is_wordy = all(len(word) > 1 + word.isascii() and any(map(str.isalpha, word)) for word in ends)
    return is_wordy and len(phrase) <= _LONGEST_PHRASE and fillers.isdisjoint(ends)


def _is_fragment(phrase: str, text: str) -> bool:
    """With no spaces to go by, a piece that mostly has the same neighbour is part of a word."""
    if not _RUN.match(phrase):
        return False
    around = text.split(phrase)
    sides = Counter(part[-1:] for part in around[:-1]), Counter(part[:1] for part in around[1:])
    counts = (count for side in sides for mark, count in side.items() if _RUN.match(mark))
    return max(counts, default=0) > max(1, _BOUND * (len(around) - 1))


def _as_spelt(phrase: str, text: str) -> str:
    """Capitals are kept if the phrase always has them, as names and German nouns do."""
    pattern = re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)", re.IGNORECASE)
    spellings = Counter(pattern.findall(text))
    return phrase if phrase in spellings or not spellings else spellings.most_common(1)[0][0]


def distinct(phrases: Sequence[str], n: int) -> list[str]:
    """The first `n` that do not repeat each other's words."""
    chosen: list[str] = []
    seen: set[str] = set()
    for phrase in phrases:
        plain = phrase.lower()
        pairs = {plain[at : at + 2] for at in range(len(plain) - 1)}
        # A word's start stands for it, so that its plural is no new word.
        stems = pairs if _RUN.match(plain) else {w[:5].removesuffix("s") for w in plain.split()}
        if seen.isdisjoint(stems):
            chosen.append(phrase)
            seen |= stems
    return chosen[:n]
