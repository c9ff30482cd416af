"""Python twins of the kernels that judge the cells of a label column."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import chain

from scantly.io._tags import SEPARATORS, cutter

_MOST_DOUBTS, _ENOUGH_CELLS = 0.2, 15
_FRACTION = re.compile(r"-?\d+(?:,(\d+))?")
# Without accents, case or spacing.
_PLACEHOLDER = re.compile(
    r"[-–—]+|\?+|unsure|notsure|tbd|todo"
    r"|(un|not|notyet|tobe)(labell?ed|categori[sz]ed|classified|assigned|tagged|coded|sorted)"
    r"|no(category|label)|(un|nicht)(kategorisiert|zugeordnet|klassifiziert)|(ohne|keine)kategorie"
    r"|(non|nao|no)(categori[sz]+(e|ee|ato|ado)|classee?|class?ifi(e|cato|cado))"
    r"|a(categoriser|classer)|(sans|sin|sem|senza|geen|zonder|bez|brak|utan|uden|uten)[ck]ategor\w+"
    r"|sin(clasificar|etiqueta|asignar)|(on|niet)gecategoriseerd|[ou]kategoriser[ae][dt]"
    r"|luokittelematon|kategorisiz|без(категории|рубрики)|未分[类類]|미분류|غيرمصنف"
)
_GAPS = re.compile(r"(?<=[^\W\d])[\s_-]+(?=\w)")


def is_placeholder(name):
    bare = re.sub(r"[\u0300-\u036f\s_()\[\]<>.]", "", unicodedata.normalize("NFKD", name))
    letters = unicodedata.normalize("NFC", _GAPS.sub("", bare)).casefold()
    return len(name) < 30 and bool(_PLACEHOLDER.fullmatch(letters))


def tag_separator(cells, *, listed, exclusive, is_plural, has_decimal_commas):
    known = [cell for cell in cells if cell in listed]
    cells = Counter({cell: n for cell, n in cells.items() if cell and cell not in listed})
    whole = "" if any("|" in cell for cell in chain(cells, listed)) else "|"
    promised = exclusive is False or is_plural
    marks = "|" if exclusive else SEPARATORS.replace("#", "")
    present = [mark for mark in marks if any(mark in cell for cell in cells)]
    is_vouched = not present and any(mark in name for name in known for mark in marks + " ")
    are_grades = _are_fractions(cells, has_decimal_commas)
    if is_vouched or (are_grades and exclusive is not False):
        return whole
    cells.update(list(listed))
    listing = [mark for mark in present if _are_lists(cells, mark, promised)]
    if not listing:
        is_spaced = not present and not exclusive and (promised or _are_words(cells))
        return None if is_spaced or (exclusive is False and present != ["|"]) else whole
    # In "Food|Cafe; Travel|Rail", the bars are within the tags.
    best = min(listing, key=lambda mark: len(_pieces(cells, mark)))
    is_outer = best != present[0] and not _are_lists(_pieces(cells, best), present[0], False)
    return best if is_outer or exclusive else None


def _split(cells: Iterable[str], mark: str) -> dict[str, tuple[str, ...]]:
    split = cutter({"tag_separators": [mark]}).split
    return {cell: tuple(filter(None, map(str.strip, split(cell)))) for cell in cells}


def _pieces(cells: Counter[str], mark: str) -> Counter[str]:
    rows = _split(cells, mark)
    return Counter(chain.from_iterable(set(rows[cell]) for cell in cells.elements()))


def _are_lists(cells: Counter[str], mark: str, promised: bool) -> bool:
    """Tags change places or stand alone. The pieces of a name or of a path keep their places."""
    rows = _split(cells, mark)
    lists = {cell: row for cell, row in rows.items() if len(row) > 1}
    alone = {row[0] for row in rows.values() if len(row) == 1}
    before, uses = defaultdict(set), _pieces(cells, mark)
    for row in rows.values():
        # A name may recur along its own path, as in "Clothing|Clothing|Tops".
        for piece, place in {row[at]: at for at in reversed(range(len(row)))}.items():
            before[piece].add((place, row[place - 1] if place else None))
    moving = {piece for piece, seen in before.items() if len(dict(seen)) > 1}

    def is_loose(cell: str) -> bool:
        row = lists[cell]
        # The start of a path may stand alone too, but then its end has only one start.
        may_be_path = mark == "|" and len(before[row[-1]]) == 1 and (cells[cell] > 1 or is_usual)
        return not moving.isdisjoint(row) or not (may_be_path or alone.isdisjoint(row))

    is_usual = sum(map(cells.__getitem__, lists)) > _MOST_DOUBTS * cells.total()
    if not lists or 2 * sum(map(is_loose, lists)) >= len(lists):
        return bool(lists)
    if mark != "|" and _are_single(cells, lists) and len(set(map(len, lists.values()))) > 1:
        return True
    n_held = sum(any(uses[piece] > 1 for piece in row) for row in lists.values())
    is_even = is_usual and len(set(map(len, rows.values()))) == 1
    is_name = mark in ",，、 " or (mark == "|" and is_even)
    return 2 * n_held < len(lists) and (promised or not is_name)


def _are_single(cells: Counter[str], some: Collection[str]) -> bool:
    """Whether hardly any of `some` cells recurs, as a class would."""
    n_single = sum(cells[cell] == 1 for cell in some)
    return n_single >= max(_ENOUGH_CELLS, 0.8 * sum(cells[cell] for cell in some))


def _are_words(cells: Counter[str]) -> bool:
    """Names have spaces too, so it takes more to suspect that they part tags."""
    phrases = [cell for cell in cells if " " in cell]
    n_made = sum(cells.keys() >= set(cell.split()) for cell in phrases)
    are_mixed = len(_pieces(cells, " ")) < len(cells) and _are_lists(cells, " ", False)
    return 2 * n_made > len(phrases) or are_mixed or _are_single(cells, phrases)


def _are_fractions(cells: Iterable[str], has_decimal_commas: bool) -> bool:
    """Grades such as 1,5 have a decimal comma, and are no lists of numbered tags."""
    found = list(map(_FRACTION.fullmatch, cells))
    endings = {each[1] for each in found if each} - {None}
    return (
        all(found) and bool(endings) and (has_decimal_commas or endings <= {"0", "5", "25", "75"})
    )
