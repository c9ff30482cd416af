"""How far the rows that a model fills can be trusted, however its labels were chosen."""
