"""Hide some tags, train on the rest, and find the hidden ones again."""

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text
from sklearn.model_selection import train_test_split

from scantly import metrics
from scantly._tagger import Tagger
from scantly.datasets import function_summaries

_HIDDEN_SHARE = 0.3
_SUGGESTIONS = 100
_NEW_SENTENCES = [
    "Design a low-pass filter to remove hum from a recording.",
    "Find the eigenvalues of a large sparse matrix.",
    "Test whether two samples come from the same distribution.",
    "Score a classifier by its precision and recall.",
]


def run(console: Console) -> None:
    texts, new_texts, tags, new_tags = train_test_split(*function_summaries(), random_state=0)
    random = np.random.default_rng(0)
    given = [[tag for tag in row if random.random() >= _HIDDEN_SHARE] for row in tags]
    console.print("[bold]Incomplete tags: function summaries[/bold]")
    console.print(
        f"{len(texts) + len(new_texts):,} summaries of NumPy, SciPy and scikit-learn functions, "
        f"tagged with the packages that export them. Training on {len(texts):,}, with "
        f"{_HIDDEN_SHARE:.0%} of their tags hidden."
    )
    model = Tagger().fit(texts, given)

    ranking = model.predict_top_k(new_texts)
    console.print(
        f"\nOn {len(new_texts):,} held-out summaries: "
        f"nDCG@5 {metrics.ndcg_at_k(new_tags, ranking):.1%}, "
        f"P@1 {metrics.precision_at_k(new_tags, ranking, 1):.1%}."
    )
    found = model.missing_tags(texts, given, limit=_SUGGESTIONS)
    right = sum(tag in tags[row] for row, tag, _ in found)
    console.print(f"Of its {len(found)} likeliest missing tags, {right} are ones that were hidden.")

    table = Table("New sentence", "Tags", "Words behind the first")
    best = model.predict_top_k(_NEW_SENTENCES, 3)
    for sentence, names, chances in zip(_NEW_SENTENCES, *best, strict=True):
        shown = ", ".join(map("{} {:.0%}".format, names, chances))
        words = ", ".join(word for word, _ in model.explain(sentence, names[0], 3).raised)
        table.add_row(Text(sentence), Text(shown), Text(words))
    console.print(table)
