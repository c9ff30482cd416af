"""The Rust editor of a workbook's XML against expat, on the least that counts as a workbook."""

import re
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reference import formats as twin
from scantly._core.formats import Book
from scantly._workflow.writeback.cells import Look

LINK = '<link Id="{0}" Type="a/{0}" Target="{1}"/>'
TO_PARTS = LINK.format("worksheet", "./../sheet.xml") + LINK.format("styles", "styles.xml")
PARTS = {
    "_rels/.rels": f"<links>{LINK.format('officeDocument', '/xl/book.xml')}</links>".encode(),
    "xl/book.xml": b'<book><sheets><sheet name="Rows" r:id="worksheet"/></sheets></book>',
    "xl/_rels/book.xml.rels": f"<links>{TO_PARTS}</links>".encode(),
}
PLAIN = b'<a xmlns="b"><sheetData><row r="1"></row></sheetData></a>'


def with_cell(xml, cell):
    book = Book(PARTS | {"sheet.xml": xml}, sheet="Rows", header=None, rows=[1], our_sheet=None)
    return book.with_columns({"new": [cell]}, [], Look())["sheet.xml"]


def test_expat_finds_the_old_elements_and_the_new():
    xml = (
        "\ufeff<?xml version='1.0'?><x:a xmlns:x='é'><!-- <b> -->"
        "<x:dimension r='1>&amp;\n&#10;\"&lt;' ref='A1'/><![CDATA[<d>]]><d ><e\n/>&lt;</d >"
        "<x:sheetData><x:row><x:c><x:v>7</x:v></x:c></x:row></x:sheetData></x:a>\n"
    ).encode()
    copy = with_cell(xml, 2)
    old, new = ([element[:2] for element in twin.xml_elements(each)] for each in (xml, copy))
    old[1][1]["ref"] = "A1:B1"
    widths = [("x:cols", {}), ("x:col", {"width": "5", "customWidth": "1", "min": "2", "max": "2"})]
    assert new == [*old[:4], *widths, *old[4:], ("x:c", {"r": "B1"}), ("x:v", {})]
    assert b"<![CDATA[<d>]]><d ><e\n/>&lt;</d >" in copy


@given(st.lists(st.sampled_from([*"_é<\n\0\ud800\uffff", "x0041", "_x000D_"]), min_size=1))
def test_a_workbook_stores_any_text(pieces):
    stored = re.search(r"(?s)<t [^>]*>(.*)</t>", with_cell(PLAIN, "".join(pieces)).decode())
    assert stored[1] == escape(twin.stored_text("".join(pieces)))


@pytest.mark.parametrize("xml", [b"", b"<a><b></a>", b"<a>", b"</a>", b"<!DOCTYPE a><a/>", b"\xff"])
def test_damaged_xml_is_refused(xml):
    with pytest.raises(ValueError, match=r"XML|ill-formed"):
        with_cell(xml, "a")


@pytest.mark.parametrize(
    "part", ['<dimension ref="A1:$$1?"/>', "<autoFilter/>", '<cols><col min="x" max="2"/></cols>']
)
def test_a_part_that_makes_no_sense_is_refused(part):
    with pytest.raises(ValueError, match="has no"):
        with_cell(PLAIN.replace(b"<sheetData>", f"{part}<sheetData>".encode()), "a")
