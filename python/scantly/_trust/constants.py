"""Chosen on seeds 10 and up of `benches/labellers.py`, whose reported seeds are lower."""

MOST_LABELLED, MOST_WAITING = 400, 600
"""The rows that the tests compare."""
FEWEST_TESTED = 10
"""With fewer labelled rows there is no figure, and with fewer others nothing to compare."""
MARGIN_RIDGE, SEPARATING_RIDGE = 0.3, 1.0
MEANING_SHARE = 0.6
EASIER, HARDER, APART = 0.05, 0.003, 0.02
"""The level of each test. Together they withhold about one figure in twelve from random labels."""
SPREAD, SPREAD_OF_REPEATS = 1.07, 0.35
"""Held-out scores share their training rows, the more so where those repeat, so under random
labels the tests' scores spread this much wider than independent rows' would."""
PLAIN = 0.001
"""Below this level, the bias is too plain for any confidence."""
COVERED = 0.1
"""A row is covered if it looks more like a labelled row than this share of them do."""

HELD_OUT_WORTH = 0.8
"""Held-out rows share their training rows, so each counts as less than an independent one."""
TAGGED_WORTH = 0.6
"""The same rows also chose the threshold for tags, so there they count for less again."""
SLOPE, SLOPE_SPREAD = 0.9, 0.15
"""What the log-odds are multiplied by, before any evidence."""
OWN_ROWS = {"held-out labels": 40, "spot check": 3}
"""By the basis of the figure, how many of its rows the model's own confidence counts as."""
MOST_SHIFT = {"held-out labels": 0.2, "spot check": 1.5}
"""A run of right rows says little about the odd ones, so it raises the log-odds only so far."""
SHIFT_AN_ERROR = 0.008
"""Each error shows more of where the model fails, and lets it go this much further."""
UNSEEN_AMONG_SURE = 0.25
"""Rows of classes that have no label are this much rarer among the surest rows."""
DOUBTED_SLOPE, DOUBTED_SHIFT = 0.7, -0.3
"""For labels that may not stand for the other rows."""

FAMILIAR_SHARE = 0.05
"""So many rows pass the threshold of novelty when nothing is new."""
STRANGE = 3.5
"""In standard deviations, a novelty that needs no other sign."""
BEYOND_DOUBT = 0.9
"""A row with this confidence has a class, however unusual its words."""
