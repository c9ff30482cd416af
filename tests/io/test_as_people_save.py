"""One small table, saved in many ways, must always read the same."""

import bz2
import csv
import gzip
import json
import lzma
import unicodedata
import zipfile
from io import BytesIO, StringIO

import openpyxl
import pandas as pd
import pytest

from scantly import io

TEXTS = ["Crème brûlée, the easy way", 'To "temper"; or not', "Two\nlines", "No tags", "=1+1"]
TAGS = [["dessert", "French food"], ["dessert"], ["007", "NA"], [], ["null", "dessert"]]
RECORDS = [{"text": text, "tags": tags} for text, tags in zip(TEXTS, TAGS, strict=True)]
FRAME = pd.DataFrame(RECORDS)


def rows(join=";".join, header=("text", "tags")):
    return [list(header), *([text, join(tags)] for text, tags in zip(TEXTS, TAGS, strict=True))]


def delimited(table, **dialect):
    file = StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(table)
    return file.getvalue()


def workbook(*sheets, change=lambda sheet: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for table in sheets:
        sheet = book.create_sheet()
        for row in table:
            sheet.append(row)
    change(sheet)
    book.save(file := BytesIO())
    return file.getvalue()


def zipped(text):
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/data.csv", text)
        archive.writestr("__MACOSX/._data.csv", "")
    return file.getvalue()


CSV = delimited(rows())
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)

TABLES = {
    "plain": CSV,
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "doubled cr": CSV.replace("\n", "\r\r\n"),
    "no last line end": CSV.rstrip(),
    "ctrl-z": CSV + "\x1a",
    "nfd": unicodedata.normalize("NFD", CSV),
    "no-break spaces": CSV.replace(" ", "\xa0"),
    "nul padding": CSV.replace("No tags", "No tags\0\0"),
    "code fence": f"```csv\n{CSV}```\n",
    "semicolons": delimited(rows(", ".join), delimiter=";"),
    "semicolons twice": delimited(rows(), delimiter=";"),
    "sep line": "sep=;\n" + delimited(rows(), delimiter=";"),
    "tabs": delimited(rows(), delimiter="\t"),
    "bars": delimited(rows(), delimiter="|"),
    "all quoted": delimited(rows(), quoting=csv.QUOTE_ALL),
    "backslashes": CSV.replace('""', '\\"'),
    "space before quote": delimited(rows(), quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "title": "Recipes of spring\n\n" + CSV,
    "title with a comma": "Recipes, spring\n\n" + CSV,
    "padded title": "Recipes,\n,\n" + CSV,
    "export details": "# Exported: today\nSubject:,Food\n\n" + CSV,
    "empty rows": CSV.replace("No tags", "\n,\n  \nNo tags") + ",\n\n",
    "short row": CSV.replace("No tags,", "No tags"),
    "trailing separator": delimited([[*row, ""] for row in rows()]),
    "repeated header": CSV.replace("No tags", "text,tags\nNo tags"),
    "footer": CSV + "\nExported on 2 May\n",
    "rule": CSV.replace("\n", "\n---,:---\n", 1),
    "total": CSV + "Total,5\n",
    "header case": delimited(rows(header=(" TEXT ", "Tag(s):"))),
    "other names": delimited(rows(header=("Title", "Subject Headings"))),
    "no header": delimited(rows()[1:]),
    "title and no header": "Recipes\n\n" + delimited(rows()[1:], delimiter="\t"),
    "reversed": delimited([row[::-1] for row in rows()]),
    "extra column": delimited([[*row, "checked"] for row in rows()]),
    "spaces around tags": delimited(rows(lambda tags: " " + " ; ".join(tags) + " ;")),
    "tags on lines": delimited(rows("\n".join)),
    "tags with bars": delimited(rows("|".join)),
    "json lists": delimited(rows(json.dumps)),
    "tuples": delimited(rows(lambda tags: str(tuple(tags)))),
    "numpy lists": delimited(rows(lambda tags: str(tags).replace(",", ""))),
    "angle brackets": delimited(rows(lambda tags: "".join(f"<{tag}>" for tag in tags))),
    "pandas": FRAME.to_csv(),
    "numbered columns": delimited(
        [["text", "Tag 1", "Tag 2"], *([r["text"], *r["tags"]] for r in RECORDS)]
    ),
}
JSON = {
    "lines": JSONL,
    "empty lines": JSONL.replace("\n", "\r\n\r\n"),
    "list": json.dumps(RECORDS),
    "indented": json.dumps(RECORDS, indent=2),
    "indented records": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"version": 1, "data": RECORDS}, indent=1),
    "nested": json.dumps([{"meta": {"Title": r["text"]}, "tags": r["tags"]} for r in RECORDS]),
    "key case": JSONL.replace('"tags"', '"Tags"', 2),
    "null": JSONL.replace("[]", "null"),
    "nan": JSONL.replace("[]", "NaN"),
    "missing key": JSONL.replace(', "tags": []', ""),
    "joined tags": json.dumps([r | {"tags": ",".join(r["tags"])} for r in RECORDS]),
    "objects": json.dumps([r | {"tags": [{"name": t} for t in r["tags"]]} for r in RECORDS]),
    "by columns": json.dumps({"text": TEXTS, "tags": TAGS}),
    **{name: FRAME.to_json(orient=name) for name in ("columns", "index", "split", "table")},
}
BINARY = {
    "xlsx": workbook(rows()),
    "xlsx with a title": workbook([["Recipes"], [], *([None, *row] for row in rows())]),
    "xlsx after a cover": workbook([["Read me"], ["The data follows"]], rows()),
    "parquet": FRAME.to_parquet(),
    **{
        f"parquet in {name}": FRAME.to_parquet(use_dictionary=False, column_encoding=name)
        for name in ("DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY")
    },
    "parquet with categories": FRAME.astype({"text": "category"}).to_parquet(),
}
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
PACKINGS = [gzip.compress, bz2.compress, lzma.compress, zipped]


def assert_same(data):
    assert (data.X, data.tags) == (TEXTS, TAGS)


@pytest.mark.parametrize("way", TABLES)
def test_delimited_text(read, way):
    assert_same(read(TABLES[way]))


@pytest.mark.parametrize("way", JSON)
def test_json(read, way):
    assert_same(read(JSON[way], "data.json"))


@pytest.mark.parametrize("way", BINARY)
def test_workbooks_and_parquet_whatever_their_names(read, way):
    assert_same(read(BINARY[way], "data.csv"))


@pytest.mark.parametrize("text", [CSV, JSONL], ids=["csv", "jsonl"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_encodings(read, small_pieces, text, encoding):
    assert_same(read(text.replace("\n", "\r\n").encode(encoding), "data"))


@pytest.mark.parametrize("pack", PACKINGS)
def test_compression(read, pack):
    assert_same(read(pack(CSV.encode()), "data"))
    with pytest.raises(io.ReadError, match="damaged or cut off"):
        read(pack(CSV.encode())[:-30], "data")


@pytest.mark.parametrize("padding", [0, 8])
def test_xz_of_several_streams(read, padding):
    first, second = (lzma.compress(part.encode()) + bytes(padding) for part in (CSV[:40], CSV[40:]))
    assert_same(read(first + second, "data"))
    with pytest.raises(io.ReadError, match="damaged or cut off"):
        read(first + b"x" + second[1:], "data")


def test_a_stream():
    assert_same(io.read(BytesIO(gzip.compress(CSV.encode()))))


def test_an_encoding_may_show_late(read, monkeypatch):
    monkeypatch.setattr("scantly.io._source.CHUNK", 4096)
    text = "text,tags\n" + "plain words,a\n" * 999 + "café – “ok”,b\n"
    assert read(text).X[-1] == "café – “ok”"
    data = read(text.encode("cp1252"))
    assert data.X[-1] == "café – “ok”"
    assert any("Windows-1252, a guess" in note and "`encoding=`" in note for note in data.notes)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Ржаной хлеб на закваске и холодный чай", "cp1251"),
        ("Żółty ser, świeże masło i gorąca herbata", "cp1250"),
        ("Sıcak çay ve yağlı beyaz peynir ile kahvaltı yapmış", "cp1254"),
        ("ライ麦のパンと冷たいお茶の作り方です", "shift_jis"),
        ("黑麦面包和冰茶的做法很简单", "gbk"),
    ],
)
def test_a_guessed_code_page_is_named(read, text, encoding):
    content = ("text\ttags\n" + f"{text}\tfood\n" * 5).encode(encoding)
    with pytest.warns(UserWarning, match=r"Encoding: \S+, a guess.*`encoding=`"):
        assert read(content).X[0] == text
    named = read(content, encoding=encoding)
    assert (named.X[0], any("guess" in note for note in named.notes)) == (text, False)


def test_decoding_is_strict(read, small_pieces):
    content = ("text,tags\n" + "café,a\n" * 99).encode() + "café,b\n".encode("cp1252")
    with pytest.raises(io.ReadError, match=r"line 101: the text is not valid UTF-8.*`encoding=`"):
        read(content)


def test_a_very_long_cell(read):
    assert read(f'text,tags\n"{"word, " * 10**6}",a\nshort,b\n').X[0] == ("word, " * 10**6).strip()


def test_half_an_emoji_becomes_a_replacement_character(read):
    assert read('{"text": "cut \\ud83d", "tags": ["\\ud83d\\ude00"]}').X == ["cut \ufffd"]


def test_cells_are_read_as_the_workbook_shows_them(read):
    def change(sheet):
        sheet["B2"].number_format = "000"
        sheet.merge_cells("B3:B4")

    table = [
        ["text", "tags"],
        ["a_x000D_\nb", 7],
        [1984, "novel"],
        ["c"],
        ["d", 2.0],
        ["e", "#N/A"],
    ]
    data = read(workbook(table, change=change), "a.xlsx")
    assert data.X == ["a\nb", "1984", "c", "d", "e"]
    assert data.tags == [["007"], ["novel"], ["novel"], ["2"], []]


def test_a_sheet_can_be_named(read):
    content = workbook(rows(), [["text", "tags"], ["other", "x"]])
    assert read(content, "a.xlsx", sheet="sheet1").X == ["other"]
    with pytest.raises(io.ReadError, match="no sheet 'nope', only 'Sheet', 'Sheet1'"):
        read(content, "a.xlsx", sheet="nope")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "it is empty"),
        ("text,tags\n", "a.csv", "no rows"),
        ("text,tags\na,b\nc, unquoted,d\n", "a.csv", "line 3: the row has 3 cells.*Put quotes"),
        ('text,tags\n"open,b\nc,d\n', "a.csv", "line 2: a quote in this row is never closed"),
        ('text,tags\n"a" b,c\n', "a.csv", "line 2: a quote .*`quotes=`"),
        ("text,tags\na,b\n" + "\0" * 999, "a.csv", "line 3: it holds a NUL"),
        (JSONL + '{"text": "a",}\n', "a.jsonl", "line 6: bad JSON"),
        (JSONL + '{"text": "a"', "a.jsonl", "line 6: the file ends within"),
        (json.dumps(RECORDS)[:-1], "a.json", "never closed"),
        ('["text"]\n["a"]', "a.jsonl", "line 2: expected an object"),
        ("[1, 2]", "a.json", "expected an object"),
        (BINARY["xlsx"][:-99], "a.xlsx", "damaged or cut off"),
        (BINARY["parquet"][:-99], "a.parquet", "damaged or cut off"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "a.xls", "Save it as .xlsx or CSV"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_named(read, content, name, message):
    with pytest.raises(io.ReadError, match=f"{name}.*{message}"):
        read(content, name)
