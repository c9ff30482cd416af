"""What `scantly.fill` says of the filled rows, on generated sheets whose truth is known."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest

import scantly

pytestmark = pytest.mark.filterwarnings("ignore:The labelled rows do not look random")


def sheet(n_rows=500, n_classes=4, seed=0, tags=False):
    """Each row has a few words of its own labels among others, so that some rows are hard."""
    random, texts, labels = np.random.default_rng(seed), [], []
    for _ in range(n_rows):
        own = sorted(random.choice(n_classes, 1 + (tags and random.random() < 0.4), replace=False))
        kinds = random.permutation([*np.repeat(own, 3), *random.integers(n_classes, size=4)])
        texts.append(" ".join(f"{'abcdefgh'[kind] * 3}{random.integers(12)}" for kind in kinds))
        labels.append("; ".join(f"kind {'ABCDEFGH'[kind]}" for kind in own))
    return pd.DataFrame({"text": texts, "label": labels})


def fill(table, shown=None, **options):
    table = table if shown is None else table.assign(label=table.label.where(shown))
    return scantly.fill(table, "label", encoder=None, n_jobs=1, **options)


def truth_of(filled, table):
    rows = filled.table.source == "model"
    pairs = [
        (set(a.split("; ")), set(b.split("; ")))
        for a, b in zip(filled.table.suggested[rows], table.label[rows], strict=True)
    ]
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def checked(filled, table, rows=slice(None)):
    copy = filled.table.copy()
    todo = copy.index[copy.spot_check == "todo"][rows]
    copy.loc[todo, "suggested"], copy.loc[todo, "spot_check"] = table.label[todo], "ok"
    return copy


@pytest.mark.parametrize(("tags", "measure"), [(False, "accuracy"), (True, "micro_f1")])
def test_random_labels_give_a_figure_that_holds(tags, measure):
    table = sheet(tags=tags, seed=2)
    filled = fill(table, table.index < 120)
    quality, (model,) = filled.report["quality"], filled.models.values()
    assert (quality["measure"], quality["basis"]) == (measure, "held-out labels")
    assert quality["interval"][0] < truth_of(filled, table) < quality["interval"][1]
    assert model.report_["quality"] == quality
    for name, own in filled.report["shares"].items():
        assert own["interval"][0] < table.label.str.contains(name).mean() < own["interval"][1]
        assert min(own["precision"], own["recall"]) > 0.5


@pytest.mark.parametrize("tags", [False, True])
def test_a_sorted_sheet_gets_no_figure_until_its_spot_check_is_whole(tags):
    table = sheet(tags=tags).sort_values("label", ignore_index=True)
    first = fill(table, table.index < 220)
    quality, rows = first.report["quality"], first.table[220:]
    assert (quality["value"], quality["interval"], quality["basis"]) == (None, None, None)
    assert "differ from the others" in quality["reason"]
    assert rows.confidence.isna().all()
    unseen = ~table.label[220:].str.contains("[AB]")
    assert (rows.flag[unseen] == "unlike the labelled rows").mean() > 0.7
    assert (rows.spot_check == "todo").sum() == 50

    partly = fill(checked(first, table, slice(49)))
    assert (partly.report["quality"]["basis"], partly.report["spot_check"]["todo"]) == (None, 1)
    whole = fill(checked(partly, table))
    quality, true = whole.report["quality"], truth_of(whole, table)
    assert (quality["basis"], quality["rows"]) == ("spot check", 50)
    assert quality["interval"][0] < true < quality["interval"][1]
    wilson = binomtest(round(50 * quality["value"]), 50).proportion_ci(method="wilson")
    assert np.diff(quality["interval"]) <= wilson.high - wilson.low + 1e-4
    assert whole.table.spot_check.value_counts().to_dict() == {"done": 50}
    assert fill(whole.table).report["quality"] == quality


def test_the_estimator_alone_reports_the_same():
    table = sheet().sort_values("label")
    y = [label if at < 220 else None for at, label in enumerate(table.label)]
    report = scantly.Classifier(encoder=None).fit(table.text, y).report_
    assert (report["quality"]["value"], report["confidence"]) == (None, None)
    assert report["held_out"]["accuracy"] > 0.8


def test_corrections_of_wrong_rows_never_count_as_a_sample():
    table = sheet(seed=2)
    copy = fill(table, table.index < 100).table.copy()
    wrong = copy.index[(copy.suggested != table.label) & copy.spot_check.isna()]
    copy.loc[wrong, "suggested"] = table.label[wrong]
    second = fill(copy)
    quality = second.report["quality"]
    assert (len(wrong) > 20, quality["rows"]) == (True, 100)
    assert quality["value"] > second.report["held_out"]["accuracy"] + 0.05
    assert quality["value"] < truth_of(second, table) < quality["value"] + 0.1


def test_marks_are_words_that_confirm_deny_or_name_a_label():
    table = sheet()
    copy = fill(table, table.index < 100).table.copy()
    rows = copy.index[copy.spot_check == "todo"]
    copy.loc[rows[:3], "spot_check"] = ["✓", "Wrong!", "Kind D"]
    after = fill(copy).table.loc[rows[:3]]
    assert after.source.tolist() == ["answered", "model", "answered"]
    assert after.spot_check.tolist() == ["done", "todo", "done"]
    assert (after.suggested == copy.suggested[rows[:3]]).tolist()[:2] == [True, False]
    assert after.suggested[rows[2]] == "kind D"


def test_deleted_marks_come_back_and_new_rows_get_their_part_of_the_check():
    table = sheet(900)
    first = fill(table[:500], table.index[:500] < 100)
    copy = checked(first, table, slice(10))
    copy.loc[copy.spot_check == "todo", "spot_check"] = None
    assert fill(copy).report["spot_check"] == {"rows": 50, "todo": 40}
    longer = fill(pd.concat([checked(first, table), table[500:].assign(label=None)]))
    marks = longer.table.spot_check
    assert ((marks[:500] == "done").sum(), (marks[500:] == "todo").sum()) == (25, 25)
    assert longer.report["quality"]["basis"] != "spot check"


@pytest.mark.parametrize(
    ("shown", "options", "reason"),
    [
        (lambda t: t.index < 0, {"vocabulary": {"x": "aaa1 aaa2", "y": "bbb1"}}, "No row has"),
        (lambda t: ~t.label.duplicated(), {}, "Too few"),
        (lambda t: (t.label == "kind A") & (t.index < 200), {"task": "tag"}, "the same label"),
    ],
    ids=["names alone", "one label a class", "only positives"],
)
def test_where_nothing_supports_a_figure_there_is_no_confidence(shown, options, reason):
    filled = fill(table := sheet(), shown(table), **options)
    rows = filled.table[~shown(table)]
    assert reason in filled.report["quality"]["reason"]
    assert rows.confidence.isna().all()
    if "task" in options:
        is_given, is_true = rows.suggested.notna(), table.label[rows.index] == "kind A"
        assert is_given[is_true].mean() > 0.6 > 2 * is_given[~is_true].mean()


def test_precision_sets_the_flags():
    table = sheet(900)
    filled = fill(table, table.index < 150, precision=0.96)
    rows = filled.table[150:]
    accepted = rows.flag.isna()
    assert {"precision": 0.96, "rows": accepted.sum()} in filled.report["trade"]
    assert rows.confidence[accepted].mean() == pytest.approx(0.96, abs=0.002)
    assert (rows.suggested == table.label[150:])[accepted].mean() > 0.93
    with pytest.raises(ValueError, match="precision"):
        fill(table, precision=95)


def payments(seed=0):
    """Cryptic merchants, a few of them common, each with one class."""
    random = np.random.default_rng(seed)
    names = ["".join(random.choice(list("BCDFGHKLMAEIOU"), 8)) for _ in range(300)]
    kinds, often = random.choice(list("abcdef"), 300), 1 / np.arange(1, 301)
    drawn = random.choice(300, 1200, p=often / often.sum())
    return pd.DataFrame({"text": np.array(names)[drawn], "label": kinds[drawn]})


@pytest.mark.parametrize("task", ["classify", "tag"])
def test_a_repeated_text_gets_its_label_and_the_figure_allows_for_that(task):
    table = payments()
    filled = fill(table, table.index < 250, task=task)
    known = table.text.isin(table.text[:250])
    assert (filled.table.suggested == table.label)[known].all()
    low, high = filled.report["quality"]["interval"]
    assert low < truth_of(filled, table) < high


def test_a_classifier_gives_later_rows_the_class_of_their_equals(tmp_path):
    table = payments()
    scantly.Classifier(encoder=None).fit(table.text[:250], table.label[:250]).save(tmp_path / "m")
    later = table[250:][table.text[250:].isin(table.text[:250])]
    assert (scantly.load(tmp_path / "m").predict(later.text.str.lower()) == later.label).all()


def test_another_column_may_speak_against_equal_texts():
    table = payments().assign(
        amount=np.random.default_rng(1).choice([5.0, 900.0], 1200, p=[0.7, 0.3])
    )
    is_common = table.text == table.text.mode()[0]
    table.loc[is_common, "label"] = np.where(table.amount[is_common] > 100, "large", "small")
    filled = fill(table, table.index < 300).table
    assert (filled.suggested == table.label)[is_common].mean() > 0.98


def test_frames_keep_their_library_index_and_types():
    table = sheet(80).set_axis(range(100, 180))
    given = table.assign(label=table.label.str[-1].map(ord).where(table.index < 140))
    before = given.copy()
    ours = fill(given).table
    assert given.equals(before)
    assert (list(ours.index), ours.suggested.dtype.kind) == (list(table.index), "f")
    other = fill(pl.from_pandas(given)).table
    assert other["suggested"].to_list() == ours.suggested.tolist()
    lists = [
        label.split("; ") if at < 40 else None
        for at, label in enumerate(sheet(80, tags=True).label)
    ]
    assert (
        fill(pl.DataFrame({"text": table.text.tolist(), "label": lists})).table["suggested"].dtype
        == pl.List
    )
    with pytest.raises(ValueError, match="'text', 'label'"):
        scantly.fill(given, "Label ")
