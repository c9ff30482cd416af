import numpy as np
import pytest
from sklearn.datasets import make_moons

from scantly import Classifier, io, load

CLASSIFY = ("-o", "model", "--task", "classify")


@pytest.fixture
def moons(table):
    """Columns of very different scales, a gap, and labels on one row in ten."""
    points, sides = make_moons(300, noise=0.05, random_state=0)
    names = np.array(["upper moon", "-1"])[sides]
    header = ("id", "x1", "x2", "class")
    rows = [[f"p{n}", x * 1000, y, names[n]] for n, (x, y) in enumerate(points)]
    table("truth.csv", [header, *rows])
    for row in rows[30:]:
        row[3] = ""
    rows[30][3], rows[31][1] = "upper moon|-1", ""
    return table("moons.csv", [header, *rows])


def test_empty_cells_are_unlabelled_and_bars_part_candidates(scantly, moons):
    result = scantly("train", moons, *CLASSIFY)
    assert "30 exact, 1 with candidates, 269 unlabelled" in result.err
    assert "Accuracy" in result.out
    figures = scantly("evaluate", "model", "truth.csv", "--json", "--plots", "plots").json()
    assert figures["accuracy"] > 0.95
    assert [record["class"] for record in figures["by_class"]] == ["-1", "upper moon"]


def test_forgetting_the_task_gets_a_hint_even_with_candidate_sets(scantly, moons):
    assert "use --task classify" in scantly("train", moons, "-o", "model").err


def test_python_predicts_the_same_from_the_raw_rows(scantly, moons):
    scantly("train", moons, *CLASSIFY)
    model, rows = load("model"), scantly("predict", "model", moons).rows()
    assert isinstance(model, Classifier)
    assert [row["class"] for row in rows] == model.predict(io.read(moons).X).tolist()
    both = scantly("predict", "model", moons, "-k", 9, "--format", "json").json()[0]
    assert (len(both["classes"]), sum(both["scores"])) == (2, pytest.approx(1, abs=1e-3))
    assert "Use predict" in scantly("suggest", "model", moons, status=1).err


def test_text(scantly, table):
    random = np.random.default_rng(0)
    words = {"bread": ["rye", "oven", "dough", "crust"], "drink": ["tea", "juice", "cup", "ice"]}
    kinds = [*words] * 40
    rows = [(" ".join(random.choice(words[kind], 4)), kind) for kind in kinds]
    rows[8:] = [(text, "?") for text, _ in rows[8:]]
    path = table("a.csv", [("text", "label"), *rows])
    assert "'?' is taken as a class" in scantly("train", path, *CLASSIFY).err
    scantly("train", path, *CLASSIFY, "--unlabeled", "?")
    assert [row["class"] for row in scantly("predict", "model", path).rows()] == kinds
    assert scantly("evaluate", "model", path, "--json").json()["rows"] == 8
    assert scantly("predict", "model", "--text", "iced tea").rows()[0]["class"] == "drink"


def test_a_mistyped_number_is_named_by_its_column(scantly, table):
    rows = [(row % 2 + row / 100, row % 7, "ab"[row % 2]) for row in range(40)]
    rows[30] = (1e7, 2, "a")
    path = table("a.csv", [("girth", "day", "label"), *rows])
    assert "'girth' holds the extreme value" in scantly("train", path, *CLASSIFY).err


def test_a_choice_written_in_words_draws_a_warning_whose_remedy_is_remembered(scantly, table):
    rows = [(n % 3 * 10 + n / 100, ["cat", "dog", "fox"][n % 3]) for n in range(30)]
    path = table("a.csv", [("size", "class"), *rows, (0.5, "cat or dog")])
    assert "Warning: 'cat or dog' is taken as one class" in scantly("train", path, *CLASSIFY).err
    result = scantly("train", path, *CLASSIFY, "--tag-separator", " or ")
    assert "30 exact, 1 with candidates" in result.err
    assert "Warning" not in result.err
    assert scantly("evaluate", "model", path, "--json").json()["accuracy"] == 1
