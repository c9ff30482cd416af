import csv

import numpy as np
import pandas as pd
import pytest

import scantly
from reference import phrases
from review.tickets import WORDS, tickets, write_sheet
from scantly._core.text import distinct_phrases, telling_phrases
from scantly._support.runtime import Job
from scantly._themes import grouping
from scantly.cli import main

TEXTS, LABELS = tickets(150)


def labels_of(theme):
    return {LABELS[row][0] for row in theme.rows}


def test_each_row_is_in_one_theme_that_is_named_by_its_own_words():
    found = scantly.themes(TEXTS, 3, encoder=None)
    assert sorted(row for theme in found for row in theme.rows) == list(range(150))
    sizes = [len(theme.rows) for theme in found]
    assert sizes == sorted(sizes, reverse=True)
    for theme in found:
        [label] = labels_of(theme)
        assert set(theme.name.replace(",", "").split()) <= set(WORDS[label].split())
        assert len(set(theme.examples) & set(theme.rows)) == 5


def test_the_order_of_the_rows_and_the_kind_of_table_do_not_matter():
    def groups(found, texts):
        return {theme.name: sorted(texts[row] for row in theme.rows) for theme in found}

    frame = pd.DataFrame({"text": TEXTS[::-1], "amount": range(150)})
    one, other = (scantly.themes(X, 6, encoder=None) for X in (TEXTS, frame))
    assert groups(one, TEXTS) == groups(other, TEXTS[::-1])


def test_rows_beyond_the_sample_join_the_nearest_theme(monkeypatch):
    monkeypatch.setattr(grouping, "MOST_GROUPED", 60)
    found = scantly.themes(TEXTS, 3, encoder=None)
    assert [len(labels_of(theme)) for theme in found] == [1, 1, 1]
    assert sum(len(theme.rows) for theme in found) == 150


def test_an_encoder_joins_texts_that_share_no_word():
    class Kinds:
        def encode(self, texts):
            return np.array([[text[0] in "ab", text[0] in "cd", 0.1] for text in texts], float)

    found = scantly.themes(["apple", "cat", "banana", "dog", "avocado"], 2, Kinds())
    assert [theme.rows for theme in found] == [[0, 2, 4], [1, 3]]


@pytest.mark.parametrize(
    ("first", "second", "frame"),
    [
        ("Rechnung", "Lieferung", "die {} ist nicht da {}"),
        ("发票", "快递", "{1}{0}{1}"),
        ("भुगतान", "डिलीवरी", "{} नहीं {}"),
    ],
)
def test_names_are_whole_words_in_the_sheets_own_script(first, second, frame):
    others = "一二三四五六七八九十百千"
    texts = [frame.format(word, other) for word in (first, second) for other in others]

    class Words:
        def encode(self, texts):
            return np.array([[first in text, second in text, 0.1] for text in texts], float)

    found = scantly.themes(texts, 2, Words())
    assert {theme.name.split(", ")[0] for theme in found} == {first, second}


def test_copies_blanks_and_too_few_texts():
    found = scantly.themes(["", "Same  one", None, "same one", "other", " "], 20, encoder=None)
    assert [theme.rows for theme in found] == [[1, 3], [4], [0, 2, 5]]
    assert found[-1].name == "(no text)"
    assert [theme.rows for theme in scantly.themes(["?"], encoder=None)] == [[0]]


@pytest.mark.parametrize(
    ("texts", "n", "message"),
    [(np.eye(3), None, "no column of text"), (TEXTS, 0, "n must"), ("one", 2, "not one string")],
)
def test_bad_input_is_named(texts, n, message):
    with pytest.raises((ValueError, TypeError), match=message):
        scantly.themes(texts, n, encoder=None)


def test_the_command_writes_a_vocabulary_that_fill_reads(tmp_path, capsys, monkeypatch):
    def run(line):
        with pytest.raises(SystemExit) as ended:
            main([*line.split(), "--encoder", "none"])
        return ended.value.code

    monkeypatch.chdir(tmp_path)
    write_sheet("t.csv", TEXTS, LABELS, 0)
    assert not run("themes t.csv -n 3")
    shown = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert sum(int(theme["rows"]) for theme in shown) == 150
    assert run("themes t.csv -o t.csv")
    assert not run("themes t.csv -n 3 -o themes.csv")
    assert not run("fill t.csv -o done.csv --vocabulary themes.csv --task classify")
    with open("done.csv", encoding="utf-8-sig") as file:
        suggested = [row["suggested"] for row in csv.DictReader(file)]
    assert len({(label, own) for label, [own] in zip(suggested, LABELS, strict=True)}) == 3


@pytest.mark.parametrize("seed", range(20))
def test_the_telling_phrases_are_the_twins(seed):
    random = np.random.default_rng(seed)
    words = ["the", "of", "Card", "card", "cards", "late fee", "e-mail", "don't", "'", "-", "12"]
    words += [
        "Rechnung",
        "ΟΔΟΣ",
        "发票没有",
        "快递",
        "ขนส่ง",
        "नहीं-",
        "@bob",
        "a@b",
        "&amp;",
        "www.a.b",
    ]
    words += ["x" * 45, ",", "!", "\n", "€5", "²nd", "🙂"]
    groups = []
    for size in random.choice([1, 3, 30], random.integers(1, 7)):
        shares, joint = random.dirichlet([0.3] * len(words)), str(random.choice([" ", " ", ""]))
        lengths = random.choice([0, 3, 8, 200], size, p=[0.05, 0.45, 0.45, 0.05])
        groups.append([joint.join(random.choice(words, n, p=shares)) for n in lengths])
    found = telling_phrases(groups, Job(2))
    for own, expected in zip(found, phrases.candidates(groups), strict=True):
        assert dict(own) == pytest.approx(expected)
        assert [phrase for phrase, _ in own] == list(expected)
        assert distinct_phrases(list(expected)) == phrases.distinct(list(expected), 99)
