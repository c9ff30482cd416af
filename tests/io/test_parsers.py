"""The Rust parsers against their twins and the standard library, on text made of awkward pieces."""

import csv
import json
from io import StringIO
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reference import formats as twin
from scantly._core import formats
from scantly.io._cells import as_text

UNLIMITED = 2**40, ""
many = settings(max_examples=400, deadline=None)
DIALECTS = st.builds(
    lambda separator, more: {"delimiter": separator, "skipinitialspace": True, **more},
    st.sampled_from(",\t§"),
    st.sampled_from([{}, {"quoting": csv.QUOTE_NONE}, {"escapechar": "\\"}]),
)


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=24).map("".join)


TABLES = made_of(*'aé ,,\t§"""\\\n\n')


def fed(parser, texts):
    return [found for text in [*texts, None] for found in parser.push(text)]


def lines_of(text):
    return [line + "\n" for line in text.split("\n")]


@many
@given(made_of(*"aé,\0\n\n\r\ufeff\x1a", "\r\n", "```", "```csv\n"))
def test_line_ends_padding_and_fences(text):
    # A last line with no end is a block of its own, and a fence may close any block.
    text += "\n" if "```" in text else ""
    try:
        found = "".join(block for _, block in fed(formats.LineCutter(UNLIMITED), [text]))
    except ValueError:
        found = None
    assert found == twin.clean_text(text)


def test_padding_and_line_ends_may_span_two_pieces():
    pieces = ["a,b\nc\0", "\0,d\r", "\ne,f"]
    assert fed(formats.LineCutter(UNLIMITED), pieces) == [(1, "a,b\n"), (2, "c,d\n"), (3, "e,f\n")]


@many
@given(TABLES, DIALECTS, st.booleans())
def test_rows_are_those_of_the_csv_module(text, dialect, line_by_line):
    lines, splitter = lines_of(text), formats.RowSplitter(dialect, True, UNLIMITED)
    found = fed(splitter, lines if line_by_line else [text + "\n"])
    assert found == list(twin.rows(lines, dialect))


@many
@given(
    st.lists(st.tuples(*[TABLES.map(str.strip)] * 4), min_size=1), st.sampled_from(["\n", "\r\n"])
)
def test_a_copy_has_one_cell_replaced_and_one_added(rows, end):
    dialect, stream, new = {"delimiter": ","}, StringIO(), {}
    for kept, old, *cells in rows:
        new[stream.getvalue().count("\n") + 1] = cells
        csv.writer(stream, lineterminator="\n").writerow([old, kept])
    text = stream.getvalue().replace("\n", end)
    copy = formats.with_cells(text, dialect, ",", [0, None], new).replace(end, "\n")
    assert list(csv.reader(StringIO(copy))) == [[a, kept, b] for kept, _, a, b in rows]


WORDS = made_of(*'a{}[]",\\\n😀', "\\ud83d")
VALUES = st.recursive(
    WORDS | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(st.dictionaries(WORDS, VALUES, max_size=3) | WORDS), st.sampled_from([None, 1]))
def test_records_are_those_of_the_json_module(records, indent):
    lines = lines_of(json.dumps(records, indent=indent))
    found = fed(formats.RecordScanner(UNLIMITED, UNLIMITED), lines)
    assert [json.loads(text) for _, text in found] == records
    assert all(text.partition("\n")[0] in lines[line - 1] for line, text in found)


OBJECTS = st.dictionaries(WORDS, VALUES, max_size=3)


@given(st.lists(st.tuples(OBJECTS, OBJECTS)), st.sampled_from([None, 1]))
def test_a_copy_has_the_members_of_both_objects_in_order(pairs, indent):
    text = json.dumps([old for old, _ in pairs], indent=indent)
    copy = formats.with_members(text, [json.dumps(new, ensure_ascii=False) for _, new in pairs])
    assert json.dumps(json.loads(copy)) == json.dumps([old | new for old, new in pairs])


@pytest.mark.parametrize("broken", ['{"a": 1', '{"a": "b', '{"a": [1}'])
def test_a_broken_record_does_not_swallow_the_file(broken):
    scanner = formats.RecordScanner((40, "too long"), UNLIMITED)
    assert len(fed(scanner, [broken + "\n", '{"a": 2}\n' * 20])) >= 20


def test_half_an_emoji_is_replaced():
    [(_, text)] = fed(formats.RecordScanner(UNLIMITED, UNLIMITED), ['"\\ud83d\\ude00 \\uD83D"\n'])
    assert json.loads(text) == "😀 \ufffd"


@many
@given(made_of(*"aé_,;( \t\x1f", "__label__", "__LABEL__b", " __label__c"))
def test_fasttext_lines(line):
    if (expected := twin.fasttext_row(line)) is None:
        with pytest.raises(ValueError, match="line 7: __label__ has no tag"):
            formats.read_fasttext(line, first_line=7)
    else:
        row = ([7], [expected[0]], [expected[1]]) if line.strip() else ([], [], [])
        assert formats.read_fasttext(line, first_line=7) == row


@many
@given(made_of(*"<>a ,;|", "<b>", " #c", "http://d", "<x://e>", "__label__").map(str.strip))
def test_marked_tags(cell):
    assert getattr(formats.read_tags(cell), "items", None) == twin.marked_tags(cell)


@many
@given(
    st.floats() | st.integers(-(10**7), 10**7) | st.integers(-9999, 9999).map(lambda n: n / 1000),
    st.sampled_from(["0", "0.00", "#,##0.0#", "0.0%", "00-000", "General"])
    | made_of(*"000##,.%-/ $;", '"x"', "\\-", "\\.", "[Red]", "_)").map(lambda text: text[:8]),
)
def test_number_formats(value, pattern):
    assert formats.shown_number(value, pattern) == twin.shown_number(value, pattern)


@many
@given(made_of(*"=+-＠1.e|%a\\ \t\n\x1b\x85\u202e").map(lambda text: text[:6]))
def test_text_stays_text(text):
    assert formats.harmless_cell(text) == twin.harmless_cell(text)
    assert formats.visible(text) == twin.visible(text)
    line = formats.harmless_json(json.dumps(text, ensure_ascii=False))
    assert (json.loads(line), line) == (text, twin.visible(line))


@pytest.mark.parametrize("size", [1, 7, 999])
def test_merged_cells_are_found_across_pieces(size):
    xml = b'<c><x:f>1</x:f></c><mergeCell ref="A1:B3"/><mergeCell ref="AA1:AA20"/>'
    pieces = [xml[at : at + size] for at in range(0, len(xml), size)]
    assert formats.survey_sheet(pieces) == ({1: {0: (3, 1), 26: (20, 26)}}, True)
    assert formats.survey_sheet([b"<c><v>1</v></c><font>"]) == ({}, False)


NUMBERS = ["1,5", "1.5", "1,234", "1.234", "7", "", "NA", "rye", "[1, 2]", 2.5, None]


@many
@given(st.lists(st.sampled_from(NUMBERS), max_size=5))
def test_what_a_column_shows_of_its_numbers(cells):
    with_point, with_comma = (formats.read_numbers(cells, decimal=mark) for mark in ".,")
    assert formats.decimal_mark(cells) == twin.decimal_mark(cells, with_point, with_comma)
    are_numbers = twin.mostly_numbers(with_point, with_comma) or formats.vector_length(cells) > 0
    assert formats.holds_numbers(cells) == are_numbers


DATA = ["", " ", None, 7, 2.5, "12", "1,5", "=SUM(A1)", "rye", "iced tea", "a\nb", "---", "--+--"]
NOTES = ["Total", "(3 rows)", "Source: us", "Note: x", "Exported on Monday", "* rounded", "Legend"]


class Banner(list):
    pass


ROWS = st.lists(st.sampled_from(DATA + NOTES), min_size=1, max_size=3)
ROWS |= st.just(("",)) | ROWS.filter(lambda cells: len(cells) == 1).map(Banner)


@many
@given(st.lists(st.tuples(st.integers(1, 3), ROWS), max_size=6), st.integers(1, 3))
def test_the_rows_of_data_and_the_footer(steps, width):
    lines = accumulate(step for step, _ in steps)
    rows = [(line, cells) for line, (_, cells) in zip(lines, steps, strict=True)]
    body = formats.Body(iter(rows), width=width, banner=Banner, as_text=as_text)
    assert (list(body), body.footer()) == twin.body(rows, width, Banner)


def test_a_footer_is_at_most_twenty_rows():
    rows = [(1, ["rye", "a"]), *((line, [f"Note: {line}"]) for line in range(3, 30))]
    body = formats.Body(iter(rows), width=2, banner=Banner, as_text=as_text)
    assert (list(body), len(body.footer())) == (rows[:-20], 20)
