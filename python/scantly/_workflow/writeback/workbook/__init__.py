"""Excel workbooks: one sheet gets new cells, and all that we do not touch is copied as it is.

So charts, pictures, macros and the stored results of formulas all survive.
"""

from scantly._workflow.writeback.workbook.book import Workbook

__all__ = ["Workbook"]
