from contextlib import closing

import pytest

from scantly import io
from scantly.review._page.desk import Desk
from scantly.review._page.opening import review_of


def test_answers_that_outrun_a_refit_still_get_the_last_models_suggestions(sheet):
    data = io.read(sheet)
    review = review_of(data, "classify", encoder=None, n_jobs=1)
    model, reasons = review.model, []
    expected = model.predict_proba(data.X)
    with closing(Desk(review, data, sheet.name, export=None)) as desk:
        desk._learner.stop()
        state = desk.state()
        while card := state["card"]:
            first, chances = card["options"][0], expected[card["row"]]
            if card["reason"] == "random":
                assert first["label"] == model.classes_[chances.argmax()]
                assert first["score"] == pytest.approx(chances.max(), abs=1e-3)
            reasons.append(card["reason"])
            state = desk.answer(state["revision"], card["row"], [first["label"]], [])
    assert len(reasons) >= 270
    assert set(reasons[-230:]) == {"random"}
