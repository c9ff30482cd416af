import pytest

from scantly._workflow.tasks import read_for


@pytest.mark.parametrize(
    ("cells", "task", "first"),
    [
        (["ash", "elm", ""], "classify", ["ash"]),
        (["ash|elm", *["ash", "elm"] * 4], "classify", ["ash", "elm"]),
        (["Art, Baroque", "Maps", "France"], "classify", ["Art, Baroque"]),
        (["not spam", "spam"], "classify", ["not spam"]),
        ([""], "classify", []),
        (["ash; elm", *["ash", "oak"] * 9], "tag", ["ash", "elm"]),
        (["ash|elm", "ash", "elm|oak"], "tag", ["ash", "elm"]),
        (["['ash', 'elm']", "['oak']"], "tag", ["ash", "elm"]),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_labels_show_the_task(tmp_path, cells, task, first):
    lines = ["text,label", *(f'row number {n},"{cell}"' for n, cell in enumerate(cells * 4))]
    (path := tmp_path / "a.csv").write_text("\n".join(lines))
    data, found = read_for(None, path, {}, by_content=True)
    assert (found, data.tags[0]) == (task, first)
