"""Model files: their bytes, the declarations of what they hold, and older formats."""
