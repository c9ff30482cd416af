from contextlib import closing

import pytest

from review.tickets import tickets, write_sheet
from scantly._workflow.questions import Opener
from scantly.review._page.desk import Desk
from scantly.review._page.opening import Subject, review_of
from scantly.review._page.table import Table
from scantly.review._stopping import Watch


def desk_of(sheet, encoder=None):
    [question] = Opener(sheet, {}, "classify").questions()
    review = review_of(question.data, "classify", encoder=encoder, n_jobs=1)
    desk = Desk([Subject(question, review)], sheet.name, export=None)
    desk.columns[0].learner.stop()
    return closing(desk)


def test_answers_that_outrun_a_refit_still_get_the_last_models_suggestions(sheet):
    with desk_of(sheet) as desk:
        model, reasons = desk.columns[0].review.model, []
        expected = model.predict_proba(tickets(300)[0])
        state = desk.state()
        while card := state["card"]:
            [best] = (option for option in card["questions"][0]["options"] if option["best"])
            chances = expected[card["row"]]
            if card["reason"] == "random":
                assert best["label"] == model.classes_[chances.argmax()]
                assert best["score"] == pytest.approx(chances.max(), abs=1e-3)
            reasons.append(card["reason"])
            state = desk.answer(state["revision"], card["row"], [best["label"]], [])
    assert len(reasons) >= 270
    assert set(reasons[-230:]) == {"random"}


def test_each_of_nine_classes_keeps_its_key_and_a_tenth_ranks_them(sheet):
    def offered():
        return [option["label"] for option in desk.state()["card"]["questions"][0]["options"]]

    with desk_of(sheet) as desk:
        keys = offered()
        for row, name in enumerate("fedcba", 40):
            desk.answer(desk.revision, row, [name], [])
            keys.append(name)
            assert offered() == keys
        desk.columns[0].review.rename(keys[1], "renamed")
        assert offered() == [keys[0], "renamed", *keys[2:]]
        desk.answer(desk.revision, 50, ["tenth"], [])
        options = desk.state()["card"]["questions"][0]["options"]
        assert (len(options), options[0]["best"]) == (5, True)


class Synonyms:
    """An encoder that knows a word which no row has."""

    def encode(self, texts):
        kinds = (
            "parcel courier late tracking shipment",
            "invoice refund charged",
            "password reset",
        )
        return [[0.1 + sum(w in text for w in kind.split()) for kind in kinds] for text in texts]


def test_a_search_by_meaning_finds_rows_without_the_word(tmp_path):
    texts, labels = tickets(90)
    with desk_of(write_sheet(tmp_path / "t.csv", texts, labels, 20), Synonyms()) as desk:
        table = Table(desk)
        assert table.rows(text="shipment")["n_found"] == 0
        found = table.rows(text="shipment", by_meaning=True, limit=20)["rows"]
    assert [labels[one["row"]] for one in found] == [["delivery"]] * 20


def test_a_bulk_answer_goes_to_the_rows_that_were_counted(sheet):
    with desk_of(sheet) as desk:
        table = Table(desk)
        counted = table.rows(source="given", label="login")
        desk.answer(desk.revision, counted["rows"][0]["row"], ["billing"], [])
        assert table.rows(source="given", label="login")["n_found"] == counted["n_found"] - 1
        state = table.bulk(desk.revision, counted["result"], "access")
    assert state["last"]["n_rows"] == counted["n_found"]


def test_advice_goes_by_how_many_suggestions_the_latest_answers_changed():
    def best(n_changed):
        return {row: "b" if row < n_changed else "a" for row in range(100)}

    watch = Watch()
    assert watch.advise(5, best(0)) is None
    assert watch.advise(20, best(10)) is None
    assert watch.advise(30, best(1)) == (25, 0.01, "slowing")
    assert watch.advise(60, best(31)) == (30, 0.3, "paying")
    assert watch.advise(90, best(33)) == (30, 0.02, "stopped")
    assert watch.advise(89, best(39)) == (29, 0.08, "slowing")
