"""SetFit, which fine-tunes the encoder on pairs of labelled texts and then fits a logistic head."""

import tempfile
from typing import Any

from numpy.typing import NDArray

ORIGINAL = "sentence-transformers/all-MiniLM-L6-v2"
"""The weights of scantly's default encoder."""
# As in its paper. Its own default, every pair, takes ten times as long on Banking77.
_PAIRS_A_ROW = 20
# What logistic regression on the frozen vectors prefers to scikit-learn's 1.
_C = 100


def load(*, tags: bool, name: str = ORIGINAL) -> Any:
    from setfit import SetFitModel

    return SetFitModel.from_pretrained(
        name,
        device="cpu",
        multi_target_strategy="one-vs-rest" if tags else None,
        head_params={"C": _C, "max_iter": 1000},
    )


def fit(model: Any, texts: list[str], y: NDArray, rounds: int = _PAIRS_A_ROW) -> Any:
    """`y` holds class numbers, or is a 0/1 matrix of tags."""
    from datasets import Dataset
    from setfit import Trainer, TrainingArguments

    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            output_dir=folder,
            num_iterations=rounds,
            save_strategy="no",
            report_to="none",
            show_progress_bar=False,
        )
        rows = Dataset.from_dict({"text": texts, "label": y.tolist()})
        Trainer(model=model, args=arguments, train_dataset=rows).train()
    return model
