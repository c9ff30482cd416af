"""suggest --exclude, with files as people keep them."""

import csv
import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from scantly import Tagger

WORDS = {"007": "spy car", "true": "fact proof", "=sum": "sheet cell", "-1": "minus one", "é": "ok"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A model and its data, with ids and tags that a spreadsheet changes. Ten rows lack a tag."""
    folder, tags = tmp_path_factory.mktemp("excluding"), [*WORDS] * 16
    texts = [f"{WORDS[tag]} n{row}" for row, tag in enumerate(tags)]
    Tagger().fit(texts[10:], [[tag] for tag in tags[10:]]).save(folder / "model")
    ids = [f"{row:04}" for row in range(80)]
    frame = pd.DataFrame({"id": ids, "text": texts, "tags": [""] * 10 + tags[10:]})
    frame.to_csv(folder / "data.csv", index=False)
    frame[::-1].to_csv(folder / "reversed.csv", index=False)
    return folder / "model", folder / "data.csv"


@pytest.fixture
def suggest(scantly, files):
    def run(*names, data=files[1], warning=None):
        options = [word for name in names for word in ("--exclude", name)]
        result = scantly("suggest", files[0], data, "-n", 10, "--format", "json", *options)
        assert warning in result.err if warning else "Warning" not in result.err
        return result.json()

    return run


def pairs(records):
    return {(record["id"], record["tag"]) for record in records}


def as_a_spreadsheet_reads(cell):
    return int(cell) if cell.lstrip("-").isdecimal() else True if cell == "true" else cell


def test_every_file_counts(suggest):
    first = suggest()
    assert {record["tag"] for record in first} == set(WORDS)
    for name, part in [("a.json", first[:3]), ("b.json", first[3:6])]:
        Path(name).write_text(json.dumps(part))
    assert suggest("a.json", "b.json")[:4] == first[6:]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.gz", "semicolons.csv", "utf16.txt"])
@pytest.mark.parametrize("dropped", [[], ["row", "text"], ["id"]])
def test_a_file_that_a_spreadsheet_saved(scantly, files, suggest, name, dropped):
    scantly("suggest", *files, "-n", 10, "-o", "written.csv")
    with open("written.csv", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    cells = [[*map(as_a_spreadsheet_reads, row), "no"] for row in rows]
    frame = pd.DataFrame(cells, columns=[*header, "my verdict"], dtype=object).drop(columns=dropped)
    frame.columns = frame.columns.str.title()
    if name.endswith("xlsx"):
        book = openpyxl.Workbook()
        for row in [["Rejected on Monday"], [], list(frame), *frame.to_numpy().tolist()]:
            book.active.append(row)
        book.save(name)
    elif name.endswith("parquet"):
        frame.astype(str).to_parquet(name)
    else:
        forms = {"semicolons.csv": (";", "utf-8-sig"), "utf16.txt": ("\t", "utf-16")}
        separator, encoding = forms.get(name, (",", "utf-8"))
        frame.to_csv(name, sep=separator, encoding=encoding, index=False)
    assert pairs(suggest(name)).isdisjoint(pairs(suggest()))


def test_ids_outrank_row_numbers(suggest, files):
    first, data = suggest(), files[1].with_name("reversed.csv")
    Path("a.json").write_text(json.dumps(first))
    assert pairs(suggest(data=data)) == pairs(first)
    assert pairs(suggest("a.json", data=data)).isdisjoint(pairs(first))


def test_a_ruined_id_counts_only_if_the_text_vouches_for_its_row(suggest):
    first = suggest()
    ruined = [first[0] | {"id": "2-Jan"}, first[1] | {"id": "3-Jan", "text": "another row"}]
    Path("a.json").write_text(json.dumps(ruined))
    warning = "a.json has 1 suggestion for no known row or tag ('3-Jan"
    assert suggest("a.json", warning=warning)[0] == first[1]


@pytest.mark.parametrize("content", ["", "row,tag,score\n", "[\n]\n"])
def test_a_file_with_no_suggestions_excludes_none(suggest, content):
    Path("a.json" if "[" in content else "a.csv").write_text(content)
    assert suggest(*Path().glob("a.*")) == suggest()


def test_no_excluded_file_is_overwritten(scantly, files):
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("row,tag\n1,true\n")
    options = ("--exclude", "a.csv", "--exclude", "b.csv", "-o", "b.csv")
    assert "would be overwritten" in scantly("suggest", *files, *options, status=1).err
