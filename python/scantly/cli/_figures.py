"""Quality figures with their meanings, for readers who have not met them."""

from collections.abc import Mapping
from typing import Any

from scantly.cli._terminal import print_table

_MEANINGS = {
    "accuracy": ("Accuracy", "how often the predicted class is right, or is a candidate"),
    "precision_at_1": ("Precision@1", "how often a row's best tag is one of its tags"),
    "precision_at_3": ("Precision@3", "the share of a row's best 3 that are its tags"),
    "precision_at_5": ("Precision@5", "the share of a row's best 5 that are its tags"),
    "recall_at_5": ("Recall@5", "the share of a row's tags that are among its best 5"),
    "ndcg_at_5": ("nDCG@5", "100% if each row's own tags come first"),
    "psp_at_5": ("PSP@5", "like precision, but rare tags count for more"),
    "micro_f1": ("Micro-F1", "precision and recall of the predictions, together"),
    "macro_f1": ("Macro-F1", "F1 averaged so that rare and common count alike"),
}


def print_figures(title: str, figures: Mapping[str, Any]) -> None:
    rows = [
        (label, f"{figures[name]:6.1%}", meaning)
        for name, (label, meaning) in _MEANINGS.items()
        if name in figures
    ]
    print_table(title, ["", "", ""], rows)
