"""What Label Studio, doccano, Prodigy, Zotero, Annif and fastText write."""

import csv
import json

import pandas as pd
import pytest

from scantly import io

TEXTS = ["Pruning pear trees", "Oiling a chain", "Bikes in the shed", "Not yet seen", "Sowing peas"]
TAGS = [["garden work"], ["bikes, old"], ["bikes, old", "garden work"], [], ["garden work"]]
ROWS = list(enumerate(zip(TEXTS, TAGS, strict=True), 1))


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def annotation(choices, control="area", kind="choices", **more):
    result = {"from_name": control, "to_name": "body", "type": kind, "value": {kind: choices}}
    return {"id": 9, "was_cancelled": False, "result": [result] * bool(choices)} | more


def task(number, text, *annotations):
    counters = {"total_annotations": 1, "cancelled_annotations": 0, "project": 1}
    guess = {"predictions": [annotation(["a guess"])]}
    return {"id": number, "annotations": annotations, "data": {"post": text}} | guess | counters


def flat_tasks(encode):
    log = {"annotator": "a@example.org", "annotation_id": 3, "lead_time": 1.5}
    return [
        {"post": text, "id": n, "created_at": "2024-05-01T10:00:00Z"}
        | log
        | ({"area": tags[0] if len(tags) == 1 else encode({"choices": tags})} if tags else {})
        for n, (text, tags) in ROWS
    ]


def table(records, **options):
    return pd.DataFrame(records).to_csv(index=False, **options)


ZOTERO = {"Item Type": "book", "Author": "Roe, J.", "Notes": "mine", "Automatic Tags": "Misc"}
EXPORTS = {
    "studio.json": json.dumps([task(n, text, annotation(tags)) for n, (text, tags) in ROWS]),
    "studio-min.json": json.dumps(flat_tasks(dict)),
    "studio.csv": table(flat_tasks(json.dumps)),
    "studio.tsv": table(flat_tasks(json.dumps), sep="\t"),
    "studio-cut-down.csv": table(flat_tasks(json.dumps), columns=["post", "area"]),
    "doccano.csv": table(
        {"id": n, "text": text, "label": "#".join(tags), "Comments": []} for n, (text, tags) in ROWS
    ),
    "doccano-early.csv": table(
        {"id": n, "data": text, "label": "#".join(tags)} for n, (text, tags) in ROWS
    ),
    "doccano-retyped.csv": table(
        {"ID": n, "Text": text, "Label": "#".join(tags), "comments": []} for n, (text, tags) in ROWS
    ),
    "doccano.jsonl": lines(
        {"id": n, "text": text, "label": tags, "Comments": ["hm"]} for n, (text, tags) in ROWS
    ),
    "doccano-intents.jsonl": lines(
        {"id": n, "text": text, "cats": tags, "entities": [[0, 4, "X"]]} for n, (text, tags) in ROWS
    ),
    "prodigy.jsonl": lines(
        {"text": text, "options": [{"id": "x", "text": "X"}], "accept": tags, "answer": "accept"}
        | {"meta": {"title": "feed"}, "_view_id": "choice", "_input_hash": n}
        for n, (text, tags) in ROWS
    ),
    "zotero.csv": table(
        {"Key": f"K{n}", "Title": text, "Abstract Note": "", "Manual Tags": "; ".join(tags)}
        | ZOTERO
        for n, (text, tags) in ROWS
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.filterwarnings("error")
def test_every_export_gives_the_same_rows(read, name):
    data = read(EXPORTS[name], name)
    assert (data.X, data.tags, data.rejected) == (TEXTS, TAGS, [[]] * 5)


@pytest.mark.parametrize("first", ["studio.json", "studio.csv"])
@pytest.mark.parametrize("later", ["studio.json", "studio-min.json", "studio.csv"])
def test_label_studios_forms_serve_one_model(read, first, later):
    data = read(EXPORTS[later], later, like=read(EXPORTS[first], first))
    assert (data.X, data.tags) == (TEXTS, TAGS)


def test_label_studio_annotations_are_weighed(read):
    tasks = [
        task(1, "skipped", annotation(["a"], was_cancelled=True)),
        task(2, "two people", annotation(["a"]), annotation(["b"])),
        task(3, "settled", annotation(["a"]), annotation(["b"], ground_truth=True)),
        task(4, "nested", annotation([["a", "b"], ["c"]], "tree", "taxonomy")),
    ]
    assert read(json.dumps(tasks)).tags == [[], ["a", "b"], ["b"], ["a / b", "c"]]
    assert read(json.dumps(tasks), tag_columns="tree").tags == [[], [], [], ["a / b", "c"]]
    assert read(json.dumps(tasks[1])).tags == [["a", "b"]]


def test_label_studios_predictions_are_not_labels(read):
    tasks = [{"data": {"post": text}, "predictions": [annotation(["a guess"])]} for text in TEXTS]
    data = read(json.dumps(tasks))
    assert (data.X, data.tags) == (TEXTS, [[]] * 5)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("TY  - BOOK\r\nTI  - Pears\r\nKW  - fruit\r\nER  - \r\n", "RIS"),
        ("\n@book{roe_2001,\n\ttitle = {Pears},\n}\n", "BibTeX"),
        ('<?xml version="1.0"?>\n<records/>\n', "XML"),
    ],
)
def test_zoteros_other_exports_are_named(read, content, kind):
    with pytest.raises(io.ReadError, match=f"{kind}.*Export the data as CSV"):
        read(content, "library.txt")


def test_what_psql_prints(read):
    data = read(" id | text  | tags\n----+-------+------\n  1 | Pears | {a,b}\n(1 row)\n", "a.txt")
    assert (data.X, data.tags) == (["Pears"], [["a", "b"]])


def test_hash_signs_that_belong_to_a_tag_stay(read):
    data = read("id,text,label\n1,one,C#\n2,two,C##Java\n3,three,Java\n4,four,#5\n")
    assert data.tags == [["C#"], ["C#", "Java"], ["Java"], ["#5"]]


def test_prodigys_rejections_are_negatives(write, read, small_pieces):
    answers = ["accept", "reject", "ignore"] * 3
    records = [{"text": f"row {n}", "label": "URGENT", "answer": a} for n, a in enumerate(answers)]
    for content in (lines(records), table(records)):
        data = read(content, "data")
        assert (data.tags, data.rejected) == ([["URGENT"], [], []] * 3, [[], ["URGENT"], []] * 3)
        assert data.feature_names == ["text"]
    batches = io.read_batches(write(lines(records)), 5)
    assert [row for batch in batches for row in batch.rejected] == data.rejected


def test_a_slip_among_prodigys_answers_is_named(read):
    answers = ["reject", "accept", "accepted", "reject"]
    with pytest.raises(io.ReadError, match="line 3: 'answer' is 'accepted', but it must be"):
        read(lines({"text": "Pears", "label": "URGENT", "answer": a} for a in answers))


def test_prodigys_numbered_options_are_known_by_their_text(read):
    options = [{"id": 0, "text": "calm"}, {"id": 1, "text": "cross"}]
    record = {"text": "Well!", "options": options, "accept": [0, 1], "answer": "accept"}
    assert read(lines([record])).tags == [["calm", "cross"]]


def test_answers_to_questions_are_text(read):
    assert read("question,answer,tags\nWhy?,Because,a\n").X == ["Why?\nBecause"]


def test_zotero_falls_back_on_automatic_tags(read):
    record = {"Key": "K1", "Title": "Pears", "Abstract Note": "Ripe", "Manual Tags": ""} | ZOTERO
    data = read(table([record]))
    assert (data.X, data.tags, data.ids) == (["Pears\nRipe"], [["Misc"]], ["K1"])


def test_annif_allows_bare_uris_and_tabs_between_them(read):
    a, b = "http://example.org/a,1", "http://example.org/b"
    data = read(f"Summary\t<{a}>\t<{b}>\nPears in autumn\t{a} <{b}>\nNothing yet\t\n", "a.tsv")
    assert data.X == ["Summary", "Pears in autumn", "Nothing yet"]
    assert data.tags == [[a, b], [a, b], []]


def test_fasttext_labels_are_words_that_begin_with_the_prefix(read):
    data = read("__label__a,b\tone my__label__x\ntwo __label__c#\v__label__d\nthree\n", "a.txt")
    assert (data.X, data.tags) == (["one my__label__x", "two", "three"], [["a,b"], ["c#", "d"], []])


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_fasttext_labels_in_a_table_saved_as_text(read, quoting):
    rows = [("__label__a", "Ripe, soft pears"), ("__label__a __label__b", "Old bikes")]
    data = read(table(rows, header=False, quoting=quoting), "a.txt")
    assert (data.X, data.tags) == (["Ripe, soft pears", "Old bikes"], [["a"], ["a", "b"]])


def test_a_comma_that_glues_text_to_a_fasttext_label(read):
    with pytest.warns(UserWarning, match="comma"):
        data = read("__label__a,Ripe pears\n__label__a __label__b,Old bikes\n", "a.txt")
    assert (data.X, data.tags) == (["Ripe pears", "Old bikes"], [["a"], ["a", "b"]])


QUALTRICS = [
    ["StartDate", "Finished", "ResponseId", "Q2", "Theme"],
    ["Start Date", "Finished", "Response ID", "Comment", ""],
    [*(json.dumps({"ImportId": name}) for name in ("startDate", "done", "_id", "QID2")), ""],
]
MONKEY = [
    ["Respondent ID", "Collector ID", "Email Address", "Q2", "Theme"],
    ["", "", "", "Open-Ended Response", ""],
]


@pytest.mark.parametrize("header", [QUALTRICS, QUALTRICS[:2], MONKEY])
def test_a_surveys_further_header_rows_are_not_answers(read, header):
    rows = [["2024-05-01", "x", f"R_{n}", text, "ab"[n % 2]] for n, (text, _) in ROWS]
    data = read(table(header + rows, header=False), tag_columns="Theme")
    assert (data.X, data.origin["header_lines"]) == (TEXTS, [1, 2, 3][: len(header)])


def test_a_second_header_row_of_any_tool_stands_above_numbers(read):
    rows = "".join(f"{text},{n},{n / 2},a\n" for n, (text, _) in ROWS)
    data = read("text,q1,q2,tags\nAnything else?,How many?,How far?,\n" + rows)
    assert (data.X, data.origin["header_lines"]) == (TEXTS, [1, 2])


def test_rayyans_decisions_count_where_the_reviewers_agree(read):
    votes = [("Included", "Included"), ("Excluded",), ("Included", "Excluded"), (), ()]
    written = [", ".join(f'"R{n}"=>"{vote}"' for n, vote in enumerate(row)) for row in votes]
    notes = [f"RAYYAN-INCLUSION: {{{row}}} | RAYYAN-LABELS: a,b" if row else "" for row in written]
    data = read(table({"key": range(5), "title": TEXTS, "notes": notes}))
    assert (data.X, data.tags) == (TEXTS, [["Included"], ["Excluded"], [], [], []])
    labelled = [note.partition("| ")[2] for note in notes]
    assert read(table({"title": TEXTS, "notes": labelled})).tags[0] == ["a", "b"]


@pytest.mark.parametrize("memo", ['For "lunch"; ref 1', 'For "tea", and jam', 'TV 55"', '"A" b'])
@pytest.mark.parametrize("amount", ['"1,040.5"', "1040.5"])
def test_a_banks_undoubled_quotes(read, memo, amount):
    memos = ["Pears, ripe", memo, "Bikes", memo]
    lines = ["text,sum,tags", *(f'"{each}",{amount},a' for each in memos)]
    data = read("\n".join(lines), text_columns="text", number_columns="sum")
    assert (data.X["text"], set(data.X["sum"]), data.lines) == (memos, {1040.5}, [2, 3, 4, 5])


def test_a_banks_summary_above_its_table(read):
    summary = "Description,,Total\nOpening balance,,100\n\n"
    data = read(summary + "Day,Description,Sum,Kind\n1,Pears,2,a\n2,Bikes,3,b\n")
    assert (data.X, data.origin["header_lines"]) == (["Pears", "Bikes"], [4])
