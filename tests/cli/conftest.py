import csv
import json
from io import BytesIO, StringIO, TextIOWrapper
from typing import NamedTuple

import numpy as np
import pytest

from scantly.cli import main

WORDS = {"bread": "rye oven dough", "drink": "tea juice cup", "soup": "leek broth ladle"}


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def rows(self):
        return list(csv.DictReader(StringIO(self.out)))

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def scantly(capsys, monkeypatch, tmp_path):
    """Runs the command in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")

    def run(*arguments, stdin="", status=0):
        monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        result = Result(stop.value.code, *capsys.readouterr())
        assert status in (None, result.status), result.err
        return result

    return run


def write_table(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def table(tmp_path):
    return lambda name, rows: write_table(tmp_path / name, rows)


@pytest.fixture(scope="session")
def recipes(tmp_path_factory):
    """Generated rows whose words give their tags away. The first lacks its tag "soup"."""
    random = np.random.default_rng(0)
    rows = [("id", "title", "tags"), ("r0", "leek broth ladle rye oven dough", "bread")]
    for number in range(1, 150):
        tags = random.choice([*WORDS], 1 + number % 2, replace=False)
        words = [word for tag in tags for word in random.choice(WORDS[tag].split(), 3)]
        rows.append((f"r{number}", " ".join([*words, f"w{number}"]), "; ".join(tags)))
    return write_table(tmp_path_factory.mktemp("recipes") / "recipes.csv", rows)


@pytest.fixture(scope="session")
def tagger(recipes):
    path = recipes.with_name("tagger.scantly")
    with pytest.raises(SystemExit, match="0"):
        main(["train", str(recipes), "-o", str(path)])
    return path
