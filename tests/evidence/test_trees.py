from io import BytesIO

import numpy as np
import pytest

import scantly
from made_up_payments import PATHS, WORDS, first_labels, payments
from scantly import Classifier, Tagger, io
from scantly._core.labels import find_tree, paths_of

TEXTS, KINDS = payments()
TRUTH = np.array([PATHS[kind] for kind in KINDS])
NODES = ["Away", "Away > Transport", "Daily", "Daily > Food", "Daily > Home"]


def test_a_parents_chance_is_at_least_its_childs(door, tmp_path):
    y = [label and label.replace(" > ", ">") for label in first_labels(TRUTH, 20)]
    door.fit(TEXTS, y[:10] + first_labels(TRUTH, 60)[10:], path_separator=" > ").save(
        tmp_path / "m"
    )
    model, new = scantly.load(tmp_path / "m"), payments(seed=3, clarity=0.3)[0]
    tree, chances = model.tree_, model.tree_.node_chances(model.predict_proba(new))
    assert tree.nodes == NODES
    children = np.flatnonzero(tree.parents >= 0)
    assert (chances[:, tree.parents[children]] >= chances[:, children]).all()
    for row, levels in zip(chances, model.predict_levels(new), strict=True):
        assert [chance for _, chance in levels] == pytest.approx(
            [row[NODES.index(n)] for n, _ in levels]
        )
        assert levels[-1][0].startswith(levels[0][0])


def test_a_row_labelled_at_a_parent_has_its_leaves_as_candidates():
    y = first_labels(TRUTH, 12)
    y[12:100] = [path.split(" > ")[0] for path in TRUTH[12:100]]
    leaves = {"Daily": {"Daily > Food", "Daily > Home"}, "Away": "Away > Transport"}
    model = Classifier(encoder=None, path_separator=" > ").fit(TEXTS, y)
    twin = Classifier(encoder=None).fit(TEXTS, [leaves.get(label, label) for label in y])
    assert model.classes_.tolist() == sorted(PATHS.values())
    assert model.predict_proba(TEXTS) == pytest.approx(twin.predict_proba(TEXTS))
    assert model.score(TEXTS, y) > 0.95
    assert model.wrong_labels(["taxi train metro"], ["Daily"])[0].row == 0


def test_where_the_leaf_is_unsure_the_parent_may_be_sure():
    model = Classifier(encoder=None, path_separator=" > ").fit(TEXTS, first_labels(TRUTH, 90))
    mixed = model.predict_levels([f"{a} {b}" for a in WORDS["food"] for b in WORDS["home"]])
    assert min(chance for [(_, chance), _] in mixed) > 0.9
    assert min(chance for [_, (_, chance)] in mixed) < 0.6


def test_a_name_may_recur(door):
    paths = {"transport": "Other", "food": "Daily > Other", "home": "Daily > Daily"}
    truth = np.array([paths[kind] for kind in KINDS])
    model = door.fit(TEXTS, first_labels(truth, 60), path_separator=" > ")
    assert np.array_equal(door.gives(model, TEXTS, "Other"), truth == "Other")
    assert model.tree_.nodes == ["Daily", "Daily > Daily", "Daily > Other", "Other"]


@pytest.mark.parametrize(
    "settings", [{}, {"favor": "rare_tags"}, {"top_k": 1}, {"threshold": 0.05}]
)
def test_a_tag_implies_its_ancestors(settings):
    model = Tagger(path_separator=" > ", **settings).fit(TEXTS, [[path] for path in TRUTH])
    given = model.predict(payments(seed=3, clarity=0.3)[0])
    assert all(tag.split(" > ")[0] in tags for tags in given for tag in tags)
    assert model.tag_counts_[NODES.index("Daily")] == (KINDS != "transport").sum()


def test_a_rejected_tag_takes_its_descendants_with_it():
    texts, rejected = [*TEXTS, "pizza bread lunch"], [[]] * 300 + [["Daily"]]
    model = Tagger(path_separator=" > ").fit(texts, [[p] for p in TRUTH] + [[]], rejected=rejected)
    assert not model.predict_proba(texts[-1:])[0, 2:].any()


def test_a_rule_may_name_a_parent_or_a_bare_leaf():
    rules = [{"label": "daily", "contains": "weekly"}, {"label": "Transport", "contains": "toll"}]
    model = Classifier(encoder=None, path_separator=" > ", rules=rules)
    model.fit(TEXTS, first_labels(TRUTH, 60))
    found = model.predict(["weekly taxi train sofa", "toll pizza bread"])
    assert found.tolist() == ["Daily > Home", "Away > Transport"]


def vocabulary(text):
    return io.read_vocabulary(BytesIO(text.encode()), path_separator=" > ")


def test_a_vocabulary_with_parents_places_bare_labels(door):
    listed = vocabulary("label,parent\nFood,Daily\nHome,Daily\nDaily,\nTransport,Away\n")
    model = door.fit(TEXTS, first_labels(KINDS, 60), vocabulary=listed, path_separator=" > ")
    assert model.tree_.nodes == NODES
    assert all(door.gives(model, ["pizza bread lunch"], "Daily > Food"))


def test_parents_may_be_given_by_id_and_are_read_only_on_request():
    text = "id,name,parent_id,description\n1,Food,,Meals\n2,Bakery,1,Bread\n3,Rye,2,\n"
    assert vocabulary(text) == {
        "Food": "Meals",
        "Food > Bakery": "Bread",
        "Food > Bakery > Rye": None,
    }
    assert list(io.read_vocabulary(BytesIO(text.encode()))) == ["Food", "Bakery", "Rye"]


def test_a_child_with_two_parents_is_two_nodes(door):
    text = "label,parent\nOther,Food\nOther,Home\n"
    listed = vocabulary(text)
    assert list(listed) == ["Food > Other", "Home > Other"]
    with pytest.raises(ValueError, match="'Other' could be any of 'Food > Other', 'Home > Other'"):
        door.fit(TEXTS[:2], ["Other", "Food"], vocabulary=listed, path_separator=" > ")
    with pytest.raises(io.ReadError, match=r"parent of 'Misc' is 'Other'.*whole path"):
        vocabulary(text + "Misc,Other\n")
    assert "Home > Other > Misc" in vocabulary(text + "Misc,Home > Other\n")


@pytest.mark.parametrize("rows", ["A,B\nB,C\nC,A\n", "A,A\nB,A\n"])
def test_a_cycle_is_an_error(rows):
    with pytest.raises(io.ReadError, match=r"cycle: .*'A'"):
        vocabulary("label,parent\n" + rows)


def test_paths_must_be_strings(door):
    with pytest.raises(TypeError, match="labels must be strings"):
        door.fit(TEXTS[:2], [1, 2], path_separator=" > ")


def test_columns_that_determine_one_another_are_found_in_any_order():
    random = np.random.default_rng(0)
    leaves = random.integers(24, size=100)
    columns = {
        "class": [f"c{leaf}" for leaf in leaves],
        "mood": [f"m{mood}" for mood in random.integers(2, size=100)],
        "urgent": ["no"] * 97 + ["yes"] * 3,
        "segment": [f"s{leaf // 8}" for leaf in leaves],
        "family": [f"f{leaf // 4}" for leaf in leaves],
    }
    columns["segment"][0] = "s9"
    assert find_tree(columns) == [["segment", "family", "class"]]


def test_columns_that_determine_each_other_keep_their_order():
    assert find_tree({"code": list("121212121"), "name": list("ababababa")}) == [["code", "name"]]
    assert find_tree({"a": ["x", "y", "x"], "b": ["p", "q", "r"]}) == []


def test_paths_from_columns_with_gaps():
    upper = ["Food", None, "Food", "Home", None, "", "Food"]
    lower = ["Bread", "Bread", "Other", "Other", "Other", "", None]
    assert paths_of([upper, lower], " > ") == [
        *["Food > Bread"] * 2,
        *["Food > Other", "Home > Other", None, None, "Food"],
    ]
