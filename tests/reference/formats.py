"""The Rust parsers of text and cells once more, in plain Python and regular expressions."""

import csv
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext
from xml.parsers import expat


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
