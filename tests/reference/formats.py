"""The Rust parsers of text and cells once more, in plain Python and regular expressions."""

import csv
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext
from xml.parsers import expat

import numpy as np


def clean_text(text):
    """A whole file with line feeds alone, or None if a NUL shows that it is damaged."""
    text = text.rstrip("\r").replace("\r\r\n", "\n").replace("\r\n", "\n")
    text = text.replace("\r", "\n" if text.count("\r") >= text.count("\n") else " ")
    text = re.sub(r'(?<=[^\0\n])\0{1,255}(?=["\t\n,;|])', "", text)
    if "\0" in text:
        return None
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    text += "\n" if text and not text.endswith("\n") else ""
    if fence := re.match(r"```\w*(?=\n)", text):
        return re.sub(r"(?m)^```\s*\Z", "", text[fence.end() :])
    return text


def rows(lines, dialect):
    """Each row's first line and cells. One that the csv module refuses is a line by itself."""
    mark, at = re.escape(dialect["delimiter"]), 0
    loose = rf'(?:"(.*?)" *(?={mark}(?! )|{mark} *"|$)|(.*?))(?:{mark} *|$)'
    while at < len(lines):
        reader = csv.reader(lines[at:], strict=True, **dialect)
        try:
            yield at + 1, next(reader)
            at += reader.line_num
        except csv.Error:
            cells = re.findall(loose, lines[at][:-1] + dialect["delimiter"])
            yield at + 1, [quoted or bare for quoted, bare in cells[:-1]]
            at += 1


def fasttext_row(line):
    """The text and the tags, or None if a prefix has no tag."""
    pieces = re.split(r"(?i)(?<!\w)(__label__\S*)", line)
    if any(word.lower().rstrip(",;").endswith("__label__") for word in pieces[1::2]):
        return None
    tags = re.split(r"(?i)[,;]?(?:__label__|$)", "".join(pieces[1::2]))
    return " ".join(" ".join(pieces[::2]).split()), list(filter(None, tags))


def marked_tags(text):
    """Tags that each bear a mark, or None."""
    if re.fullmatch(r"(?:<[^<>]+>[\s,;|]*)+", text) and text != "<NA>":
        return re.findall(r"<([^<>]+)>", text)
    if text.startswith("__label__"):
        return [tag.strip(" ,;|") for tag in text.split("__label__")]
    if re.fullmatch(r"#[^\s,;|]+(?:\s+#[^\s,;|]+)+", text):
        return text.split()
    pieces = re.split(r"[\s,;|]++(?=<?\w+://)", text)
    uris = [re.fullmatch(r"<?(\w+://[^\s;|<>]+?)>?[,;|]?", piece) for piece in pieces]
    return [uri[1] for uri in uris] if all(uris) else None


def shown_number(value, pattern):
    literal = r'((?:"[^"]*"|\\.|[-$€£¥%() ])*)'
    parts = rf'{literal}((?:[#0,]|\\?[- /](?=0)|\\\.|"\.")+)(\.[0#]*)?{literal}'
    found = re.fullmatch(parts, re.sub(r"\[[^]]*\]|[_*].", "", pattern).partition(";")[0])
    if not found or not abs(value) < 2**53:
        return None
    before, whole, fraction, after = (re.sub(r'["\\]', "", part) for part in found.groups(""))
    size = Decimal(repr(abs(value))) * (100 if "%" in after else 1)
    with localcontext(rounding=ROUND_HALF_UP):
        digits, _, decimals = f"{size:.{len(fraction[1:])}f}".partition(".")
    digits = digits.zfill(whole.count("0"))
    if "," in whole:
        digits = f"{int(digits):,}"
    elif "#" not in whole:
        spare = len(digits) - whole.count("0")
        digits = digits[:spare] + whole.replace("0", "{}").format(*digits[spare:])
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    sign, point = "-" if value < 0 else "", "." if decimals else ""
    return f"{sign}{before}{digits}{point}{decimals}{after}".strip()


def xml_elements(xml):
    """The name, the attributes and the first byte of each element, in the document's order."""
    parser, found = expat.ParserCreate("utf-8"), []
    parser.StartElementHandler = lambda *tag: found.append((*tag, parser.CurrentByteIndex))
    parser.Parse(xml, True)
    return found


def visible(text):
    controls = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
    return re.sub(controls, lambda found: ascii(found[0])[1:-1], text)


def harmless_cell(text):
    number = re.compile(r"[+-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?%?", re.ASCII)
    is_harmless = re.fullmatch(r"[+\-/|]+", text) or all(map(number.fullmatch, text.split("|")))
    is_formula = re.match(r"\s*[=+\-@＝＋－＠]", text) and not is_harmless
    return f"'{visible(text)}" if is_formula else visible(text)


def stored_text(text):
    shown = "\n".join(map(visible, text.split("\n")))
    shown = re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", shown)
    return re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", shown)


def mostly_numbers(with_point, with_comma):
    """Of cells as each decimal mark reads them. NaN is missing, and infinity is not a number."""
    return 2 * np.sum(np.isinf(with_point) & np.isinf(with_comma)) < np.sum(~np.isnan(with_point))


def decimal_mark(cells, with_point, with_comma):
    for place in np.flatnonzero(np.isinf(with_point) != np.isinf(with_comma)):
        return "," if np.isinf(with_point[place]) else ".", None
    apart = np.flatnonzero(np.isfinite(with_point) & (with_point != with_comma))
    return None, max((cells[place] for place in apart), key=lambda cell: "," in cell, default=None)


_TOTAL = r"(?i)(grand |sub)?totals?:?|sum(me)?:?|\(?\d+ (rows?|records?)( affected)?\)?"
_SOURCE = r"(?i)((data )?sources?|quellen?|fuente) ?:"
_NOTE = (
    r"(?i)(exported|generated|printed|(last )?updated|retrieved)( by| on| at| from|:)"
    r"|©|copyright \d|((foot)?notes?|n\.?b\.?|hinweis|nota)( \d)? ?:"
)
_REMARK = (
    r"(?i)[*†‡]+ ?\w|# |\(c\) |(sources?|notes?|legend|key|remarks?|disclaimer)( ?:| [-–]|$)"
    r"|(prepared|compiled|created|downloaded|data) (by|on|from|as of) |page \d+ of|total \w+:"
)


def _filled(cells):
    return [text for cell in cells if cell is not None and (text := str(cell).strip())]


def _are_numbers(texts):
    return 2 * sum(bool(re.fullmatch(r"\d+([.,]\d+)?", text)) for text in texts) > len(texts)


def _is_footer(above, cells, width, gap, apart):
    first = "".join(_filled(cells)[:1])
    rest = [text for text in _filled(cells) if text != first]
    if re.match(_SOURCE, first) and (width > 1 or gap):
        return True
    if re.fullmatch(_TOTAL, first):
        figures = [text for text in rest if text[0] != "="]
        return (width > 1 or gap) and (not figures or _are_numbers(figures))
    is_alone = width > 1 and not rest
    if re.match(_NOTE, first):
        return apart or gap or is_alone
    if re.match(_REMARK, first):
        return apart or gap
    is_misplaced = " " in first and _filled(cells[:1]) and _are_numbers(_filled(above[:1]))
    lacks_separators = isinstance(cells[0], str) and len(cells) == 1 < len(above)
    return is_alone and (apart or (gap and (is_misplaced or lacks_separators)))


def body(rows, width, banner):
    """The rows of data, and the first text of each row of a footer of at most twenty."""
    kept, n_data, last_start, apart = [], 0, "", False
    for line, cells in rows:
        texts = _filled(cells)
        is_rule = all(re.fullmatch(r":?[-=]{3,}[-=+:]*", text) for text in texts)
        if cells != ("",) and (not texts or (is_rule and (cells[1:] or "-+-" in texts[0]))):
            continue
        start = "".join(texts[:1])[:5]
        before, above = kept[-1] if kept else (line, None)
        gap = line > before + 1 + "".join(map(str, above or ())).count("\n")
        kept.append((line, cells))
        may_end = above and start != last_start
        if may_end and (isinstance(cells, banner) or _is_footer(above, cells, width, gap, apart)):
            apart = apart or gap
        else:
            n_data, last_start, apart = len(kept), start, False
    return kept[:n_data], ["".join(_filled(cells)[:1]) for _, cells in kept[n_data:]]
