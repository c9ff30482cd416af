"""Each of the tagger's kernels against scikit-learn, SciPy or plain NumPy."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from generated import counts_and_tags, topical_texts
from scantly import Tagger, load
from scantly._core import rank, rmcv, tagger, tree
from scantly._features.block import Rows
from scantly._features.words import Words
from scantly._heads.flat import FlatLearner
from scantly._heads.head import Calibration, Holding, Noise
from scantly._heads.pool import Inputs
from scantly._heads.problem import Problem
from scantly._heads.splits import make_splits, rows_of
from scantly._heads.tree import Chunk, TreeLearner
from scantly._support.ridge import Targets
from scantly._support.runtime import Job

JOB = Job(2)


def problem_of(X, Y, weights=None):
    X = X.astype(np.float32)
    splits = make_splits(None, None, tagger.row_hashes(X, JOB), 0)
    weights = np.ones(len(Y)) if weights is None else weights
    return Problem(Inputs([X]), sp.csr_matrix(Y, dtype=float), weights, splits, 0)


@pytest.mark.parametrize("n_features", [8, 70], ids=["primal", "dual"])
@pytest.mark.parametrize("container", [np.asarray, sp.csr_matrix])
def test_leave_one_out_equals_refitting_without_the_row_and_its_copies(n_features, container):
    X, Y = counts_and_tags(40, n_features, 4)
    X[[5, 9]] = X[2]
    weights = np.linspace(0.5, 1.5, 40)
    problem = problem_of(container(X), Y, weights)
    held = FlatLearner(problem, JOB).held_out(problem.splits.folds, Holding(2))
    alpha = 3 * np.average(np.square(X).sum(axis=1), weights=weights)
    for row, scores in zip(rows_of(problem.splits.folds), held.matrix, strict=True):
        others = (X[row] != X).any(axis=1)
        refit = Ridge(alpha).fit(X[others], Y[others], weights[others])
        shift = np.average(Y, 0, weights) - np.average(Y[others], 0, weights[others])
        assert_allclose(scores, refit.predict(X[[row]])[0] + shift, atol=1e-4)


def test_heads_combine_as_a_numpy_twin_does():
    random = np.random.default_rng(0)
    scores = list(random.normal(size=(3, 70, 21)).astype("f4"))
    tables, straight = random.random((3, 7, 21), np.float32), np.float32([0, *[1] * 7])
    logits = 0
    for z, (a, b, c, d, e, limit, _) in zip(scores, tables, strict=True):
        root, largest = np.minimum(abs(z) ** 0.5, limit), z.max(axis=1, keepdims=True).clip(1, 2)
        logits += (a * root + b) * root * np.sign(z) + c * largest + d + e * z
    found = tagger.combine(scores, [Calibration(t, straight, 1.0, 2.0) for t in tables], JOB)
    assert_allclose(found, tables[0, -1] * expit(logits), atol=1e-5)


@pytest.mark.parametrize("grams", [False, True])
def test_text_features_equal_scikit_learns(grams):
    texts = [text.title() + " Ünï ünï" for text in topical_texts(200)[0]]
    settings = {"analyzer": "char_wb", "ngram_range": (4, 4), "min_df": 2} if grams else {}
    peer = TfidfVectorizer(sublinear_tf=True, **settings).fit(texts)
    features = Words.of(Rows.of([texts]), [0], grams, JOB)
    X = features.of_texts(texts, JOB)
    assert sorted(features.spellings()) == peer.get_feature_names_out().tolist()
    columns = [peer.vocabulary_[term] for term in features.spellings()]
    assert_allclose(X.toarray(), peer.transform(texts).toarray()[:, columns], atol=1e-6)


def test_the_opening_of_a_text_counts_as_a_numpy_twin_says():
    words = [f"w{at:02d}x" for at in range(40)]
    plain = Words.of(Rows.of([[" ".join(words)]]), [0], False, JOB)
    # The first word comes again at the end, and one word is unknown.
    text = " ".join([*words[:20], "other", *words[20:], words[0]])
    found = replace(plain, opening=0.5).of_texts([text], JOB).toarray()[0]
    places, values = np.array([text.index(word) for word in [*words, "other"]]), np.ones(41)
    values[0] += np.log(2)
    early = values / (1 + (places / 60) ** 2)
    both = values / np.linalg.norm(values) + 0.5 * early / np.linalg.norm(early)
    columns = [plain.spellings().index(word) for word in words]
    assert_allclose(found[columns], both[:40] / np.linalg.norm(both), rtol=1e-5)


@pytest.mark.parametrize("n_tags", [5, 70, 110])
def test_the_scores_of_a_fit_are_those_of_ridge(n_tags):
    X, Y = counts_and_tags(120, 300, n_tags, density=0.02)
    problem, weights = problem_of(sp.csr_matrix(X), Y), np.arange(120) % 3 * 1.0
    targets, peer = Targets(problem.Y, weights, np.full(300, 9.0)), Ridge(9.0).fit(X, Y, weights)
    scores, lengths = rmcv.coordinate_scores(
        problem.X, targets, problem.X[::3], JOB, tol=1e-6, max_epochs=500, seed=0
    )
    assert_allclose(scores, peer.predict(X[::3]), atol=1e-4)
    assert_allclose(lengths, np.linalg.norm(peer.coef_, axis=0), atol=1e-4)


@pytest.mark.parametrize("n_rows", [1, 31, 600])
def test_enriching_and_looking_up_equal_numpy(n_rows):
    random = np.random.default_rng(0)
    scores = random.integers(9, size=(n_rows, 37)).astype(np.float32)
    B = sp.csr_matrix(random.random((37, 37), np.float32) * (random.random((37, 37)) < 0.2))
    tagger.enrich(enriched := scores.copy(), B, JOB)
    assert_allclose(enriched, scores @ B.toarray().T, rtol=1e-5)
    columns = random.integers(37, size=(n_rows, 5), dtype=np.uint32)
    found = rank.look_up(sp.csr_matrix(scores, dtype=float), columns)
    assert_array_equal(found, np.take_along_axis(scores, columns, axis=1))


def test_a_groups_model_is_ridge_on_its_rows():
    X, Y = counts_and_tags(80, 200, 6, density=0.03)
    problem, rows = problem_of(sp.csr_matrix(X), Y), np.arange(0, 80, 2, dtype=np.uint32)
    targets = Targets(problem.Y, problem.weights, np.full(200, 9.0))
    [chunk] = tree.fit_chunks(
        problem.X,
        targets,
        [Chunk(rows, 2, 5)],
        JOB,
        tol=1e-6,
        max_epochs=500,
        seed=0,
        smallest=0.01,
    )
    weights, peer = np.zeros((3, 200)), Ridge(9.0).fit(X[rows], Y[rows, 2:5])
    weights[chunk.lanes, chunk.features.repeat(chunk.counts)] = chunk.values
    assert_allclose(weights, np.where(abs(peer.coef_) >= 0.01, peer.coef_, 0), atol=1e-5)
    assert_allclose(chunk.intercept[:3], peer.intercept_, atol=1e-5)


def dense_scores(chunks, X):
    """(rows, chunks, lanes)."""
    slots = np.repeat(np.arange(len(chunks.features)), np.diff(chunks.offsets))
    owners = np.searchsorted(chunks.starts, slots, side="right") - 1
    weights = np.zeros((X.shape[1], len(chunks.starts) - 1, 64))
    weights[chunks.features[slots], owners, chunks.lanes] = chunks.values
    return np.tensordot(X, weights, 1) + chunks.intercepts.reshape(-1, 64)


def test_the_beam_equals_a_dense_twin():
    X, Y = counts_and_tags(300, 50, 250)
    problem = problem_of(
        sp.csr_matrix(X / 8), Y & (np.random.default_rng(0).random(Y.shape) < 0.03)
    )
    model = replace(TreeLearner(problem, JOB).but(noise=Noise(gaussian=1.0)).final(), beam=2)
    root, leaves = (
        dense_scores(model.root, X / 8)[:, 0, :4],
        dense_scores(model.lowest.leaves, X / 8),
    )
    expected = np.full(Y.shape, -np.inf)
    for row, groups in enumerate(np.argsort(-root)[:, :2]):
        for group in groups:
            tags = model.lowest.tags[slice(*model.lowest.group_starts[group : group + 2])]
            expected[row, tags] = (
                leaves[row, group, : len(tags)] * root[row, group].clip(1e-3, 1) ** 0.5
            )
    tags, scores = model.top_k(problem.X, 7, None, JOB)
    assert_allclose(scores, -np.sort(-expected)[:, :7], atol=1e-5)
    assert_allclose(scores, np.take_along_axis(expected, tags, axis=1), atol=1e-5)
    weights = np.array([model.weights_of(tag, np.arange(50)) for tag in tags[0]])
    places = np.argsort(model.lowest.tags)[tags[0]]
    groups = np.searchsorted(model.lowest.group_starts, places, side="right") - 1
    plain = dense_scores(model.lowest.leaves, np.eye(50)) - dense_scores(
        model.lowest.leaves, np.zeros((1, 50))
    )
    assert_allclose(
        weights.T, plain[:, groups, places - model.lowest.group_starts[groups]], atol=1e-6
    )
    few_entries = problem.X[:1].multiply(np.arange(50) < 9).tocsr().astype(np.float32)
    few_entries.eliminate_zeros()
    batch = sp.vstack([few_entries, problem.X], format="csr")
    alone, together = (model.top_k(rows, 7, None, JOB)[1] for rows in (few_entries, batch))
    assert_array_equal(alone[0], together[0])


@pytest.mark.parametrize(("most_groups", "depth"), [(63, 1), (1, 2)])
def test_a_deep_tree_finds_each_tag_by_its_word_and_is_saved(
    monkeypatch, tmp_path, most_groups, depth
):
    monkeypatch.setattr("scantly._heads.tree._MOST_GROUPS", most_groups)
    tags = np.random.default_rng(0).permutation(12_000) % 4000
    texts = [f"field{tag // 50} subject{tag} row{at % 97}" for at, tag in enumerate(tags)]
    Tagger().fit(texts, [{tag} for tag in tags.tolist()]).save(tmp_path / "deep")
    model = load(tmp_path / "deep")
    assert len(model._members_[0].head.middle) == depth
    assert np.mean(model.predict_top_k(texts, k=1)[0][:, 0] == tags) > 0.97


@pytest.mark.parametrize("part", ["tags", "group_starts", "starts", "offsets", "lanes"])
def test_a_tree_with_an_index_out_of_range_is_refused(part):
    X, Y = counts_and_tags(100, 20, 70)
    model = TreeLearner(problem_of(sp.csr_matrix(X), Y), JOB).final()
    model._check_state()
    (vars(model.lowest) | vars(model.lowest.leaves))[part][-1] = 255
    with pytest.raises(ValueError, match="inconsistent"):
        model._check_state()


def test_the_enrichment_is_the_papers_for_an_endless_gamma():
    Y = (np.random.default_rng(0).random((200, 30)) < 0.1).astype(float)
    Y[:, 1], weights = Y[:, 0], np.random.default_rng(1).random(200)
    S = Y.T @ (weights[:, None] * Y)
    expected = 0.8 * S @ np.linalg.inv(0.64 * S + 0.16 * np.diag(S.diagonal()))
    found = tagger.fit_enrichment(sp.csr_matrix(Y), weights, 0.2, JOB).toarray()
    assert_allclose(found, np.where(abs(expected) < 0.003, 0, expected), atol=1e-5)


def cooccurrence(together, expected, n_rows):
    tables = {"together": together, "observed": together, "expected": expected}
    return SimpleNamespace(**tables, counts=together.diagonal(), n_rows=n_rows)


def test_a_known_tag_is_described_as_it_would_be_if_hidden():
    _, Y = counts_and_tags(50, 5, 6)
    row = int(np.argmax(Y.sum(axis=1)))
    tag = np.flatnonzero(Y[row])[:1].astype(np.uint32)[None]

    def describe(tables_from, known, own):
        together = sp.csr_matrix(tables_from.T @ tables_from, dtype=np.float32)
        tables = cooccurrence(together, together * 0, 1e9)
        known = sp.csr_matrix(known, dtype=float)
        return tagger.describe_candidates(tables, known, tag, np.ones((1, 1), "f4"), own, 0, JOB)[1]

    hidden = Y[[row]] * (np.arange(6) != tag)
    as_trained = describe(Y, Y[[row]], np.zeros((1, 1), "f4"))
    assert_allclose(as_trained, describe(np.delete(Y, row, axis=0), hidden, None), atol=1e-5)


def test_a_known_tag_does_not_nominate_itself():
    together = sp.csr_matrix(np.float32([[5, 1, 0], [1, 5, 3], [0, 3, 5]]))
    tables = cooccurrence(together, together, 20.0)
    known, none = sp.csr_matrix([[1.0, 1.0, 0.0]]), np.zeros((1, 0), "f4")
    tags, _ = tagger.describe_candidates(tables, known, none.astype("u4"), none, none, 2, JOB)
    assert tags.tolist() == [[2, 2**32 - 1]]


def test_earlier_trials_leave_no_trace_in_held_out_scores():
    X, Y = counts_and_tags(1300, 1300, 6)
    problem, noise = problem_of(sp.csr_matrix(X), Y), Noise(enrichment=0.5)
    learner, folds = FlatLearner(problem, JOB), problem.splits.folds
    for trial in (Noise(), Noise(gaussian=8.0), Noise(enrichment=0.2), noise):
        learner.but(noise=trial).held_out(folds[:1], Holding(3, leader=Noise()))
    fresh = FlatLearner(problem, JOB).but(noise=noise).held_out(folds, Holding(3))
    for _ in range(2):
        found = learner.but(noise=noise).held_out(folds, Holding(3))
        assert_array_equal(found.matrix, fresh.matrix)
