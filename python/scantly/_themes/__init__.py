"""Groups texts that have no labels, and names each group."""

from scantly._themes.finding import Theme, find_themes, short_names, themes
from scantly._themes.meaning import Meaning

__all__ = ["Meaning", "Theme", "find_themes", "short_names", "themes"]
