"""Tells a half-labelled sheet's labels and features by what its columns hold."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache, cached_property
from itertools import chain, compress, filterfalse

import numpy as np

from scantly._core.formats import holds_numbers, read_numbers, vector_length
from scantly._support.wording import listing
from scantly._workflow.doubts import placeholders
from scantly.io._cells import ERRORS, as_seen, presence
from scantly.io._columns import Column, ask_which, tags_by_name, usual_tags
from scantly.io._names import ASIDES, ID_ENDING, TAG_NAMES, TEXT_NAMES
from scantly.io._source import Source

# Words of a heading that speak for labels, though less than the usual names do.
_LABEL_WORD = re.compile(
    r"\b([ck]at[eé]g[oó]r\w*|klass\w*|clas(s|se|e|sification)|label\w*|tags?|topics?|th?[eè]m[aeo]s?"
    r"|themen|[eé]ti(qu|ch|k)et\w*|rubri(k|que)|cod(e|es|ed|ing)|decision|included?|verdict"
    r"|relevant"
    r"|sentiment|intent|luokka|категория|класс|метка|тема|الفئة|التصنيف)\b"
    r"|[分类類][类類别別]|[标標][签籤]|カテゴリ|ラベル|분류|카테고리"
)
_BOOKKEEPING = re.compile(
    r"url|link|file ?(name)?|path|timestamp|annotator|labell?er|coder|ip address"
    r"|(created|updated|modified|labell?ed|reviewed) (at|on|by)"
)
_PROGRESS = {"status", "state", "assignee", "resolution"}
_CODE = re.compile(r"(?=.*[\d@/])[!-~]+")
_MARKS = re.compile(r" ?[|;,\n，、]\s*|\s(?=[<#]|__label__)")
# A column with fewer gaps than this may simply have missing values.
_FEW_GAPS = 0.2
_MOST_NUMBERED_CLASSES = 20
_ENOUGH_ROWS = 10


class _Profile:
    """A column, with placeholders as empty cells."""

    def __init__(self, column: Column, unlabeled: Collection[str], listed: Collection[str]) -> None:
        self.column, self.name = column, column.name
        texts = list(map(as_seen, column.cells))
        counts = Counter(texts)
        blanks = {"", *unlabeled, *filter(ERRORS.fullmatch, counts)}
        blanks |= set(placeholders(counts)).difference(listed)
        self.texts = ["" if text in blanks else text for text in texts]
        self.has_empty_cells = "" in counts
        self.counts = Counter(filter(None, self.texts))
        self.filled = np.array(list(map(bool, self.texts)))
        self.is_number = holds_numbers(column.sample)
        self.is_prose = column.stem in TEXT_NAMES | ASIDES
        self.is_flag = all(presence(text) is not None for text in self.counts)

    def is_partly_filled(self) -> bool:
        return 0 < self.counts.total() < len(self.texts)

    @cached_property
    def pieces(self) -> Counter[str]:
        cells = self.counts.elements()
        return Counter(chain.from_iterable({*_MARKS.split(cell.strip("[]"))} for cell in cells))

    def is_short(self) -> bool:
        return all(len(piece.split()) <= 5 and len(piece) <= 50 for piece in self.pieces)

    def repeats(self, least: float = 0.25) -> bool:
        """Whether the values recur, whole or in pieces. Of short words, a share of `least` must."""
        if self.column.is_date() or self.column.is_other_date() or vector_length(self.column.cells):
            return False
        counts = self.counts if self.is_number else self.pieces
        share = least if self.is_short() and not self.is_number else 0.5
        return sum(count for count in counts.values() if count > 1) >= share * counts.total()

    def might_repeat(self) -> bool:
        """A few labels of many kinds have had little chance to."""
        if self.counts.total() >= _ENOUGH_ROWS or self.column.has_fractions():
            return self.repeats(0.05)
        return self.repeats(0) or (self.is_number and not self.column.is_date())

    @cached_property
    def naming(self) -> int:
        """How much the heading speaks for labels. Keywords mostly come with a record."""
        name = self.column.unnumbered
        if any(name in group for group in TAG_NAMES):
            return 1 if name.startswith("keyword") or name == "subject" else 3
        return 2 if _LABEL_WORD.search(name) and not re.search(ID_ENDING, self.name) else 0

    def is_plausible(self) -> bool:
        """Whether the gaps alone make it a label column, whatever it is called."""
        is_measure = self.is_number and len(self.counts) > _MOST_NUMBERED_CLASSES
        n_remarks = sum(count == 1 and piece.count(" ") > 4 for piece, count in self.pieces.items())
        is_free = self.is_prose or 10 * n_remarks > self.counts.total()
        is_free |= self.column.stem in _PROGRESS
        return len(self.counts) > 1 and not (self.has_few_gaps() or is_measure or is_free)

    def has_few_gaps(self) -> bool:
        return bool(self.filled.mean() >= 1 - _FEW_GAPS)

    def is_id(self) -> bool:
        if self.column.is_counter or re.search(ID_ENDING, self.name):
            return len(self.counts) > 0.9 * self.counts.total()
        if not _ENOUGH_ROWS <= len(self.counts) == self.counts.total() or self.column.is_date():
            return False
        if not self.is_number:
            return all(map(_CODE.fullmatch, self.counts))
        if not all(map(str.isdecimal, self.counts)):
            return False
        is_run = np.ptp(read_numbers(self.counts)) < 1.2 * len(self.counts)
        return bool(is_run) or (min(map(len, self.counts)) == max(map(len, self.counts)) > 5)

    def leaks(self, labelled: np.ndarray) -> bool:
        """Whether it was filled in with the labels, so that other rows lack it or all agree."""
        others = Counter(compress(self.texts, ~labelled))
        if not others:
            return False
        [(default, count)] = others.most_common(1)
        if count >= max(_ENOUGH_ROWS, 0.95 * others.total()) and default:
            return [*compress(self.texts, labelled)].count(default) < 0.05 * labelled.sum()
        here, there = self.filled[labelled], self.filled[~labelled]
        # A shop leaves the description off the rows of a product's sizes and colours.
        if self.column.stem in TEXT_NAMES and there.any() and here.all():
            return False
        return bool(5 * there.mean() < here.mean() and there.sum() < here.sum())


class Contents:
    """Chooses among one table's columns. `unlabeled` counts as empty; `listed` are labels."""

    def __init__(self, unlabeled: Collection[str], listed: Collection[str]) -> None:
        self._listed = set(listed)
        self._profile = cache(lambda column: _Profile(column, unlabeled, listed))

    def label_columns(self, source: Source, columns: list[Column]) -> list[Column]:
        profiles = list(map(self._profile, columns))
        if len(columns) < 2 and not source.options.names_features():
            return tags_by_name(source, columns)
        partly = [each for each in profiles if each.is_partly_filled()]
        known = [each for each in partly if not self._listed.isdisjoint(each.pieces)]
        wholes = [each for each in partly if not _is_half(each, partly)]
        if self._listed:
            # No column has a listed label, so only its name can speak for one.
            is_waiting = any(each.naming > 1 and not each.counts for each in profiles)
            wholes = [p for p in wholes if p.naming > 2 or not (is_waiting or p.has_few_gaps())]
        found = [each for each in wholes if each.naming > 2 or each.repeats()]
        found += [p for p in wholes if p.naming == 2 and p not in found and p.might_repeat()]
        has_ticks = sum(each.is_flag for each in found) > 1
        likely = [p for p in found if p.naming > 1 or p.is_plausible() or (p.is_flag and has_ticks)]
        if known or likely:
            return _best(source, known or likely, profiles)
        # Any gaps may be no more than missing values.
        others = [each for each in wholes if not each.is_prose and each.might_repeat()]
        gappy = [each for each in others if not each.has_few_gaps() and len(each.counts) > 1]
        return (
            _by_name(source, profiles)
            or _best(source, gappy or others, profiles)
            or _best(source, [p for p in profiles if p.naming == 1 and p.repeats()], profiles)
            or usual_tags(source, [each.column for each in profiles if each.naming != 1])
        )

    def features(self, source: Source, rest: list[Column], labels: list[Column]) -> list[list[str]]:
        """The names of the columns of text, and of those of numbers or dates."""
        profiles = list(map(self._profile, rest))
        labelled = np.any([self._profile(column).filled for column in labels], axis=0)
        has_words = any(each.counts and not each.is_number for each in profiles)
        reasons = {each: _reason_to_skip(each, labelled, has_words) for each in profiles}
        kept = [each for each in profiles if not reasons[each]]
        # Something must be left to learn from.
        kept = kept or sorted(profiles, key=lambda each: each.column.wordiness())[-1:]
        skipped = defaultdict(list)
        for each in filterfalse(set(kept).__contains__, profiles):
            skipped[reasons[each]].append(each.name)
        for reason, names in skipped.items():
            source.note(f"Left out, {reason}: {listing(names)}.")
        numbers = [each.name for each in kept if each.is_number or each.column.is_date()]
        return [[each.name for each in kept if each.name not in numbers], numbers]


def _by_name(source: Source, profiles: list[_Profile]) -> list[Column]:
    """The usual names decide, but not for free text. A column that is still empty is waiting."""
    named = [p for p in profiles if p.naming > 2 or (p.naming > 1 and p.repeats())]
    if empty := [each for each in named if not each.counts]:
        return _best(source, empty, profiles)
    others = [each.column for each in profiles if each.naming != 1]
    return tags_by_name(source, others) or _best(source, named, profiles)


def _is_half(profile: _Profile, partly: list[_Profile]) -> bool:
    """Debit and Credit are the halves of one column of amounts."""
    others = (each.filled for each in partly if each.is_number and not each.is_flag)
    return profile.is_number and any(np.mean(other ^ profile.filled) > 0.95 for other in others)


def _best(source: Source, found: list[_Profile], profiles: list[_Profile]) -> list[Column]:
    """The usual names break a tie. Several columns may hold the labels together."""
    most = max((each.naming for each in found), default=0)
    best = [each for each in found if each.naming == most]
    if len(best) > 1 and all(each.is_flag and each.counts for each in best):
        are_ticks = all(all(map(presence, each.counts)) for each in best)
        if are_ticks or np.any([each.filled for each in best], axis=0).mean() < 1 - _FEW_GAPS:
            return [each.column for each in best]
    if most > 2:
        # `label` outranks `topic`, unless it is on fewer rows.
        first = next(g for g in TAG_NAMES if any(each.column.unnumbered in g for each in best))
        leading = [each for each in best if each.column.unnumbered in first]
        fullest = max(best, key=lambda each: (each.counts.total(), each in leading))
        best = leading if fullest in leading else best
    if not most:
        # A handful of remarks is no rival, and nor is a full column in which some say "To do".
        best = [each for each in best if each.has_empty_cells] or best
        best = [each for each in best if each.counts.total() >= _ENOUGH_ROWS] or best
    stems = {each.column.unnumbered if most else each.name for each in best}
    if len(stems) > 1:
        raise ask_which(source, [each.column for each in best])
    return [p.column for p in profiles if p in best or (most and p.column.unnumbered in stems)]


def _reason_to_skip(profile: _Profile, labelled: np.ndarray, has_words: bool) -> str | None:
    column = profile.column
    if not profile.counts or column.is_formulas():
        return "as empty"
    if labelled.any() and profile.leaks(labelled):
        return "as filled in almost only on labelled rows"
    if len(set(profile.texts)) == 1 < len(profile.texts) and has_words:
        return "as the same in every row"
    if column.is_other_date():
        return "as dates that are not written as 2024-12-31"
    if column.stem not in TEXT_NAMES and (profile.is_id() or _BOOKKEEPING.fullmatch(column.stem)):
        return "as ids or bookkeeping"
    return None
