from io import BytesIO

import pytest

from scantly import io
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
def test_the_labels_show_the_task(cells, task, first):
    lines = ["text,label", *(f'row number {n},"{cell}"' for n, cell in enumerate(cells * 4))]
    data, found = read_for(None, lambda more: io.read(BytesIO("\n".join(lines).encode()), **more))
    assert (found, data.tags[0]) == (task, first)
