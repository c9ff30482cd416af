"""scantly info."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

from scantly import io
from scantly._modelfile import container
from scantly._support.wording import listing
from scantly.cli._figures import print_figures
from scantly.cli._predict import identify, text_of
from scantly.cli._reading import Reading, source_of, summarise
from scantly.cli._records import as_json
from scantly.cli._terminal import print_table, with_flags

_EXAMPLES = 5


def info(path: Path, reading: Reading, json: bool) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(container.MAGIC)) == container.MAGIC:
                return _describe_model(path, json)
    return _describe_data(path, reading, json)


def _describe_model(path: Path, json: bool) -> None:
    from scantly.cli._train import held_out
    from scantly.cli._trained import Trained

    model = Trained(path, None)
    with path.open("rb") as file:
        header = container.read_header(file)
    layout, labels = model.layout, "classes" if model.classifies else "tags"
    facts: dict[str, Any] = {
        "estimator": header["estimator"].replace("TableClassifier", "GAMEClassifierCV"),
        "written_by": header["written_by"],
        "bytes": path.stat().st_size,
        "input": model.input_description(),
        labels: model.names.tolist(),
    }
    figures = held_out(model.estimator)
    if json:
        print(as_json(facts | {"held_out": figures, "layout": layout}))
        return
    facts[labels] = f"{len(model.names):,}: {listing(facts[labels])}"
    facts["written_by"] = f"scantly {facts['written_by']}"
    if getattr(model.estimator, "threshold_", None) is not None:
        facts["threshold"] = model.estimator.threshold_
    print_table(str(path), ["", ""], ((k.replace("_", " "), v) for k, v in facts.items()))
    if figures:
        print_figures("Held-out quality", figures)


def _describe_data(path: Path, reading: Reading, json: bool) -> None:
    data = io.read(source_of(path), **reading)
    counts = Counter(chain(*data.tags))
    if json:
        facts = {"rows": len(data), "tags": dict(counts.most_common()), "notes": data.notes}
        print(as_json(facts | {"layout": data.layout}))
        return
    lines = list(map(with_flags, data.notes))
    if counts:
        commonest = (f"{tag} ({count:,})" for tag, count in counts.most_common(8))
        lines.append(f"Commonest tags: {', '.join(commonest)}.")
    print_table(f"{path}: {summarise(data)}", [""], ([line] for line in lines))
    rows = [
        identify(data, row) | text_of(data, row) | {"tags": " | ".join(data.tags[row])}
        for row in range(min(len(data), _EXAMPLES))
    ]
    print_table("The first rows", list(rows[0]), (list(row.values()) for row in rows))
