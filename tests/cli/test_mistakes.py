"""Mistakes get one line, and users' text stays text."""

import csv
import json
from io import StringIO
from pathlib import Path

import pytest

HOSTILE = [
    "=1+1",
    "+x",
    "-x",
    "@x",
    "\x1b[31mred",
    "\x9b2J",
    "[bold]b[/]",
    "[/x]",
    ":smile:",
    "a|b",
]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("trian", "No such command 'trian'"),
        ("train DATA", "Missing option"),
        ("train DATA -o m --task other", "'other' is not one of"),
        ("train nothing.csv -o m", "nothing.csv: No such file"),
        ("train DATA -o nowhere/m", "there is no folder nowhere"),
        ("train DATA -o DATA", "would be overwritten"),
        ("train DATA -o .", "is a folder"),
        ("train MODEL -o m", "a model, where data was expected"),
        ("train DATA -o m --tags tag", "name the right ones with --tag-columns. Is it 'tags'?"),
        ("train DATA -o m --encoding klingon", "--encoding 'klingon'"),
        ("train DATA -o m --limit max_rows=9", "raise it with --limit max_rows=N"),
        ("train DATA -o m --limit rows=9", "one of max_bytes"),
        ("train DATA -o m --jobs 0", "jobs"),
        ("train DATA -o m --seed -1", "at least 0"),
        ("train other.csv -o m", "no column of tags was found among 'body', 'kind'"),
        ("train untagged.csv -o m", "'tags' holds none"),
        ("train one.csv -o m --task classify", "only one class"),
        ("train gap.arff -o m", "'x' has a missing value"),
        ("predict DATA MODEL", "is not a scantly model"),
        ("predict cut.scantly DATA", "is damaged: it is cut off"),
        ("predict MODEL other.csv", "no column 'title'"),
        ("predict MODEL DATA --text x", "not both"),
        ("predict MODEL DATA -o out.xlsx", "results go to .csv"),
        ("predict MODEL DATA -k 0", "--top-k"),
        ("predict MODEL", "it is empty"),
        ("predict MODEL numbers.txt", "takes text"),
        ("evaluate MODEL untagged.csv", "has no tags"),
        ("evaluate MODEL one.csv", "None of the file's labels ('a')"),
        ("suggest MODEL DATA --exclude other.csv", "must have the columns 'tag' and 'row'"),
        ("explain MODEL DATA --row 999", "the input has 150 rows"),
        ("explain MODEL --text x --tag soap", "The closest are 'soup'"),
    ],
)
def test_a_mistake_gets_one_line(scantly, tagger, recipes, command, message):
    Path("other.csv").write_text("body,kind\ntea,a\nrye,b\n")
    Path("untagged.csv").write_text("title,tags\ntea,\n")
    Path("one.csv").write_text("title,tags\ntea,a\nrye,a\nleek,\n")
    Path("numbers.txt").write_text("1 0:1 2:1\n")
    Path("gap.arff").write_text("@attribute x real\n@attribute c {a,b}\n@data\n{0 ?}\n")
    Path("cut.scantly").write_bytes(tagger.read_bytes()[:-1])
    arguments = [{"DATA": recipes, "MODEL": tagger}.get(word, word) for word in command.split()]
    result = scantly(*arguments, status=None)
    assert result.status in (1, 2)
    assert result.out == ""
    assert result.err.count("Error") == 1
    last = result.err.splitlines()[-1]
    assert last.startswith("Error: ")
    assert message in last
    assert not Path("m").exists()


def test_text_in_place_of_a_file_points_to_the_option(scantly, tagger):
    assert "use --text" in scantly("predict", tagger, "How long to bake rye?", status=1).err


def test_a_fault_late_in_the_input_leaves_the_old_output(scantly, tagger):
    Path("new.csv").write_text("id,title\n" + "1,tea\n" * 50_001 + "2,tea,surplus\n")
    Path("out.csv").write_text("old")
    assert "line 50003" in scantly("predict", tagger, "new.csv", "-o", "out.csv", status=1).err
    assert Path("out.csv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["new.csv", "out.csv"]


@pytest.fixture
def hostile(scantly):
    records = [
        {"id": f"{tag}{n}", "text": f"{tag} word{place} other{n}", "tags": [tag]}
        for place, tag in enumerate(HOSTILE)
        for n in range(8)
    ]
    Path("a.json").write_text(json.dumps(records))
    scantly("train", "a.json", "-o", "model")


@pytest.mark.usefixtures("hostile")
def test_no_cell_of_csv_is_a_formula_and_json_is_exact(scantly):
    scantly("evaluate", "model", "a.json", "-o", "each.csv")
    outputs = [scantly(command, "model", "a.json").out for command in ("predict", "suggest")]
    for text in [*outputs, Path("each.csv").read_text()]:
        cells = [cell for row in csv.reader(StringIO(text)) for cell in row]
        assert any(cell.startswith("'") for cell in cells)
        assert all(cell.isprintable() and not cell.startswith(tuple("=+-@")) for cell in cells)
    assert scantly("predict", "model", "a.json", "-k", 1).rows()[-1]["tags"] == '["a|b"]'
    result = scantly("predict", "model", "a.json", "-k", 1, "--format", "json")
    assert [record["tags"][0] for record in result.json()[::8]] == HOSTILE
    assert result.out.replace("\n", "").isprintable()


@pytest.mark.usefixtures("hostile")
def test_the_terminal_shows_escapes_and_markup_as_text(scantly):
    shown = scantly("predict", "model", "a.json", "--format", "table").out
    assert all(text in shown for text in (r"\x1b[31mred", "[bold]b[/]", "[/x]", ":smile:"))
    for arguments, status in [
        (("suggest", "model", "a.json", "--format", "table"), 0),
        (("explain", "model", "a.json", "--row", 33, "--format", "table"), 0),
        (("evaluate", "model", "a.json", "--plots", "plots"), 0),
        (("info", "model"), 0),
        (("info", "a.json"), 0),
        (("info", "\x1b[2J[/x].csv"), 1),
    ]:
        result = scantly(*arguments, status=status)
        assert (shown + result.out + result.err).replace("\n", "").isprintable()
