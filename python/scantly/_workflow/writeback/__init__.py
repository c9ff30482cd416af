"""Writes a copy of the user's file with new columns at the right, and all else as it was.

No format is read into a library's objects and saved again: the new cells are put between the
file's own bytes, so that whatever we do not understand survives.
"""

from scantly._workflow.writeback.original import Original

__all__ = ["Original"]
