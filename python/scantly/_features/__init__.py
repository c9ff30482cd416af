"""Every form of row, turned into matrices by blocks."""
