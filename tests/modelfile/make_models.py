"""Writes the models that every later release must load.

In tests/, run `python -c "from modelfile.make_models import record; record()"`. It adds the files
that are absent, and must run on the code of that format's release. The data is generated, and each
model's inputs and scores are stored beside it.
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


class LetterCounts:
    """An encoder of the user's own, which a pickle holds and a model file does not."""

    def encode(self, texts):
        return np.array([[text.count(letter) + 0.1 for letter in "aeiorltd"] for text in texts])


def trained_by_the_command(columns, labels, *options, command="train"):
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "data.csv"), Path(folder, "model")
        outputs = ["-o", str(model)]
        if command == "fill":
            outputs = ["-o", str(Path(folder, "copy.csv")), "--save-model", str(model)]
        with data.open("w", newline="", encoding="utf-8") as file:
            cells = ["|".join(sorted(row or ())) for row in labels]
            rows = zip(*columns.values(), cells, strict=True)
            csv.writer(file).writerows([(*columns, "label"), *rows])
        with suppress(SystemExit):
            main([command, str(data), *outputs, *options])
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


def front_doors(texts, numbers, tags, classes):
    """Both estimators with and without an encoder, from Python, `train` and `fill`."""
    words, table = {"words": texts}, {"words": texts, "size": numbers[:, 0].tolist()}
    mixed = table | {"shop": [f"shop {len(row)}" for row in tags]}
    one_each = [{row[0]} if place % 3 else None for place, row in enumerate(tags)]
    some_tags = [row if place % 3 else [] for place, row in enumerate(tags)]
    described = {name: f"about {own}" for name, own in WORDS.items()} | {"cake": None}
    rejected = [[name for name in ["soup"] if name not in row] for row in tags]
    models = {
        "classifier-numbers": (scantly.Classifier().fit(numbers, classes), numbers.tolist()),
        "classifier-sparse": (
            scantly.Classifier().fit(sp.csr_matrix(numbers * (numbers > 0.7)), classes),
            numbers.tolist(),
        ),
        "classifier-prior": (
            scantly.Classifier(encoder=None, class_prior=[0.5, 0.3, 0.2]).fit(texts, one_each),
            texts,
        ),
        "classifier-names": (scantly.Classifier(vocabulary=described).fit(texts), texts),
        "tagger-names": (
            scantly.Tagger(encoder="auto", vocabulary=described).fit(texts, None),
            texts,
        ),
        "tagger-kernel": (scantly.Tagger(kernel=True).fit(texts, tags, rejected=rejected), texts),
        "classifier-object": (
            scantly.Classifier(encoder=LetterCounts()).fit(texts, one_each),
            texts,
        ),
        "tagger-object": (scantly.Tagger(encoder=LetterCounts()).fit(texts, tags), texts),
        "tagger-encoder": (scantly.Tagger(encoder=scantly.Encoder()).fit(texts, tags), texts),
        "tagger-table-encoder": (scantly.Tagger(encoder="auto").fit(mixed, tags), mixed),
        "command-tag-encoder": (trained_by_the_command(words, tags, "--encoder", "auto"), texts),
        "command-classify-encoder": (
            trained_by_the_command(words, one_each, "--task", "classify", "--encoder", "auto"),
            texts,
        ),
    }
    for name, encoder in [("words", None), ("encoder", scantly.Encoder())]:
        for kind, X in [("text", texts), ("table", mixed)]:
            model = scantly.Classifier(encoder=encoder).fit(X, classes)
            models[f"classifier-{kind}-{name}"] = (model, X)
        option = ("--encoder", "auto" if encoder else "none")
        for task, labels in [("classify", one_each), ("tag", some_tags)]:
            model = trained_by_the_command(words, labels, "--task", task, *option, command="fill")
            models[f"fill-{task}-{name}"] = (model, texts)
    filled = trained_by_the_command(table, one_each, "--encoder", "none", command="fill")
    return models | {"fill-classify-table": (filled, table)}


def first_rows(X):
    return {name: first_rows(X[name]) for name in X} if isinstance(X, dict) else X[:N_NEW]


def fitted_models(kinds=(more_models,)):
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
    for kind in kinds:
        more = kind(texts, numbers, tags, classes)
        models |= {name: (model, first_rows(X)) for name, (model, X) in more.items()}
    classifier = trained_by_the_command(table, classes, "--task", "classify")
    return models | {
        "tagger-text": (scantly.Tagger().fit(texts, tags), [*texts[:N_NEW], "CAFÉ, Rye!", ""]),
        "tagger-tree": (scantly.Tagger(tree=True).fit(texts, many_tags), texts[:N_NEW]),
        "tagger-rare": (scantly.Tagger(favor="rare_tags").fit(texts, tags), texts[:N_NEW]),
        "tagger-table": (scantly.Tagger().fit(table, tags), new_table),
        "command-classify": (classifier, new_table),
    }


def outputs(model, X, methods=("predict", "decision_function", "predict_proba", "novelty")):
    results = {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}
    return {name: r.tolist() if hasattr(r, "tolist") else r for name, r in results.items()}


def has_sets(model):
    return hasattr(model, "predict_set") and bool(model.report_.get("held_out_rows"))


def other_objects():
    """What else people pickle."""
    texts, numbers, tags = generate()
    tagger = scantly.Tagger().fit(texts, tags)
    review = scantly.Review(texts, task="tag", encoder=None)
    review.answer(0, tags[0])
    return {
        "unfitted": [scantly.Tagger(top_k=2), scantly.RMCV(), scantly.GAMEClassifierCV()],
        "moments": scantly.Moments().update(numbers, tags),
        "scorer": scantly.metrics.scorer("recall", 2),
        "suggestions": tagger.missing_tags(texts, tags, limit=2),
        "explanation": tagger.explain(texts[0], "soup"),
        "dataset": scantly.io.read(BytesIO(b"text,tags\nRye loaf,bread\nGreen tea,drink\n")),
        "limits": scantly.io.Limits(),
        "classifier": scantly.Classifier(encoder=None),
        "encoder": scantly.Encoder(),
        "wrong": tagger.wrong_labels(texts, tags[1:] + tags[:1], limit=2),
        "questions": review.ask(2),
        "steps": review.steps,
    }


def record():
    PICKLES.mkdir(parents=True, exist_ok=True)
    for name, (model, X) in fitted_models([more_models, front_doors]).items():
        sets = {"predict_set": model.predict_set(X)} if has_sets(model) else {}
        results = json.dumps({"X": X, **outputs(model, X), **sets}) + "\n"
        if not (FOLDER / f"{name}.scantly").exists():
            model.save(FOLDER / f"{name}.scantly")
            (FOLDER / f"{name}.json").write_text(results)
        if not (PICKLES / f"{name}.pickle").exists():
            (PICKLES / f"{name}.pickle").write_bytes(pickle.dumps(model, protocol=4))
            (PICKLES / f"{name}.json").write_text(results)
    if not (FOLDER / "others.pickle").exists():
        (FOLDER / "others.pickle").write_bytes(pickle.dumps(other_objects(), protocol=4))
