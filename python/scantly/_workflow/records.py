"""Records, and their values as text. Users' text never becomes a formula or a terminal command."""

import json
import re
from collections.abc import Callable
from typing import Any

Record = dict[str, Any]
"""Values are text, numbers or lists of either."""

# Control characters, and the marks that reverse the direction of what follows.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_SIGNS = re.compile(r"[+\-/|]+")
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)?%?", re.ASCII)


def visible(text: object) -> str:
    """Text with its control characters spelt out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=lambda array: array.tolist())
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def in_a_cell(text: str) -> str:
    """As `visible`, but a cell may have several lines."""
    return "\n".join(map(visible, text.split("\n")))


def as_spreadsheet_text(value: Any, shown: Callable[[str], str] = visible) -> Any:
    """A cell that a spreadsheet will not run as a formula, nor a terminal as a command."""
    if isinstance(value, list):
        items = list(map(str, value))
        value = as_json(value) if any("|" in item for item in items) else "|".join(items)
    if not isinstance(value, str):
        return value
    is_harmless = _SIGNS.fullmatch(value) or all(map(_NUMBER.fullmatch, value.split("|")))
    return f"'{shown(value)}" if _FORMULA.match(value) and not is_harmless else shown(value)


def brief(tag: str) -> str:
    """A tag for a narrow column. Of a web address, the end says the most."""
    return re.sub(r"^https?://.+(?=[/#][^/#]+$)", "…", tag)


def preview(text: str, length: int = 160) -> str:
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1] + "…"
