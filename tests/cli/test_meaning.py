"""Encoders, vocabularies, rejected tags and wrong labels, through the command."""

import json
from pathlib import Path

import numpy as np
import pytest

from encoder.toy_encoder import expected, write_model
from scantly import io, load

NAMES = {"apple": "red apple", "pear": "green pear", "tea": "tea"}


@pytest.fixture
def untagged(table, tmp_path):
    write_model(tmp_path / "toy")
    return table("new.csv", [("text",), ("a red apple",), ("green pear",), ("tea",)])


@pytest.mark.parametrize(
    ("name", "content", "prefix"),
    [
        ("names.txt", "apple\npear\ntea\n", ""),
        ("names.csv", "name,description\napple,red apple\npear,green pear\ntea,\n", ""),
        ("annif.tsv", "".join(f"<urn://{k}>\t{v}\n" for k, v in NAMES.items()), "urn://"),
    ],
)
@pytest.mark.parametrize("encoder", ["toy", "none"])
def test_a_vocabulary_needs_no_tagged_row(scantly, untagged, name, content, prefix, encoder):
    Path(name).write_text(content)
    result = scantly("train", untagged, "-o", "model", "--vocabulary", name, "--encoder", encoder)
    assert "Too few tagged rows" in result.out
    rows = scantly("predict", "model", untagged, "-k", 1).rows()
    assert [row["tags"] for row in rows] == [prefix + name for name in NAMES]


def test_a_model_is_pointed_at_its_moved_encoder(scantly, untagged):
    Path("names.txt").write_text("apple\npear\ntea\n")
    scantly("train", untagged, "-o", "model", "--vocabulary", "names.txt", "--encoder", "toy")
    before = scantly("predict", "model", untagged).out
    Path("toy").rename("moved")
    write_model(Path("other"), seed=1)
    assert not np.allclose(expected(["tea"]), expected(["tea"], seed=1))
    assert "--encoder takes a folder" in scantly("predict", "model", untagged, status=1).err
    assert "weights" in scantly("predict", "model", untagged, "--encoder", "other", status=1).err
    assert scantly("predict", "model", untagged, "--encoder", "moved").out == before
    assert scantly("info", "model", "--json").json()["encoder"].endswith("toy")
    shares = scantly("explain", "model", "--text", "red apple", "-n", 1, "--encoder", "moved")
    assert {"literal head", "name head"} == {row["feature"] for row in shares.rows()}


def test_an_encoder_is_advised_only_for_text_and_if_none_was_named(scantly, recipes, table, tagger):
    assert "--encoder auto" in scantly("train", recipes, "-o", "model").err
    assert load("model").report_["encoder"] is None
    assert "--encoder" not in scantly("train", recipes, "-o", "model", "--encoder", "none").err
    numbers = table("a.csv", [("x", "tags"), *((n, "ab"[n > 9]) for n in range(20))])
    assert "--encoder" not in scantly("train", numbers, "-o", "model").err
    assert "no effect" in scantly("predict", tagger, "--text", "tea", "--encoder", "toy").err


def test_a_rejected_tag_is_never_offered(scantly, recipes, tagger):
    data = io.read(recipes)
    records = [
        {"text": text, "accept": tags, "answer": "accept", "_input_hash": n, "_task_hash": n}
        for n, (text, tags) in enumerate(zip(data.X, data.tags, strict=True))
    ]
    records[0] |= {"text": "leek broth ladle", "accept": ["soup"], "answer": "reject"}
    Path("a.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert "1 rejected tag" in scantly("train", "a.jsonl", "-o", "model").err
    assert scantly("predict", tagger, "--text", "leek broth ladle").rows()[0]["tags"] == "soup"
    assert "soup" not in scantly("predict", "model", "--text", "leek broth ladle").out
    for model in ("model", tagger):
        rows = scantly("suggest", model, "a.jsonl", "--text-columns", "text").rows()
        assert ("1", "soup") not in [(row["row"], row["tag"]) for row in rows]
    scantly("fill", "a.jsonl", "-o", "b.jsonl", "--encoder", "none")
    assert "soup" not in json.loads(Path("b.jsonl").read_text().split("\n")[0])["suggested"]


def test_a_wrong_tag_comes_first_and_can_be_dismissed(scantly, recipes):
    Path("a.csv").write_text(recipes.read_text() + "spoilt,tea cup juice,soup\n")
    scantly("train", "a.csv", "-o", "model")
    command = ("suggest", "model", "a.csv", "--wrong")
    first, second = scantly(*command, "-n", 2).rows()
    assert (first["id"], first["given"], first["suggested"]) == ("spoilt", "soup", "drink")
    scantly(*command, "-n", 1, "-o", "seen.csv")
    assert scantly(*command, "-n", 1, "--exclude", "seen.csv").rows() == [second]


def test_untagged_rows_can_be_skipped(scantly, recipes):
    Path("a.csv").write_text(recipes.read_text() + "".join(f"u{n},tea x{n},\n" for n in range(99)))
    assert "--skip-untagged" in scantly("train", "a.csv", "-o", "model").err
    taught = load("model").predict_proba(["tea"]).max()
    scantly("train", "a.csv", "-o", "model", "--skip-untagged")
    assert load("model").n_samples_seen_ == 150
    assert load("model").predict_proba(["tea"]).max() > taught + 0.1
