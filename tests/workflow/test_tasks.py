import pytest

from scantly._workflow.tasks import read_for

PATHS = ["Food|Cafe", "Food|Shop", "Food|Other", "Trip|Rail", "Trip|Air|Long", "Trip|Other", "Trip"]


def read(folder, cells, heading="label", task=None, mark=",", **hints):
    rows = [f'row number {n}{mark}"{cell}"' for n, cell in enumerate(cells)]
    (path := folder / "a.csv").write_text("\n".join([f"text{mark}{heading}", *rows]))
    data, found = read_for(task, path, {}, by_content=True, **hints)
    return found, data.tags[0]


@pytest.mark.parametrize(
    ("cells", "task", "first"),
    [
        (["ash", "elm", ""], "classify", ["ash"]),
        (["ash|elm", *["ash", "elm"] * 4], "classify", ["ash", "elm"]),
        (["Art, Baroque", "Maps", "France"], "classify", ["Art, Baroque"]),
        (["Art, Baroque", "Art, Modern", "Maps, Modern"], "classify", ["Art, Baroque"]),
        (["Fees; fines", "Rent"], "classify", ["Fees; fines"]),
        (["not spam", "spam"], "classify", ["not spam"]),
        (["Modern Art", "Art", "Art Of War"], "classify", ["Modern Art"]),
        (["Food|Cafe", "Trip|Rail"], "classify", ["Food|Cafe"]),
        (PATHS, "classify", ["Food|Cafe"]),
        (["Food > Cafe", "Food"], "classify", ["Food > Cafe"]),
        (["1,5", "2", "2,5", "1", "5"], "classify", ["1,5"]),
        ([""], "classify", []),
        (["ash; elm", *["ash", "oak"] * 9], "tag", ["ash", "elm"]),
        (["ash|elm", "ash", "elm|oak"], "tag", ["ash", "elm"]),
        (["ash|soon", "ash", "oak|soon", "oak"], "tag", ["ash", "soon"]),
        (["ash elm", "ash", "elm"], "tag", ["ash", "elm"]),
        (["1,3", "2", "3", "2,3"], "tag", ["1", "3"]),
        (["Pay (card, bank), Soon", "Pay (card, bank)"], "tag", ["Pay (card, bank)", "Soon"]),
        (["A|x; B|y", "B|y", "A|z; A|x", "A|x"], "tag", ["A|x", "B|y"]),
        (["['ash', 'elm']", "['oak']"], "tag", ["ash", "elm"]),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_labels_show_the_task(tmp_path, cells, task, first):
    assert read(tmp_path, cells * 4) == (task, first)


def test_without_evidence_the_heading_or_the_vocabulary_decides(tmp_path):
    cells = ["ash, elm", "oak", "fir, yew", ""]
    assert read(tmp_path, cells) == ("classify", ["ash, elm"])
    assert read(tmp_path, cells, "Tags") == ("tag", ["ash", "elm"])
    assert read(tmp_path, cells, vocabulary=["ash", "elm", "fir"]) == ("tag", ["ash", "elm"])
    assert read(tmp_path, cells, "Tags", vocabulary=cells) == ("classify", ["ash, elm"])


def test_a_task_that_was_named_holds(tmp_path):
    assert read(tmp_path, ["a, b", "b", "a"] * 4, task="classify") == ("classify", ["a, b"])
    assert read(tmp_path, ["a|b", "b|c", "c|a"] * 4, task="classify") == ("classify", ["a", "b"])
    assert read(tmp_path, PATHS * 4, task="classify") == ("classify", ["Food|Cafe"])
    assert read(tmp_path, ["a, b", "c"] * 4, task="tag") == ("tag", ["a", "b"])


def test_between_semicolons_a_comma_in_a_number_is_decimal(tmp_path):
    assert read(tmp_path, ["1,3", "2,3", "3"] * 4, mark=";") == ("classify", ["1,3"])
