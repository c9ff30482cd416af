"""Records, and their values as text. Users' text never becomes a formula or a terminal command."""

import json
import re
from typing import Any

from scantly._core import formats

Record = dict[str, Any]
"""Values are text, numbers or lists of either."""


def visible(text: object) -> str:
    """Text with its control characters spelt out."""
    return formats.visible(str(text))


def as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=lambda array: array.tolist())
    return formats.harmless_json(text)


def as_spreadsheet_text(value: Any) -> Any:
    """A cell that a spreadsheet will not run as a formula, nor a terminal as a command."""
    if isinstance(value, list):
        items = list(map(str, value))
        value = as_json(value) if any("|" in item for item in items) else "|".join(items)
    return formats.harmless_cell(value) if isinstance(value, str) else value


def brief(tag: str) -> str:
    """A tag for a narrow column. Of a web address, the end says the most."""
    return re.sub(r"^https?://.+(?=[/#][^/#]+$)", "…", tag)


def preview(text: str, length: int = 160) -> str:
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1] + "…"
