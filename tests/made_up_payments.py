"""Made-up payments, whose kinds show in their words, for tests of rules, hints and trees."""

import numpy as np

WORDS = {
    "transport": ["uber", "taxi", "fare", "ride", "train", "ticket", "metro", "airport"],
    "food": ["bakery", "bread", "lunch", "pizza", "cafe", "dinner", "sushi", "grocer"],
    "home": ["rent", "power", "water", "plumber", "paint", "sofa", "garden", "lamp"],
}
FILLER = ["card", "payment", "online", "london", "ref", "monthly", "store", "ltd"]
PATHS = {"transport": "Away > Transport", "food": "Daily > Food", "home": "Daily > Home"}
RULES = [
    {"label": "transport", "contains": "UBER"},
    {"label": "food", "pattern": r"\bbak(ery|er)\b"},
    {"label": "home", "contains": "rent"},
]


def payments(n_rows=300, seed=0, clarity=1.0):
    """Texts and their kinds. Each of three words is the kind's own with the chance `clarity`."""
    random = np.random.default_rng(seed)
    kinds = random.choice(list(WORDS), n_rows)
    texts = []
    for row, kind in enumerate(kinds):
        sources = [kind if random.random() < clarity else random.choice(list(WORDS)) for _ in "abc"]
        words = [random.choice(WORDS[source]) for source in sources]
        texts.append(" ".join([*words, *random.choice(FILLER, 2), f"n{row}"]))
    return texts, kinds


def first_labels(kinds, n_shown):
    return kinds[:n_shown].tolist() + [None] * (len(kinds) - n_shown)


def guesses(kinds, right, seed=1):
    random = np.random.default_rng(seed)
    return np.where(random.random(len(kinds)) < right, kinds, random.permutation(kinds)).tolist()
