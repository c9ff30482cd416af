"""Writes the models that every later release must load: python tests/modelfile/make_models.py

Run it only while the format version is unreleased. The data is generated, and each model's
inputs and scores are stored beside it, so the test does not depend on this script.
"""

import csv
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

import scantly
from scantly._modelfile.container import FORMAT_VERSION
from scantly.cli import main

FOLDER = Path(__file__).parent / f"version{FORMAT_VERSION}"
WORDS = {"bread": "rye oven dough", "drink": "tea café 绿茶", "soup": "leek broth ladle"}
N_NEW = 4


def generate(n_rows=60):
    """Texts and numbers that both hint at each row's one or two tags."""
    random = np.random.default_rng(0)
    tags = [random.choice([*WORDS], 1 + row % 2, replace=False).tolist() for row in range(n_rows)]
    vocabularies = [" ".join(WORDS[tag] for tag in row).split() for row in tags]
    texts = [" ".join(random.choice([*words, "the", "good"], 5)) for words in vocabularies]
    signal = np.array([[tag in row for tag in WORDS] for row in tags])
    return texts, (signal + random.random(signal.shape)).round(2), tags


def classify_with_the_command(texts, numbers, classes):
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "data.csv"), Path(folder, "model")
        with data.open("w", newline="", encoding="utf-8") as file:
            labels = ["|".join(sorted(row or ())) for row in classes]
            rows = zip(texts, numbers[:, 0], labels, strict=True)
            csv.writer(file).writerows([("words", "size", "label"), *rows])
        with suppress(SystemExit):
            main(["train", str(data), "-o", str(model), "--task", "classify"])
        return scantly.load(model)


def fitted_models():
    """Each model by name, with rows to predict."""
    texts, numbers, tags = generate()
    classes = [set(row) if place % 3 else None for place, row in enumerate(tags)]
    table = {"words": texts, "size": numbers[:, 0].tolist()}
    game = {"n_components": 10, "n_neighbors": 5, "random_state": 0}
    on_numbers = {
        "rmcv": scantly.RMCV(top_k=2).fit(numbers, tags),
        "rmcv-stream": scantly.RMCV().partial_fit(numbers, tags),
        "mcf": scantly.MCF().fit(numbers, (numbers > 1).astype(int)),
        "fasttag": scantly.FastTag().fit(numbers, tags),
        "tagger-numbers": scantly.Tagger().fit(numbers, tags),
        "game-rbf": scantly.GAMEClassifier(**game).fit(numbers, classes),
        "game-linear": scantly.GAMEClassifier(kernel="linear", **game).fit(numbers, classes),
        "game-cv": scantly.GAMEClassifierCV(**game).fit(numbers, classes),
    }
    # A tree needs many tags to have more than one group.
    many_tags = [[*row, f"t{place}", f"u{place % 20}"] for place, row in enumerate(tags)]
    new_table = {name: column[:N_NEW] for name, column in table.items()}
    return {name: (model, numbers[:N_NEW].tolist()) for name, model in on_numbers.items()} | {
        "tagger-text": (scantly.Tagger().fit(texts, tags), [*texts[:N_NEW], "CAFÉ, Rye!", ""]),
        "tagger-tree": (scantly.Tagger(tree=True).fit(texts, many_tags), texts[:N_NEW]),
        "tagger-rare": (scantly.Tagger(favor="rare_tags").fit(texts, tags), texts[:N_NEW]),
        "tagger-table": (scantly.Tagger().fit(table, tags), new_table),
        "command-classify": (classify_with_the_command(texts, numbers, classes), new_table),
    }


def outputs(model, X):
    methods = ("predict", "decision_function", "predict_proba")
    results = {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
    return {name: r.tolist() if hasattr(r, "tolist") else r for name, r in results.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, (model, X) in fitted_models().items():
        model.save(FOLDER / f"{name}.scantly")
        (FOLDER / f"{name}.json").write_text(json.dumps({"X": X, **outputs(model, X)}) + "\n")
