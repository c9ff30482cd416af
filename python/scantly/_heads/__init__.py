"""Heads, which score rows against tags, and the small model that combines them."""
