"""The constants of rules and hints.

Most are judgements. They were checked with generated keyword rules on news, product-reviews,
financial-news and counterfactuals, and with other draws of guesses than those of the benchmarks.
docs/data.md describes those sheets.
"""

STYLES = (-0.8, -0.4, 0.0, 0.3, 0.5, 0.7, 0.85, 0.97)
"""The typical skills that a source's voters may have."""
STYLE_WIDTH = 0.1
STRAYS = 0.08
"""The share of a source's voters whose skill has nothing to do with the others'."""
STYLES_OF_RULES = (0.03, 0.02, 0.03, 0.02, 0.05, 0.1, 0.25, 0.5)
STYLES_OF_HINTS = (0.01, 0.01, 0.06, 0.04, 0.1, 0.28, 0.3, 0.2)
"""How likely each style is before any label is seen."""
LEAST_SKILL = 0.15
"""A voter that probably has less is ignored."""
EVEN_ROWS = 10
"""A label's frequency is steadied by so many rows in which all labels are equally common."""

SCALE_OF_RULES, SCALE_OF_HINTS, SCALE_SPREAD = 0.7, 1.0, 0.3
"""The prior of the share of a vote that is news to the model. A rule reads the same text."""
UNSEEN_LIFT = 1.5
"""What a vote adds besides, if no labelled row has its class."""
DECIDED = 0.65
"""The least chance of a label that a rule decides."""
LEAST_TO_DECIDE = 0.7
"""The reliability that a rule needs for that."""
MOST_CONTESTED, ENOUGH_CHECKED = 0.15, 3
"""A rule that others contradict on more of its rows decides only if so many labels back it."""
