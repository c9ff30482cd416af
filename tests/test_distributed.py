"""On a real cluster of two worker processes on loopback."""

import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from distributed import Client, LocalCluster, WorkerPlugin
from numpy.testing import assert_allclose, assert_array_equal

from encoder.toy_encoder import write_model
from generated import as_lists, counts_and_tags, topical_texts
from scantly import MCF, RMCV, Classifier, Tagger, distributed, load
from scantly.distributed._sample import MOST_UNLABELLED

X, Y = counts_and_tags(600, 20, 7)
WEIGHTS = np.linspace(0.5, 2, 600)
BATCHES = [slice(start, start + 50) for start in range(0, 650, 50)]
TEXTS, TAGS = topical_texts(2500, 800, words_per_tag=2)


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        # Or the cluster gives up a worker that happens to be down again 15 s after it was killed.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(n_workers=2, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_dask_array_gives_the_in_memory_fit(client):
    lazy = [
        da.from_array(X, chunks=(70, 8)),
        da.from_array(Y, chunks=(70, 7)),
        da.from_array(WEIGHTS, 70),
    ]
    model, whole = distributed.fit(RMCV(), *lazy, client=client), RMCV().fit(X, Y, WEIGHTS)
    assert_allclose(model.coef_, whole.coef_, atol=1e-9)
    tags, scores = distributed.predict_top_k(model, lazy[0], 3, client=client)
    assert_array_equal(tags, whole.predict_top_k(X, 3)[0])
    assert_allclose(scores, whole.predict_top_k(X, 3)[1], atol=1e-9)
    assert_array_equal(
        np.vstack(distributed.predict(model, lazy[0], client=client)), whole.predict(X)
    )


def test_partitions_may_be_delayed_futures_or_empty_and_bring_their_own_tags(client):
    tags = [*as_lists(Y[:599]), ["a late tag"]]
    features = [dask.delayed(sp.csr_matrix)(X[rows]) for rows in BATCHES]
    features[0] = client.submit(sp.csr_matrix, X[BATCHES[0]])
    model = distributed.fit(MCF(), features, [tags[rows] for rows in BATCHES], client=client)
    assert_allclose(model.decision_function(X), MCF().fit(X, tags).decision_function(X), atol=1e-9)


def test_mistakes_are_named(client):
    with pytest.raises(ValueError, match="partitioned alike"):
        distributed.fit(Tagger(), [X[:9], X[9:]], [Y[:8], Y[8:]], client=client)
    with pytest.raises(ValueError, match="partitioned alike"):
        distributed.moments([X, X], [Y], client=client)
    with pytest.raises(TypeError, match="list of partitions"):
        distributed.moments(X, Y, client=client)
    with pytest.raises(ValueError, match="X contains NaN"):
        distributed.moments([X, X * np.nan], [Y, Y], client=client)


@pytest.mark.parametrize(
    ("rows", "form"),
    [
        (TEXTS, list),
        (TEXTS, dask.delayed),
        (TEXTS, lambda part: pd.DataFrame({"text": part})),
        (X, np.asarray),
        (X, np.ndarray.tolist),
        (X, sp.csr_matrix),
    ],
)
def test_a_tagger_takes_a_list_of_partitions(client, rows, form):
    parts, tags = [slice(0, 25), slice(25, 25), slice(25, 60)], as_lists(Y[:60])
    whole = rows[:60] if form is dask.delayed else form(rows[:60])
    expected = Tagger().fit(whole, tags, WEIGHTS[:60]).predict_proba(whole)
    given = [form(rows[part]) for part in parts], [tags[part] for part in parts]
    model = distributed.fit(Tagger(), *given, [WEIGHTS[part] for part in parts], client=client)
    assert_allclose(model.predict_proba(whole), expected, atol=1e-6)


def test_lists_that_dask_made_into_strings_are_refused(client):
    table = pd.DataFrame({"x": X[:40, 0], "text": TEXTS[:40], "tags": as_lists(Y[:40])})
    frame = dd.from_pandas(table, npartitions=2)
    for model, rows in [(Tagger(), frame["text"]), (MCF(), frame[["x"]])]:
        with pytest.raises(ValueError, match="convert-string"):
            distributed.fit(model, rows, frame["tags"], client=client)
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_pandas(table, npartitions=2)
        model = distributed.fit(MCF(), frame[["x"]], frame["tags"], client=client)
    assert_allclose(model.coef_, MCF().fit(table[["x"]], table["tags"]).coef_)


def test_without_a_client_it_runs_its_own_cluster():
    assert distributed.moments([X], [Y]).n_samples_seen_ == 600


def stop_one_worker(client, task_name, marker, at=3):
    """The first worker to start so many such tasks is killed."""

    class Stopper(WorkerPlugin):
        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing" and task_name in str(key)
            if self.started == at and not marker.exists():
                marker.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)

    client.wait_for_workers(2, timeout=120)
    client.register_plugin(Stopper(), name="stopper")


def test_moments_survive_the_loss_of_a_worker(client, tmp_path):
    stop_one_worker(client, "moments_of", tmp_path / "stopped")
    model = distributed.fit(
        RMCV(), *([data[rows] for rows in BATCHES] for data in (X, Y)), client=client
    )
    assert (tmp_path / "stopped").exists()
    assert_allclose(model.coef_, RMCV().fit(X, Y).coef_, atol=1e-9)


@pytest.mark.parametrize("lose_a_worker", [False, True])
def test_a_tag_tree_ranks_as_one_trained_in_memory(client, tmp_path, lose_a_worker):
    if lose_a_worker:
        stop_one_worker(client, "fit_some", tmp_path / "stopped")
    # In one case the fit runs here, and in the other on a worker.
    texts = dask.delayed(TEXTS, traverse=False) if lose_a_worker else TEXTS
    model = distributed.fit(Tagger(tree=True, cv=2), texts, TAGS, client=client)
    assert (tmp_path / "stopped").exists() == lose_a_worker
    expected = Tagger(tree=True, cv=2).fit(TEXTS, TAGS).predict_top_k(TEXTS)
    found = distributed.predict_top_k(model, [TEXTS[:1000], TEXTS[1000:]], client=client)
    assert_array_equal(found[0], expected[0])
    assert_array_equal(found[1], expected[1])


def test_a_tag_tree_survives_the_loss_of_every_copy_of_its_rows(client, tmp_path):
    """On a busy cluster, Dask drops the spare copies, so that one worker may hold the last."""

    class Stopper(WorkerPlugin):
        def setup(self, worker):
            self.marker = tmp_path / f"stopped {worker.name}"

        def transition(self, key, start, finish, **_):
            if finish == "executing" and "fit_some" in str(key) and not self.marker.exists():
                self.marker.touch()
                os.kill(os.getpid(), signal.SIGKILL)

    client.wait_for_workers(2, timeout=120)
    client.register_plugin(Stopper(), name="stopper")
    texts, tags = topical_texts(200, 12)
    model = distributed.fit(Tagger(tree=True, cv=2), texts, tags, client=client)
    client.unregister_worker_plugin("stopper")
    assert list(tmp_path.glob("stopped *"))
    expected = Tagger(tree=True, cv=2).fit(texts, tags)
    assert_array_equal(model.predict_proba(texts), expected.predict_proba(texts))


def lazily(rows, size=400):
    return [dask.delayed(rows[at : at + size], traverse=False) for at in range(0, len(rows), size)]


@pytest.mark.filterwarnings("ignore:The labelled rows do not look")
@pytest.mark.parametrize(
    ("kind", "lost_in"), [(Tagger, "_encode"), (Classifier, "_classifier_task")]
)
def test_a_fit_with_an_encoder_survives_the_loss_of_a_worker(client, tmp_path, kind, lost_in):
    random = np.random.default_rng(0)
    fruit = random.choice(["apple", "pear", "tea"], 1200).tolist()
    texts = [f"{random.choice(['red', 'green'])} {name} n{n}" for n, name in enumerate(fruit)]
    y = [[name] if kind is Tagger else None if n % 20 else name for n, name in enumerate(fruit)]
    settings = {"encoder": str(write_model(tmp_path / "toy"))}
    stop_one_worker(client, lost_in, tmp_path / "stopped", at=1)
    model = kind(**settings)
    assert distributed.fit(model, lazily(texts), lazily(y), client=client) is model
    assert (tmp_path / "stopped").exists()
    assert model.get_params() == kind(**settings).get_params()
    assert model.report_["encoder"]
    model.save(tmp_path / "model")
    chances = distributed.predict(
        load(tmp_path / "model"), lazily(texts), method="predict_proba", compute=False
    )
    expected = kind(**settings).fit(texts, y).predict_proba(texts)
    assert_allclose(np.vstack(client.compute(chances, sync=True)), expected, atol=1e-4)


def test_a_tagger_on_a_worker_takes_every_argument_and_its_warnings_arrive(client):
    texts, tags = topical_texts(60, 4)
    rejected = [sorted({"tag000"} - set(row)) for row in tags]
    arguments = {"sample_weight": WEIGHTS[:60], "groups": np.arange(60) // 3, "rejected": rejected}
    with pytest.warns(UserWarning, match="tag003"):
        model = distributed.fit(
            Tagger(vocabulary=["tag000", "tag001", "tag002"]),
            lazily(texts, 25),
            tags,
            **{name: lazily(rows, 25) for name, rows in arguments.items()},
            client=client,
        )
    with pytest.warns(UserWarning, match="tag003"):
        whole = Tagger(vocabulary=model.vocabulary).fit(texts, tags, **arguments)
    assert_allclose(model.predict_proba(texts), whole.predict_proba(texts), atol=1e-6)


def test_a_classifier_takes_a_data_frame_in_which_a_partition_has_no_label(client):
    labels = [row[0] if n < 40 else None for n, row in enumerate(topical_texts(90, 3)[1])]
    table = pd.DataFrame({"text": topical_texts(90, 3)[0], "x": X[:90, 0], "label": labels})
    frame, features = dd.from_pandas(table, npartitions=3), ["text", "x"]
    model = distributed.fit(Classifier(encoder=None), frame[features], frame.label, client=client)
    whole = Classifier(encoder=None).fit(table[features], labels)
    assert_array_equal(model.transduction_, whole.transduction_)
    assert_allclose(model.predict_proba(table), whole.predict_proba(table), atol=1e-5)
    with pytest.raises(ValueError, match="partition 1 has"):
        distributed.fit(model, [X[:9], X[:9]], [labels[:9], labels[:8]], client=client)


def test_a_classifier_keeps_every_label_and_a_fair_sample_of_the_rest(client, tmp_path):
    n_rows = MOST_UNLABELLED * 3
    truth = np.arange(n_rows) % 2
    # Whole numbers keep the distinct rows, and so the fit, small.
    rows = np.column_stack([truth * 50 + np.arange(n_rows) % 11, np.arange(n_rows) // 15_000])
    y = np.where(np.arange(n_rows) % 2001, -1, truth)
    lazy = da.from_array(rows, (20_000, 2)), da.from_array(y, 20_000)
    distributed.fit(Classifier(), *lazy, client=client).save(tmp_path / "model")
    model = load(tmp_path / "model")
    counts = {"labeled": (y >= 0).sum(), "ambiguous": 0, "unlabeled": MOST_UNLABELLED}
    assert (model.report_["rows"], model.report_["sampled_from"]) == (counts, n_rows)
    assert (model.score(rows[::101], truth[::101]), len(model.transduction_)) == (1, 0)
    for row in rows[[7, n_rows // 2, n_rows - 7]]:
        assert_array_equal(rows[model.similar_rows(row, 1)[0]], row)
