"""NLU++'s banking queries, of which the first of twenty folds train: by default, two."""

import json

from data import DATA
from data.split import Split, from_lists
from scantly import io

FOLDER = DATA / "nlupp-banking"


def nlupp(n_training_folds: int = 2) -> Split:
    with (FOLDER / "rows.jsonl").open(encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    train, test = (
        [r for r in records if (r["fold"] < n_training_folds) == wanted] for wanted in (True, False)
    )
    return from_lists(
        *([r[key] for r in part] for part in (train, test) for key in ("text", "tags"))
    )


def descriptions() -> dict[str, str | None]:
    return io.read_vocabulary(FOLDER / "vocabulary.csv")


SETS = {"NLU++": nlupp}
