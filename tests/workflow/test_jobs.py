"""The jobs work on a data set and a model in memory, with no command around them."""

import subprocess
import sys
from io import BytesIO

import numpy as np
import pytest

from scantly import RMCV, Tagger, io
from scantly._workflow import evaluating, predicting, suggesting, training
from scantly._workflow.trained import Trained

WORDS = {"bird": "wing beak nest", "fish": "fin gill pond", "tree": "bark leaf root"}


@pytest.fixture(scope="module")
def data():
    """Most rows are birds. The first row lacks its tag "tree"."""
    random, lines = np.random.default_rng(0), ["text,tags", "wing beak bark leaf root,bird"]
    for row in range(120):
        tags = {random.choice([*WORDS], p=[0.7, 0.2, 0.1]) for _ in range(1 + row % 2)}
        words = [word for tag in sorted(tags) for word in random.choice(WORDS[tag].split(), 2)]
        lines.append(f"{' '.join(words)} n{row},{';'.join(sorted(tags))}")
    return io.read(BytesIO("\n".join(lines).encode()))


def test_a_whole_round_prints_nothing(data, capsys):
    model = Trained(training.train(training.plan_training(data, "tag")))
    assert next(predicting.predict(model, [data]))["tags"][0] in ("bird", "tree")
    first = next(suggesting.suggest(model, data))
    assert (first["row"], first["tag"], first["has"]) == (1, "tree", ["bird"])
    with pytest.warns(UserWarning, match="training rows"):
        assert evaluating.evaluate(model, data).quality.figures["precision_at_1"] > 0.9
    assert capsys.readouterr() == ("", "")
    assert "fingerprint" not in data.layout


@pytest.mark.parametrize(
    "settings",
    [{}, {"threshold": 0.9}, {"threshold": 0.02, "top_k": 2}, {"threshold": None, "top_k": 2}],
)
def test_records_hold_the_tags_that_python_chooses(data, settings):
    estimator = Tagger(favor="rare_tags", **settings).fit(data.X, data.tags)
    records = predicting.predict(Trained(estimator), [data])
    assert [record["tags"] for record in records] == estimator.predict(data.X)


def test_a_given_threshold_is_on_the_probability_whatever_is_favoured(data):
    estimator = Tagger(favor="rare_tags").fit(data.X, data.tags)
    chances = estimator.predict_proba(data.X)
    threshold = float(np.median(chances[chances > 0.5])) + 1e-4
    records = predicting.predict(Trained(estimator), [data], threshold=threshold)
    expected = [set(estimator.classes_[row >= threshold]) for row in chances]
    assert [set(record["tags"]) for record in records] == expected


def test_tags_that_are_numbers_come_out_as_text():
    data = io.read(BytesIO(b"7 0:1\n7 0:2\n10 1:1\n10 1:2\n"))
    model = Trained(RMCV(top_k=1).fit(data.X, [[7], [7], [10], [10]]))
    assert [record["tags"] for record in predicting.predict(model, [data])] == data.tags
    assert evaluating.evaluate(model, data).quality.figures["micro_f1"] == 1


def test_the_jobs_do_not_load_the_command():
    jobs = "drawing, explaining, predicting, suggesting, training"
    code = f"import sys; from scantly._workflow import {jobs}; sys.exit('typer' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
