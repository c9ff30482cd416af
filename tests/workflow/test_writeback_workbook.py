"""A copy of a workbook has new cells in one sheet, and is otherwise the same bytes."""

import datetime
import re
from zipfile import ZipFile

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from scantly import io
from scantly._workflow.writeback import Original

SHEET = "xl/worksheets/sheet2.xml"
NEW = {"suggested": ["=1+1", ["a", "<b>&_x0041_"], None], "confidence": [0.5, 0.25, None]}


@pytest.fixture
def book():
    """The table is on the second sheet, below a title, with an empty row within it."""
    book = Workbook()
    book.active["A1"] = "=SUM(Rows!C4:C7)"
    sheet = book.create_sheet("Rows")
    for row in [
        ["Our list"],
        [],
        ["text", "tags", "price", "added"],
        ["rye loaf", "a; b", 2.5, datetime.date(2020, 1, 2)],
        [],
        ["iced tea", None, "=C4*2"],
        ["leek soup", "b"],
    ]:
        sheet.append(row)
    sheet.merge_cells("A1:H1")
    sheet["D3"].font, sheet["C4"].number_format = Font(bold=True), "0.00"
    sheet["A4"].comment = Comment("Sells well", "us")
    (chart := BarChart()).add_data(Reference(sheet, 3, 4, 3, 7))
    sheet.add_chart(chart, "K2")
    return book


def parts(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def copied(book, tmp_path):
    """Saves the book, with its parts changed as another program would write them, and copies it."""

    def run(change=dict):
        path, output = tmp_path / "a.xlsx", tmp_path / "b.xlsx"
        book.save(path)
        changed = change(parts(path))
        with ZipFile(path, "w") as archive:
            for name, content in changed.items():
                archive.writestr(name, content)
        original = Original(path, io.read(path))
        original.write(output, NEW)
        return load_workbook(output)["Rows"], original.check(output)

    return run


def column(sheet, letter):
    return [cell.value for cell in sheet[letter]][2:]


def assert_added(sheet, first, second):
    escaped = "a; <b>&_x005F_x0041_"
    assert column(sheet, first) == ["suggested", "=1+1", None, escaped, None]
    assert column(sheet, second) == ["confidence", 0.5, None, 0.25, None]
    assert sheet[f"{first}4"].data_type == "s"


def test_only_one_part_changes_and_its_old_cells_do_not(copied, tmp_path):
    def with_a_result(found):
        sheet, n = re.subn(rb"(<f>C4\*2</f>)<v ?(/>|></v>)", rb"\1<v>5</v>", found[SHEET])
        assert n == 1
        return found | {SHEET: sheet, "customXml/unknown.xml": b"<kept/>"}

    sheet, notices = copied(with_a_result)
    assert_added(sheet, "E", "F")
    assert (notices, sheet["E3"].font.bold) == ([], True)
    before, after = parts(tmp_path / "a.xlsx"), parts(tmp_path / "b.xlsx")
    assert [name for name in before | after if before[name] != after[name]] == [SHEET]
    old_cells = re.findall(rb"<c .*?(?:</c>|(?<=\")\s?/>)", before[SHEET])
    assert len(old_cells) > 10
    assert all(cell in after[SHEET] for cell in old_cells)
    assert load_workbook(tmp_path / "b.xlsx", data_only=True)["Rows"]["C6"].value == 5


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
        lambda xml: re.sub(rb'(?<=<c) r="[AB][347]"', b"", xml),
        lambda xml: xml.replace(b"><c ", b">\n  <!-- <c> -->\n  <c "),
        lambda xml: xml.replace(b"<row ", b"<row spans='1:4' "),
    ],
    ids=["prefixes", "implied places", "indented", "spans"],
)
def test_other_programs_spell_the_xml_in_other_ways(copied, rewrite):
    assert_added(copied(lambda found: found | {SHEET: rewrite(found[SHEET])})[0], "E", "F")


def test_formats_to_the_right_do_not_push_the_columns_away_or_hide_them(book, copied):
    for letter in "EFGZ":
        book["Rows"][f"{letter}4"].fill = PatternFill("solid", fgColor="FFEE00")
    book["Rows"].column_dimensions.group("D", "Z", hidden=True)
    sheet, _ = copied()
    assert_added(sheet, "E", "F")
    assert sheet["E4"].fill.fgColor.rgb == sheet["Z4"].fill.fgColor.rgb == "00FFEE00"
    spans = [(each.min, each.max, each.hidden) for each in sheet.column_dimensions.values()]
    assert spans == [(4, 4, True), (5, 5, False), (6, 6, False), (7, 26, True)]


def test_a_table_takes_in_the_new_columns(book, copied):
    book["Rows"].add_table(Table(displayName="Items", ref="A3:D7"))
    table = copied()[0].tables["Items"]
    assert table.ref == table.autoFilter.ref == "A3:F7"
    assert table.column_names[3:] == ["added", "suggested", "confidence"]
    assert [each.id for each in table.tableColumns] == [1, 2, 3, 4, 5, 6]


def test_so_does_a_filter(book, copied, tmp_path):
    book["Rows"].auto_filter.ref = "A3:D7"
    assert copied()[0].auto_filter.ref == "A3:F7"
    assert b"$A$3:$F$7" in parts(tmp_path / "b.xlsx")["xl/workbook.xml"]


def test_a_remark_at_the_right_stays_and_a_filter_that_cannot_grow_is_named(book, copied):
    book["Rows"]["F6"], book["Rows"].auto_filter.ref = "ask about this", "A3:D7"
    sheet, (notice,) = copied()
    assert_added(sheet, "G", "H")
    assert (sheet["F6"].value, sheet.auto_filter.ref) == ("ask about this", "A3:D7")
    assert "The filter at A3:D7" in notice


def test_a_signature_is_said_to_be_lost(copied):
    kind = "http://schemas.openxmlformats.org/package/2006/relationships/digital-signature/origin"
    link = f'<Relationship Id="s" Type="{kind}" Target="_xmlsignatures/origin.sigs"/></Rel'.encode()
    _, (notice,) = copied(
        lambda old: old | {"_rels/.rels": old["_rels/.rels"].replace(b"</Rel", link)}
    )
    assert "signature" in notice
