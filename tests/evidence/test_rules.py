import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import scantly
from made_up_payments import RULES, first_labels, payments
from scantly import Classifier

TEXTS, KINDS = payments()
WRONG = [
    rule | {"label": other["label"]}
    for rule, other in zip(RULES, RULES[1:] + RULES[:1], strict=True)
]


def test_with_no_labels_the_model_goes_beyond_the_rules(door):
    model = door.fit(
        TEXTS, rules=RULES, **({"use_names": False} if door.kind is Classifier else {})
    )
    unmatched = np.array([not labels for labels in model.by_rule(TEXTS)])
    assert 0.5 < unmatched.mean() < 0.8
    assert (door.best(model, TEXTS) == KINDS)[unmatched].mean() > 0.9
    assert not model.report_["held_out"]
    assert not len(model.out_of_fold().rows)
    assert [rule["reliability"] for rule in model.report_["rules"]] == [None] * 3


def test_a_first_label_loses_nothing_of_that(door):
    model = door.fit(TEXTS, first_labels(KINDS, 2), rules=RULES)
    assert (door.best(model, TEXTS) == KINDS).mean() > 0.9


def test_rules_for_one_class_leave_the_rest_to_the_other():
    rules = [{"label": 1, "pattern": "uber|taxi|fare|ride"}]
    model = Classifier(encoder=None, vocabulary=[0, 1], rules=rules).fit(TEXTS)
    assert (model.predict(TEXTS) == (KINDS == "transport")).mean() > 0.95


def test_a_rule_decides_against_the_text_and_may_bring_a_new_label(door):
    rules = [{"label": "Food", "contains": "n299"}, {"label": "gifts", "contains": "florist"}]
    model = door.fit(TEXTS[:299], first_labels(KINDS[:299], 90), rules=rules)
    rows = ["taxi fare train n299", "florist rent power water"]
    assert model.classes_.tolist() == ["food", "gifts", "home", "transport"]
    assert door.gives(model, rows, "food") == [True, False]
    assert door.gives(model, rows, "gifts") == [False, True]
    assert model.by_rule([*rows, "taxi"]) == [["food"], ["gifts"], []]
    assert "rule: contains 'florist'" in dict(model.explain(rows[1], "gifts").raised)


def test_the_report_counts_what_the_labels_say(door):
    rules = [*RULES, {"label": "food", "contains": "london"}]
    report = door.fit(TEXTS, first_labels(KINDS, 100), rules=rules).report_
    rows = [row for row, text in enumerate(TEXTS) if "london" in text]
    wrong = [row for row in rows if row < 100 and KINDS[row] != "food"]
    found = json.loads(json.dumps(report))["rules"]
    assert [rule["use"] for rule in found] == ["decides"] * 3 + ["ignored"]
    assert found[3]["matches"] == len(rows)
    assert found[3]["checked"] == sum(row < 100 for row in rows)
    assert (found[3]["conflicts"], found[3]["conflicting_rows"]) == (len(wrong), wrong[:20])
    assert found[0]["agreed"] == found[0]["checked"] > 5
    assert found[0]["reliability"] > 0.9 > 0.5 > found[3]["reliability"]


def test_wrong_rules_change_nothing_even_where_no_label_checks_them(door):
    y, rules = first_labels(KINDS, 100), [*WRONG, {"label": "home", "contains": "n250"}]
    model = door.fit(TEXTS, y, rules=rules)
    assert {rule["use"] for rule in model.report_["rules"]} == {"ignored"}
    assert model.predict_proba(TEXTS) == pytest.approx(door.fit(TEXTS, y).predict_proba(TEXTS))


def test_rejections_speak_against_a_rule_and_outrank_it(door):
    texts = [*TEXTS, *(f"voucher {text}" for text in TEXTS[:8])]
    rejected = [[]] * 300 + [["gifts"]] * 6 + [[]] * 2
    y, rules = first_labels(KINDS, 60) + [None] * 8, [{"label": "gifts", "contains": "voucher"}]
    assert door.fit(texts, y, rejected, rules=rules).report_["rules"][0]["use"] == "ignored"
    model = door.fit(texts, y, [[]] * 307 + [["gifts"]], rules=rules)
    assert not door.gives(model, texts[-1:], "gifts")[0]


@pytest.mark.parametrize("by_rejections", [False, True])
def test_an_ignored_rule_brings_no_label_of_its_own(door, by_rejections):
    texts = [*TEXTS, *(f"florist bouquet x{row}" for row in range(20))]
    y = first_labels(KINDS, 60) + [None] * 20
    rejected = [[]] * 300 + [["gifts"] * by_rejections] * 6 + [[]] * 14
    rule = {"label": "gifts", "contains": "florist" if by_rejections else "london"}
    model = door.fit(texts, y, rejected, rules=[*RULES, rule])
    found = model.report_["rules"][-1]
    n_conflicts = 6 if by_rejections else sum("london" in text for text in texts[:60])
    assert (found["use"], found["conflicts"]) == ("ignored", n_conflicts)
    assert model.classes_.tolist() == ["food", "home", "transport"]


def test_nor_does_it_in_a_review_with_a_vocabulary():
    settings = {"vocabulary": {"food": "meals"}, "encoder": None, "task": "classify"}
    rules = [{"label": "gifts", "contains": "london"}]
    review = scantly.Review(TEXTS, first_labels(KINDS, 60), rules=rules, **settings)
    assert review.model.classes_.tolist() == ["food", "home", "transport"]


def test_the_second_class_stays_though_its_only_rule_is_ignored():
    rules = [{"label": "gifts", "contains": "london"}]
    model = Classifier(encoder=None, rules=rules).fit(TEXTS, ["food"] * 100 + [None] * 200)
    assert model.report_["rules"][0]["use"] == "ignored"
    assert model.classes_.tolist() == ["food", "gifts"]


def test_a_longer_phrase_is_an_exception_to_the_shorter():
    rules = [*RULES, {"label": "food", "contains": "uber eats"}]
    model = Classifier(encoder=None, rules=rules).fit(TEXTS)
    assert model.predict(["uber eats taxi", "uber taxi"]).tolist() == ["food", "transport"]
    assert model.by_rule(["uber eats taxi"]) == [["food"]]


def test_a_rule_reads_only_its_column(door):
    table = pd.DataFrame({"text": TEXTS, "Amount": np.where(np.arange(300) % 50, 5.0, -5.0)})
    rules = [{"label": "refund", "pattern": "^-", "column": "amount"}]
    model = door.fit(table, [None] * 251 + KINDS[251:].tolist(), rules=rules)
    new = pd.DataFrame({"text": ["-taxi fare", "taxi fare"], "Amount": [5.0, -7.5]})
    assert door.gives(model, new, "refund") == [False, True]


def test_a_rule_for_a_missing_column_is_an_error(door):
    rules = [{"label": "food", "contains": "a", "column": "Payee", "line": 4}]
    with pytest.raises(ValueError, match="line 4 reads the column 'Payee', but X has only 'text'"):
        door.fit({"text": TEXTS}, first_labels(KINDS, 30), rules=rules)
    with pytest.raises(ValueError, match="no text to search"):
        door.fit(np.eye(300)[:, :5], first_labels(KINDS, 30), rules=RULES)


def test_labels_that_are_numbers_stay_numbers(door):
    y = first_labels(np.unique(KINDS, return_inverse=True)[1], 40)
    model = door.fit(TEXTS, y, rules=[{"label": "7", "contains": "florist"}])
    assert model.classes_.tolist() == [0, 1, 2, 7]
    with pytest.raises(ValueError, match="labels of y are numbers"):
        door.fit(TEXTS, y, rules=RULES)


def test_a_saved_model_keeps_its_rules_when_their_file_is_gone(door, tmp_path):
    pd.DataFrame(RULES).to_csv(tmp_path / "rules.csv", index=False)
    model = door.fit(TEXTS, first_labels(KINDS, 30), rules=tmp_path / "rules.csv")
    (tmp_path / "rules.csv").unlink()
    model.save(tmp_path / "model")
    new = payments(seed=5)[0]
    for loaded in (scantly.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert loaded.predict_proba(new) == pytest.approx(model.predict_proba(new), abs=1e-3)
        assert loaded.by_rule(new) == model.by_rule(new)
    assert len(clone(scantly.load(tmp_path / "model")).fit(TEXTS).report_["rules"]) == 3


def test_a_sheet_too_large_for_every_row_to_be_an_anchor():
    texts, kinds = payments(4500)
    model = Classifier(encoder=None, use_names=False, rules=RULES).fit(texts)
    assert (model.predict(texts) == kinds).mean() > 0.97
