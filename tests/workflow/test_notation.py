"""Labels are written as the file writes its own, and read back the same."""

import json

import pandas as pd
import pytest

from scantly._workflow.notation import (
    decimal_to_write,
    in_order,
    joined_labels,
    split_labels,
    stored_label,
)
from scantly._workflow.tasks import read_for

LISTS = [["tea", "iced"], ["tea"], ["rye", "iced"], ["iced"], ["tea", "rye"], []] * 2


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write


def sheet(write, cells, **options):
    frame = pd.DataFrame({"text": [f"row {n}" for n in range(len(cells))], "tags": cells})
    return read_for(None, write(frame.to_csv(index=False, **options)), {}, by_content=True)[0]


@pytest.mark.parametrize(
    "join",
    [
        *(mark.join for mark in (",", ", ", ";", " ; ", "|", " | ", "\n", " ")),
        json.dumps,
        str,
        lambda tags: " ".join(f"<{tag}>" for tag in tags),
        lambda tags: " ".join(f"__label__{tag}" for tag in tags),
    ],
)
def test_order_separator_and_spacing_are_the_files_own(write, join):
    data = sheet(write, list(map(join, LISTS)))
    assert joined_labels(data.layout, in_order(data.layout, ["iced", "rye", "tea"])) == join(
        ["tea", "rye", "iced"]
    )
    for labels in (["iced", "tea"], ["rye"], [], ["a, b", "c|d"], ['say "hi"', "it's; so"]):
        [back] = split_labels(data, [joined_labels(data.layout, labels)])
        assert sorted(back) == sorted(labels)


def test_tags_in_alphabetical_order_stay_so(write):
    data = sheet(write, ["b; C", "a; b", "b", "C"])
    assert joined_labels(data.layout, in_order(data.layout, ["d", "C", "a"])) == "a; C; d"


def test_a_label_keeps_its_type(write):
    records = [{"text": f"row {n}", "label": label} for n, label in enumerate([True, False, None])]
    data, _ = read_for(None, write(json.dumps(records), "a.json"), {}, by_content=True)
    assert [stored_label(data.layout, name) for name in ("True", "maybe")] == [True, "maybe"]
    assert data.cells == {"text": ["row 0", "row 1", "row 2"], "label": [True, False, None]}


@pytest.mark.parametrize(
    ("content", "mark"),
    [
        ("text;label\nrye;a\n", ","),
        ("text;size;label\nrye;1.5;a\n", "."),
        ("text\tsize\tlabel\nrye\t1,5\ta\n", ","),
        ("text;label;suggested;confidence;flag\nrye;a;a;0.75;\n", ","),
        ("text,label\nrye,a\n", "."),
    ],
)
def test_the_decimal_mark_to_write(write, content, mark):
    assert decimal_to_write(read_for("classify", write(content), {}, False)[0]) == mark
