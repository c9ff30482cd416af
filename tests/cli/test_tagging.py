import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import precision_recall_fscore_support

from scantly import RMCV, Tagger, __version__, io, load

NEW = [("Extra", "TITLE", "ID"), ("x", "tea cup", "007"), ("x", "", "b"), ("x", "rye leek", "c")]


def test_train_says_what_it_read_and_prints_only_quality_as_its_result(scantly, recipes):
    result = scantly("train", recipes, "-o", "model")
    for said in ("150 rows of text, 3 tags", "Text: column 'title'", "at ';'; see --tag-separator"):
        assert said in result.err
    assert f"{load('model').report_['held_out']['ndcg_at_5']:.1%}" in result.out
    assert "Read" not in result.out


def test_equal_seeds_give_equal_files(scantly, recipes, tagger):
    figures = scantly("train", recipes, "-o", "model", "--json").json()
    assert Path("model").read_bytes() == tagger.read_bytes()
    assert figures["held_out"]["precision_at_1"] > 0.9


@pytest.mark.parametrize("batch_size", [1, 2, 1000])
def test_predict_gives_what_python_does_for_each_row_in_order(scantly, tagger, table, batch_size):
    rows = scantly("predict", tagger, table("new.csv", NEW), "--batch-size", batch_size).rows()
    assert [(row["row"], row["id"]) for row in rows] == [("1", "007"), ("2", "b"), ("3", "c")]
    expected = load(tagger).predict([row[1] for row in NEW[1:]])
    # The second row is empty.
    assert [row["tags"] for row in rows] == ["|".join(expected[0]), "", "|".join(expected[2])]
    assert rows[0]["tags"] == "drink"


def test_every_output_format_holds_the_same(scantly, tagger, table):
    arguments = ("predict", tagger, table("new.csv", NEW), "-k", 2)
    for name in ("out.jsonl", "out.json", "out.tsv"):
        assert scantly(*arguments, "-o", name).out == ""
    records = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    tags, scores = load(tagger).predict_top_k([row[1] for row in NEW[1::2]], 2)
    assert [record["tags"] for record in records] == [list(tags[0]), [], list(tags[1])]
    assert_allclose([record["scores"] for record in records[::2]], scores, atol=1e-4)
    assert json.loads(Path("out.json").read_text()) == records
    assert Path("out.tsv").read_text().replace("\t", ",") == scantly(*arguments).out


def test_a_terminal_gets_a_table(scantly, tagger, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "drink (" in scantly("predict", tagger, "--text", "tea cup").out
    assert "none; nearest is" in scantly("predict", tagger, "--text", "x", "--threshold", 2).out


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [
        (["--text", "tea, cup", "--text", "", "--text", "rye"], ""),
        ([], "tea, cup\n\nrye"),
        (["-"], '{"title": "tea"}\n{"title": ""}\n{"title": "rye", "tags": 1, "labels": 2}'),
        ([], "__label__x tea\n__label__y\nrye\n"),
    ],
)
def test_text_and_standard_input(scantly, tagger, arguments, stdin):
    rows = scantly("predict", tagger, "-k", 1, *arguments, stdin=stdin).rows()
    assert [row["tags"] for row in rows][::2] == ["drink", "bread"]


def test_evaluate_agrees_with_scikit_learn_and_reports_unseen_tags(scantly, tagger, table):
    texts, tags = ["tea cup", "rye oven", "leek broth", "tea"], ["drink;new", "soup", "soup", ""]
    path = table("test.csv", [("title", "tags"), *zip(texts, tags, strict=True)])
    result = scantly("evaluate", tagger, path, "--json", "-o", "each.csv")
    assert "counted as missed: 1 tag ('new')" in result.err
    figures = result.json()
    assert (figures["rows"], figures["precision_at_1"]) == (3, pytest.approx(2 / 3))
    names = [record["tag"] for record in figures["by_tag"]]
    truth = [[name in row.split(";") for name in names] for row in tags[:3]]
    guess = [[name in row for name in names] for row in load(tagger).predict(texts[:3])]
    expected = precision_recall_fscore_support(truth, guess, zero_division=0)
    each = pd.read_csv("each.csv")[["precision", "recall", "f1", "rows"]]
    assert_allclose(each.T, expected, atol=1e-4)


def test_evaluate_draws_plots_and_knows_the_training_rows(scantly, tagger, recipes):
    result = scantly("evaluate", tagger, recipes, "--plots", "new/plots")
    assert "training rows" in result.err
    assert all(word in result.out for word in ("nDCG@5", "recall", "bread"))
    pictures = list(Path("new/plots").iterdir())
    assert {"reliability", "each-tag"} <= {picture.stem for picture in pictures}
    assert all(picture.read_bytes().startswith(b"\x89PNG") for picture in pictures)


@pytest.mark.parametrize("name", ["rejected.csv", "rejected.jsonl"])
def test_suggest_finds_the_dropped_tag_and_then_leaves_it_out(scantly, tagger, recipes, name):
    first, second = scantly("suggest", tagger, recipes, "-n", 2).rows()
    assert (first["row"], first["id"], first["tag"], first["has"]) == ("1", "r0", "soup", "bread")
    scantly("suggest", tagger, recipes, "-n", 1, "-o", name)
    assert scantly("suggest", tagger, recipes, "-n", 1, "--exclude", name).rows() == [second]


def test_explain_names_the_words(scantly, tagger, recipes):
    first = scantly("explain", tagger, "--text", "the tea").rows()[0]
    assert (first["tag"], first["feature"]) == ("drink", "tea")
    first = scantly("explain", tagger, recipes, "--row", 1, "--tag", "soup").rows()[0]
    assert first["feature"] in ("leek", "broth", "ladle")


def test_info_describes_models_and_data(scantly, tagger, recipes):
    facts = scantly("info", tagger, "--json").json()
    assert (facts["estimator"], facts["tags"]) == ("Tagger", ["bread", "drink", "soup"])
    assert "text ('title')" in scantly("info", tagger).out
    assert scantly("info", recipes, "--json").json()["rows"] == 150
    assert "leek broth ladle" in scantly("info", recipes).out


def test_number_columns_match_by_name_and_may_have_gaps(scantly, table):
    points = np.random.default_rng(0).normal(size=(80, 2)).round(3)
    rows = [(x, y * 1000, "east" if x > 0 else "west") for x, y in points]
    scantly("train", table("a.csv", [("x", "h", "tags"), ("", 1, "east"), *rows]), "-o", "model")
    new = table("new.csv", [("H", "other", "X"), (5, 0, 2), ("", 0, -2)])
    assert [row["tags"] for row in scantly("predict", "model", new).rows()] == ["east", "west"]
    assert scantly("explain", "model", new).rows()[0]["feature"] == "x"


def test_libsvm_keeps_the_index_base_of_training(scantly):
    Path("a.txt").write_text("".join(f"7 0:{n}\n8 1:{n}\n9 2:{n}\n" for n in range(10, 30)))
    scantly("train", "a.txt", "-o", "model")
    assert scantly("predict", "model", "-k", 1, stdin="1:20\n").rows()[0]["tags"] == "8"
    assert scantly("explain", "model", stdin="1:20\n").rows()[0]["feature"] == "1"


def test_models_fitted_in_python(scantly, table, recipes):
    frame = pd.DataFrame({"a": [1.0, 0, 1, 0], "b": [0.0, 1, 0, 2]})
    RMCV(top_k=1).fit(frame, [[1, 0], [0, 1]] * 2).save("matrix")
    path = table("a.csv", [("b", "a", "tag_x", "tag_y"), (0, 3, 1, 0), (2, 0, 0, 1)])
    result = scantly("evaluate", "matrix", path, "--json")
    assert (result.json()["precision_at_1"], "Warning" in result.err) == (1, False)

    data = io.read(recipes)
    Tagger().fit({"head": data.X, "rest": data.ids}, data.tags).save("columns")
    path = table("b.csv", [("rest", "head"), ("", "tea cup")])
    assert scantly("predict", "columns", path).rows()[0]["tags"] == "drink"


def test_version_and_help(scantly):
    assert f"scantly {__version__}" in scantly("--version").out
    assert "suggest" in scantly("--help").out


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
def test_a_reader_that_stops_early_causes_no_complaint(tagger, tmp_path):
    (path := tmp_path / "many.txt").write_text("tea cup\n" * 30_000)
    command = [sys.executable, "-m", "scantly", "predict", tagger, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"row,tags,scores\n"
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
