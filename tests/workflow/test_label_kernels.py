"""The Rust that judges label columns, against its twins in Python."""

from collections import Counter

import numpy as np
import pytest

from reference import label_cells, levels
from scantly._core import labels

NAMES = ["ash", "elm", "oak", "Pay (card, bank)", "not spam", "1", "5", "2", "écru", "茶"]
MARKS = ["|", ";", ", ", ",", " ", "\n", "、", " > "]


def test_the_separator_is_the_twins():
    random, outcomes = np.random.default_rng(0), Counter()
    for _ in range(4000):
        names = random.choice(NAMES, random.integers(2, 6), replace=False).tolist()
        names += [f"rare {n}" for n in range(random.choice([0, 0, 60]))]
        marks, longest = random.choice(MARKS, random.integers(1, 3)), random.integers(1, 4)
        is_ordered = random.random() < 0.3
        cells = Counter()
        for _ in range(random.choice([2, 8, 40])):
            row = random.choice(names, random.integers(longest + 1)).tolist()
            cell = str(random.choice(marks)).join(sorted(row) if is_ordered else row)
            cells[cell] += int(random.choice([1, 1, 1, 5]))
        expected = {
            "listed": [name for name in {*names, *cells} - {""} if random.random() < 0.03],
            "exclusive": [None, True, False][random.integers(3)],
            "is_plural": random.random() < 0.3,
            "has_decimal_commas": random.random() < 0.3,
        }
        found = labels.tag_separator(cells, **expected)
        assert found == label_cells.tag_separator(cells, **expected), (cells, expected)
        outcomes[found] += 1
    assert {None, "", "|", ";"} <= outcomes.keys()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["--", "—", "??", "T.B.D.", "to-do", "(Not yet labelled)", "[un_assigned]"], True),
        (["Non catégorisé", "Sin categoría", "Без категории", "未分類", "미분류", "ＴＢＤ"], True),
        (["", "-todo", "todo-", "to do list", "-1", "?a", "-" * 30, "label", "\ud800"], False),
    ],
)
def test_placeholders_are_the_twins(names, expected):
    for name in names:
        assert labels.is_placeholder(name) == label_cells.is_placeholder(name) == expected, name


def test_trees_and_their_paths_are_the_twins():
    random, n_trees = np.random.default_rng(0), 0
    for _ in range(500):
        leaves = random.integers(random.integers(2, 20), size=random.choice([5, 20, 80]))
        columns = {}
        for name in "abcd":
            values = leaves // random.choice([1, 2, 4])
            slips = random.random(len(values)) < random.choice([0, 0.05, 0.5])
            values = np.where(slips, random.permutation(values), values)
            columns[name] = [f"{name}{v}" if random.random() < 0.8 else None for v in values]
        chains = labels.find_tree(columns)
        assert chains == levels.find_tree(columns)
        for chain in chains:
            cells = [columns[name] for name in chain]
            assert labels.paths_of(cells, " > ") == levels.paths_of(cells, " > ")
        n_trees += bool(chains)
    assert 100 < n_trees < 450


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_node_is_raised_to_its_likeliest_descendant(dtype):
    chances = np.random.default_rng(0).random((20, 6)).astype(dtype)
    under = [[0, 1, 2, 3], [1, 2], [2], [3], [4, 5], [5]]
    expected = np.column_stack([chances[:, nodes].max(axis=1) for nodes in under])
    labels.close(chances, [-1, 0, 1, 0, -1, 4])
    assert np.array_equal(chances, expected)
    for parents in ([-1, 0], [1, -1, 0, 0, 0, 0]):
        with pytest.raises(ValueError, match="do not match"):
            labels.close(chances, parents)
