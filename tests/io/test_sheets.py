"""Tables that were laid out for people to read, and where their rows are."""

import csv
from io import BytesIO

import openpyxl
import pytest

from scantly import io

BODY = [(f"Pears of kind {n}", "fruit" if n % 2 else "trees") for n in range(6)]
TEXTS, TAGS = [text for text, _ in BODY], [[tag] for _, tag in BODY]
CSV = "text,tags\n" + "".join(f"{text},{tag}\n" for text, tag in BODY)


def workbook(rows, merged=(), formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    for cell, pattern in formats:
        book.active[cell].number_format = pattern
    book.save(file := BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(("heading", "options"), [("Tags", {}), ("Uses", {"tag_columns": "uses"})])
def test_a_heading_merged_over_columns_of_tags(read, heading, options):
    rows = [("Title", heading), ("Pears", "fruit", "trees", "jam"), ("Bikes", "sport")]
    data = read(workbook(rows, ["B1:D1"]), **options)
    assert data.tags == [["fruit", "trees", "jam"], ["sport"]]
    assert read(workbook(rows, ["B1:D1"]), like=data).tags == data.tags


@pytest.mark.parametrize(
    ("header", "merged"),
    [
        ([("Title", "Tags"), (None, "First", "Second")], ["A1:A2", "B1:C1"]),
        ([("Title", "Tags"), (None, "First", "Second")], []),
        ([("Record", "Indexing"), ("Title", "Tag 1", "Tag 2")], ["B1:C1"]),
        ([(None, "Tags"), ("Title", "Main", "Other")], ["B1:C1"]),
    ],
)
def test_a_header_of_two_rows(read, header, merged):
    data = read(
        workbook([*header, *((*row, "more"[: n % 2 * 4]) for n, row in enumerate(BODY))], merged)
    )
    assert (data.X, data.tags[:2]) == (TEXTS, [["trees"], ["fruit", "more"]])
    assert (data.origin["header_lines"], data.lines[0]) == ([1, 2], 3)


def test_a_heading_over_columns_of_zeros_and_ones(read):
    rows = [("Title", "Tags"), (None, "fruit", "trees")]
    rows += [(text, n % 2, 1 - n % 2) for n, text in enumerate(TEXTS)]
    assert read(workbook(rows, ["A1:A2", "B1:C1"])).tags == TAGS


@pytest.mark.parametrize(
    ("value", "pattern", "shown"),
    [
        (3.1, "0.00", "3.10"),
        (5.5, "000.0", "005.5"),
        (2.5, "0", "3"),
        (0.25, "0%", "25%"),
        (1234, "00\\-000", "01-234"),
        (7, '"K"00', "K07"),
        (0.1 + 0.2, "General", "0.3"),
    ],
)
def test_a_number_is_the_tag_that_its_format_shows(read, value, pattern, shown):
    content = workbook(
        [("size", "tags"), (value, value)], formats=[("A2", pattern), ("B2", pattern)]
    )
    data = read(content)
    assert (data.tags, data.X[0, 0]) == ([[shown]], pytest.approx(value))


@pytest.mark.parametrize("error", ["#REF!", "#NAME?", "#DIV/0!"])
def test_an_error_cell_is_empty(read, error):
    for content in (workbook([("text", "tags"), *BODY, ("Plums", error)]), f"{CSV}Plums,{error}"):
        with pytest.warns(UserWarning, match="read as empty cells: '#"):
            assert read(content).tags == [*TAGS, []]


@pytest.mark.parametrize(
    "footer",
    [
        "\nSource: our orchard,\nNote: a few are guesses,\n",
        "\nSource: our orchard, north side\n",
        "\nSources: our orchard, north side, and others\nAll figures are rough\n",
        "Notes: none,\n",
        "Source: our orchard, north side\n",
        "\nPrepared by the gardeners, May 2024\n",
        "\nNotes\n1. A few are guesses\n",
        ",\n* Not yet checked,\n",
    ],
)
def test_notes_under_a_table_are_not_rows(read, footer):
    for content in (CSV + footer, workbook(csv.reader((CSV + footer).splitlines()))):
        data = read(content)
        assert (data.X, data.tags) == (TEXTS, TAGS)
        assert any("footer is skipped" in note for note in data.notes)


def test_rows_that_only_resemble_notes_stay(read):
    assert read(CSV + "Note: buy pears,fruit\n").X[-1] == "Note: buy pears"
    assert read(CSV + "\nSource: the Nile,\nPlums,fruit\n").X[-2:] == ["Source: the Nile", "Plums"]
    assert len(read(CSV.replace("Pears", "Source: pears"))) == 6
    assert read(CSV + "\nNot tagged yet,\n").X[-1] == "Not tagged yet"


def test_a_merged_line_under_a_table_is_a_note(read):
    assert read(workbook([("text", "tags"), *BODY, ("All are rough",)], ["A8:B8"])).X == TEXTS


@pytest.mark.parametrize("second", [(None, "Main"), ("(required)", "(one; or more)")])
def test_a_second_row_under_single_headings(read, second):
    data = read(workbook([("Title", "Tags"), second, *BODY], [] if second[0] else ["A1:A2"]))
    assert (data.X, data.tags) == (TEXTS, TAGS)


def test_unnamed_columns_beside_the_tags_are_pointed_out(read):
    with pytest.warns(UserWarning, match="may hold more tags"):
        read("Title,Tags,\nPears,fruit,trees\nPlums,fruit,trees\n")


def test_a_stray_quote_that_swallows_rows_is_reported(read):
    content = CSV.replace("Pears of kind 1", '"Best pears').replace("kind 4", 'size 4"')
    with pytest.warns(UserWarning, match="stray quote.*lines 3 to 6.*`quotes=`"):
        read(content)
    assert len(read(content, quotes=False)) == 6


def test_rows_know_their_place(write, read, small_pieces):
    content = 'Orchard\n\ntext;tags\n"Two\nlines";a\n\nPlums;b\n' + "Figs;a\n" * 4 + "Total;6\n"
    data = read(content.encode("utf-16"))
    assert (data.lines, data.origin["header_lines"]) == ([4, 7, 8, 9, 10, 11], [3])
    assert (data.origin["encoding"], data.origin["dialect"]["delimiter"]) == ("UTF-16", ";")
    assert [part.lines for part in io.read_batches(write(content), 5)][1] == [11]
    sheet = read(workbook([(), ("text", "tags"), BODY[0], (), BODY[1]]))
    assert (sheet.lines, sheet.origin["sheet"]) == ([3, 5], "Sheet")
    assert read('{"text": "a"}\n\n{"text": "b"}\n').lines == [1, 3]


def test_columns_added_by_fill_are_not_learnt_from(read):
    header = "size,kind,suggested,confidence,flag,suggested_2,confidence_2\n"
    data = read(header + "1.5,a,a,0.9,,a,0.8\n2.5,a,a,0.7,unsure,a,0.6\n")
    assert (data.feature_names, data.tags) == (["size"], [["a"], ["a"]])
