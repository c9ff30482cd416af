"""Names and counts as messages show them."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("s") else "s")


def listing(names: Sequence[str], most: int = 8) -> str:
    """Names for a message, quoted and cut short."""
    shown = ", ".join(excerpt(name) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def excerpt(value: object) -> str:
    text = str(value)
    return repr(text) if len(text) <= 50 else repr(text[:50]) + "..."
