"""Writes the models that every later release must load: python tests/modelfile/make_models.py

It adds the files that are absent, and must run on the code of that format's release. The data is
generated, and each model's inputs and scores are stored beside it.
"""

import csv
import json
import pickle
import tempfile
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import numpy as np
import scipy.sparse as sp

import scantly
from scantly._modelfile.container import FORMAT_VERSION
from scantly.cli import main

FOLDER = Path(__file__).parent / f"version{FORMAT_VERSION}"
PICKLES = FOLDER / "pickles"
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


def trained_by_the_command(columns, labels, *options):
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "data.csv"), Path(folder, "model")
        with data.open("w", newline="", encoding="utf-8") as file:
            cells = ["|".join(sorted(row or ())) for row in labels]
            rows = zip(*columns.values(), cells, strict=True)
            csv.writer(file).writerows([(*columns, "label"), *rows])
        with suppress(SystemExit):
            main(["train", str(data), "-o", str(model), *options])
        return scantly.load(model)


def inflected(tags):
    """Texts whose words never recur whole, so that only their characters tell the tags."""
    return [
        " ".join(f"{tag}ish{place}x{n}" for tag in row for n in range(2))
        for place, row in enumerate(tags)
    ]


def more_models(texts, numbers, tags, classes):
    """Each model by name, with the rows that it was trained on."""
    words, plain = {"words": texts}, dict(zip("abc", numbers.T.tolist(), strict=True))
    table, endings = words | {"size": plain["a"]}, inflected(tags)
    # The same words mean other tags in the second column.
    two_texts = {"first": texts, "second": texts[1:] + texts[:1]}
    both = [[*row, *(f"next {t}" for t in tags[(n + 1) % len(tags)])] for n, row in enumerate(tags)]
    counts = (numbers > 1.5) * np.ceil(4 * numbers)
    classify = ("--task", "classify")
    return {
        "tagger-grams": (scantly.Tagger().fit(endings, tags), endings),
        "tagger-two-texts": (scantly.Tagger().fit(two_texts, both), two_texts),
        "tagger-counts": (scantly.Tagger().fit(sp.csr_matrix(counts), tags), counts.tolist()),
        "tagger-table-tree": (scantly.Tagger(tree=True).fit(table, tags), table),
        "command-tag": (trained_by_the_command(words, tags), texts),
        "command-tag-table": (trained_by_the_command(table, tags), table),
        "command-tag-numbers": (trained_by_the_command(plain, tags), plain),
        "command-classify-text": (trained_by_the_command(words, classes, *classify), texts),
        "command-classify-numbers": (
            trained_by_the_command(plain, classes, *classify),
            numbers.tolist(),
        ),
    }


def first_rows(X):
    return {name: first_rows(X[name]) for name in X} if isinstance(X, dict) else X[:N_NEW]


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
    new_table = first_rows(table)
    models = {name: (model, numbers[:N_NEW].tolist()) for name, model in on_numbers.items()}
    more = more_models(texts, numbers, tags, classes)
    models |= {name: (model, first_rows(X)) for name, (model, X) in more.items()}
    classifier = trained_by_the_command(table, classes, "--task", "classify")
    return models | {
        "tagger-text": (scantly.Tagger().fit(texts, tags), [*texts[:N_NEW], "CAFÉ, Rye!", ""]),
        "tagger-tree": (scantly.Tagger(tree=True).fit(texts, many_tags), texts[:N_NEW]),
        "tagger-rare": (scantly.Tagger(favor="rare_tags").fit(texts, tags), texts[:N_NEW]),
        "tagger-table": (scantly.Tagger().fit(table, tags), new_table),
        "command-classify": (classifier, new_table),
    }


def outputs(model, X):
    methods = ("predict", "decision_function", "predict_proba")
    results = {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
    return {name: r.tolist() if hasattr(r, "tolist") else r for name, r in results.items()}


def other_objects():
    """What else people pickle."""
    texts, numbers, tags = generate()
    tagger = scantly.Tagger().fit(texts, tags)
    return {
        "unfitted": [scantly.Tagger(top_k=2), scantly.RMCV(), scantly.GAMEClassifierCV()],
        "moments": scantly.Moments().update(numbers, tags),
        "scorer": scantly.metrics.scorer("recall", 2),
        "suggestions": tagger.missing_tags(texts, tags, limit=2),
        "explanation": tagger.explain(texts[0], "soup"),
        "dataset": scantly.io.read(BytesIO(b"text,tags\nRye loaf,bread\nGreen tea,drink\n")),
        "limits": scantly.io.Limits(),
    }


if __name__ == "__main__":
    PICKLES.mkdir(parents=True, exist_ok=True)
    for name, (model, X) in fitted_models().items():
        results = json.dumps({"X": X, **outputs(model, X)}) + "\n"
        if not (FOLDER / f"{name}.scantly").exists():
            model.save(FOLDER / f"{name}.scantly")
            (FOLDER / f"{name}.json").write_text(results)
        if not (PICKLES / f"{name}.pickle").exists():
            (PICKLES / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=4))
            (PICKLES / f"{name}.json").write_text(results)
    if not (FOLDER / "others.pickle").exists():
        (FOLDER / "others.pickle").write_bytes(pickle.dumps(other_objects(), protocol=4))
