"""--scheduler, on a cluster of threads that talk over loopback."""

import csv
from pathlib import Path

import pytest
from distributed import LocalCluster

from made_up_payments import first_labels, guesses, payments
from scantly import Classifier, load
from scantly.cli import _cluster
from scantly.distributed import _sample


@pytest.fixture(scope="module")
def cluster():
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **settings) as cluster:
        yield "--scheduler", cluster.scheduler_address


@pytest.fixture
def files(recipes, table):
    """The first has no labels, and the last names its columns in another order."""
    header, *rows = csv.reader(recipes.read_text().splitlines())
    rows = [(*row[:2], row[2].partition(";")[0]) for row in rows]
    parts = [
        [header[:2], *(row[:2] for row in rows[:60])],
        [header, *rows[60:100]],
        [row[::-1] for row in [header, *rows[100:]]],
    ]
    return [table(f"{n}.csv", part).name for n, part in enumerate(parts)]


@pytest.mark.parametrize("task", [["--skip-untagged"], ["--task", "classify"]])
def test_the_results_are_those_without_a_cluster(scantly, cluster, files, task):
    here = scantly("train", *files, "-o", "here", *task)
    there = scantly("train", *files, "-o", "there", *task, *cluster)
    assert there.out == here.out
    assert "2.csv: 50 rows of text" in there.err
    expected = scantly("predict", "here", *files).out
    assert scantly("predict", "there", *files, *cluster).out == expected


def test_many_unlabelled_rows_are_sampled(scantly, cluster, files, monkeypatch):
    monkeypatch.setattr(_sample, "MOST_UNLABELLED", 10)
    assert "Of 150 rows" in scantly("train", *files, "-o", "m", "--task", "classify", *cluster).err
    assert isinstance(model := load("m"), Classifier)
    assert model.report_["rows"] == {"labeled": 90, "ambiguous": 0, "unlabeled": 10}
    row = list(csv.reader(Path(files[2]).read_text().splitlines()))[-1]
    assert model.similar_rows(row[1], 1) == [149]


def test_what_a_worker_finds_wrong_is_told(scantly, cluster, files):
    Path("odd.csv").write_text("title,tags\nrye,bread\ntea,#REF!\n")
    assert "Warning: " in scantly("train", files[1], "odd.csv", "-o", "m", *cluster).err
    Path("odd.csv").write_text("size,tags\n1,bread\n")
    for arguments, cause in [
        (f"train {files[0]} -o m", "no column of tags"),
        (f"train {files[1]} odd.csv -o m", "odd.csv: it has no column 'title'"),
        ("predict m absent.csv", "absent.csv: No such file"),
        ("predict m -", "must be files"),
        ("predict m --text rye", "needs files"),
    ]:
        assert cause in scantly(*arguments.split(), *cluster, status=1).err.splitlines()[-1]


def test_a_scheduler_that_has_stopped_is_named(scantly, files, monkeypatch):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as gone:
        address = gone.scheduler_address
    monkeypatch.setattr(_cluster, "_SECONDS_TO_CONNECT", 0.2)
    result = scantly("train", *files, "-o", "m", "--scheduler", address, status=1)
    assert result.err.startswith(f"Error: Cannot reach a Dask scheduler at {address}")


def test_workers_read_the_columns_of_rules_and_hints(scantly, cluster, table):
    texts, kinds = payments(200, clarity=0.4)
    rows = [*zip(texts, guesses(kinds, 0.8), first_labels(kinds, 100), strict=True)]
    files = [table(f"{at}.csv", [("text", "LLM", "label"), *rows[at::2]]) for at in (0, 1)]
    rules = table("rules.csv", [("label", "contains", "column"), ("gifts", "n199", "text")])
    options = ("--task", "classify", "--rules", rules, "--hint-columns", "LLM")
    here = scantly("train", *files, "-o", "here", *options)
    assert scantly("train", *files, "-o", "there", *options, *cluster).out == here.out
    expected = scantly("predict", "here", *files).out
    assert "gifts" in expected
    assert scantly("predict", "there", *files, *cluster).out == expected


def test_several_columns_take_their_own_rules_but_form_no_tree(scantly, cluster, table):
    texts, kinds = payments(120)
    rows = [
        (t, k, "ab"[at % 2], k == "transport")
        for at, (t, k) in enumerate(zip(texts, kinds, strict=True))
    ]
    data = table("a.csv", [("text", "Kind", "Side", "Away"), *rows])
    rules = table("rules.csv", [("label", "contains"), ("food", "bakery")])
    options = (data, "-o", "m", "--text-columns", "text", "--rules", rules, "--json", *cluster)
    report = scantly("train", *options, "--label-columns", "Kind,Side").json()
    assert [len(own["rules"]) for own in report["columns"].values()] == [1, 0]
    assert scantly("train", *options, "--label-columns", "*d*").json() == report
    here, there = (scantly("predict", "m", data, *more).out for more in ((), cluster))
    assert here == there
    assert "form a tree" in scantly("train", *options, "--label-columns", "Kind,Away", status=1).err
