"""A model reads later files as it read its first, and train and predict take several."""

from pathlib import Path

import numpy as np

from scantly import load


def test_several_files_train_the_model_that_one_does(scantly, recipes, tagger):
    header, *lines = recipes.read_text().splitlines()
    Path("a.csv").write_text("\n".join([header, *lines[:60]]))
    moved = (line.split(",")[:0:-1] for line in [header.upper(), *lines[60:]])
    Path("b.tsv").write_text("\n".join(map("\t".join, moved)))
    scantly("train", "a.csv", "b.tsv", "-o", "model")
    texts = ["tea rye", "leek"]
    np.testing.assert_array_equal(*(load(m).predict_proba(texts) for m in ("model", tagger)))
    assert "overwritten" in scantly("train", "a.csv", "b.tsv", "-o", "b.tsv", status=1).err

    rows = scantly("predict", tagger, "b.tsv", "a.csv").rows()
    whole = scantly("predict", tagger, recipes).rows()
    assert [row["tags"] for row in rows] == [row["tags"] for row in whole[60:] + whole[:60]]
    places = [(row["file"], row["row"], row["id"]) for row in rows[89:91]]
    assert places == [("b.tsv", "90", ""), ("a.csv", "1", "r0")]


def test_files_of_different_features_are_refused(scantly, recipes):
    Path("b.txt").write_text("1 0:1 2:1\n")
    assert "different kinds" in scantly("train", recipes, "b.txt", "-o", "model", status=1).err


def test_the_options_of_training_need_not_be_given_again(scantly):
    words = {"hot drink": "tea, hot", "bread": "rye, dark", "soup": "leek, thin"}
    lines = [f"{tag}/food~note {n}~{text} w{n}" for n in range(12) for tag, text in words.items()]
    Path("a.txt").write_text("\n".join(lines))
    reading = "--separator ~ --header 0 --tags 1 --text-columns 3 --tag-separator /"
    scantly("train", "a.txt", "-o", "model", *reading.split())
    Path("b.txt").write_text("hot drink/food~rye, rye~tea, hot\nsoup/food~rye, rye~leek, thin\n")
    figures = scantly("evaluate", "model", "b.txt", "--json").json()
    assert (figures["rows"], figures["micro_f1"]) == (2, 1)
    rows = scantly("predict", "model", "b.txt", "--format", "json").json()
    assert [set(row["tags"]) for row in rows] == [{"hot drink", "food"}, {"soup", "food"}]
