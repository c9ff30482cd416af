"""One cell as text, or as a yes or a no."""

import datetime
import html
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from scantly._core import formats

# What a spreadsheet shows where a formula failed, in a few languages.
ERRORS = re.compile(
    r"#(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|ERROR|BEZUG|WERT|ZAHL|VALEUR|¡REF|¡VALOR)!"
    r"|#(NAME|NOM|¿NOMBRE)\?|#N/[AD]|#NV|Err:5\d\d"
)
ELIDED = (
    "cut short at '...', as NumPy and pandas print a long array. Save the file again with "
    "`.tolist()` of each array, or as Parquet"
)


class Shown(float):
    """A workbook's number, with the text that its format shows."""

    text: str


def as_text(cell: Any) -> str:
    """A cell as the text that its author saw."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, Shown):
        return cell.text
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="replace").strip()
    if isinstance(cell, list | tuple):
        return "\n".join(filter(None, map(as_text, cell)))
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell)


def as_seen(cell: Any) -> str:
    """A cell's text without the differences that cannot be seen."""
    text = as_text(cell)
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\u200b ")


def without_html(text: str) -> str:
    bare = formats.without_tags(text)
    return text if bare is None else " ".join(html.unescape(bare).split())


def tidy(tags: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(as_seen, tags))))


def presence(cell: Any) -> bool | None:
    """What a cell of a 0/1 column says, or None if it is not such a cell."""
    return formats.read_flag(as_text(cell))
