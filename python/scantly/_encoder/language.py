"""Whether a sheet is in English, in another language, or mixed."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from scantly._core import encoder
from scantly._support.runtime import Job, thread_count

_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 400, 300
# Of the English sheets' rows, up to one in twenty seems foreign: the names of products.
_LEAST_FOREIGN_ROWS = 0.1
# A few words say little, so rows are also judged ten at a time. Then up to one in six of the
# merchants' names seems foreign, and nearly all of any foreign text.
_ROWS_A_GROUP, _LEAST_FOREIGN_GROUPS = 10, 0.6
_MOSTLY = 0.75


class Language(NamedTuple):
    name: str
    """That of a language, or "mixed" for several."""
    mostly_english: bool


def language_of(texts: Sequence[str], n_jobs: int | None = None) -> Language:
    """From a sample of `texts`, which must be distinct. Names and codes count as English."""
    step = max(1, len(texts) / _SAMPLE_TEXTS)
    places = (int(at * step) for at in range(min(len(texts), _SAMPLE_TEXTS)))
    sample = [texts[at][:_SAMPLE_CHARACTERS] for at in places]
    starts = range(0, len(sample), _ROWS_A_GROUP)
    job = Job(thread_count(n_jobs))
    rows = _foreign_shares(sample, job)
    groups = _foreign_shares([" ".join(sample[at : at + _ROWS_A_GROUP]) for at in starts], job)
    pervasive = sum(groups.values()) >= _LEAST_FOREIGN_GROUPS
    if not pervasive and sum(rows.values()) < _LEAST_FOREIGN_ROWS:
        return Language("English", True)
    commonest = max(groups, key=groups.__getitem__, default="mixed")
    return Language(commonest if groups.get(commonest, 0) >= _MOSTLY else "mixed", not pervasive)


def _foreign_shares(texts: list[str], job: Job) -> dict[str, float]:
    counts = Counter(encoder.foreign_languages(texts, job))
    return {name: count / len(texts) for name, count in counts.items() if name}
