import errno
import json
import os
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scantly import Review

TEXTS = ["rye bread", "green tea", "leek soup", "green tea", "oat cake"]


def opened(path, X=TEXTS, task="classify", **more):
    return Review(X, task=task, encoder=None, journal=path, n_jobs=1, **more)


@pytest.fixture
def path(tmp_path):
    """A journal with three answers."""
    review = opened(path := tmp_path / "answers.journal")
    for row, label in [(0, "food"), (3, "drink"), (2, "food")]:
        review.answer(row, label)
    return path


def test_the_format_is_as_the_manual_says(tmp_path):
    review = opened(tmp_path / "j", task="tag", random_state=0)
    review.answer(1, ["tea", "grün"])
    review.answer(3, reject="tea")
    review.skip(0)
    review.undo()
    header, *entries = map(json.loads, (tmp_path / "j").read_text().splitlines())
    assert header.keys() == {"scantly_journal", "task", "seed", "rows", "data", "time"}
    assert (header["scantly_journal"], header["task"], header["rows"]) == (2, "tag", 5)
    keys = [entry.pop("key") for entry in entries if entry.pop("time")]
    assert keys[1] == keys[0].replace("-1", "-2")
    ids = [entry.pop("id") for entry in entries[:3]]
    assert ids == sorted(set(ids))
    assert entries == [
        {"event": "answer", "row": 1, "accept": ["tea", "grün"], "reject": []},
        {"event": "answer", "row": 3, "accept": [], "reject": ["tea"]},
        {"event": "skip", "row": 0},
        {"event": "undo", "row": 0},
    ]


ACTIONS = st.tuples(
    st.sampled_from(["accept", "reject", "skip", "undo", "reopen"]),
    st.integers(0, 4),
    st.sampled_from("abc"),
)


@settings(max_examples=25)
@given(st.lists(ACTIONS, max_size=15))
def test_any_work_only_appends_and_resumes_as_a_plain_stack_would(tmp_path_factory, actions):
    path = tmp_path_factory.mktemp("work") / "j"
    review, stack = opened(path, task="tag", vocabulary=[*"abc"]), [[set()] * 5]
    for action, row, tag in [*actions, ("reopen", 0, "")]:
        before, rows = path.read_bytes(), list(stack[-1])
        if action == "reopen":
            review = opened(path, task="tag", vocabulary=[*"abc"])
        elif action == "undo" and len(stack) > 1:
            review.undo(), stack.pop()
        elif action == "skip":
            review.skip(row), stack.append(rows)
        elif action != "undo":
            review.answer(row, **{action: tag})
            rows[row] = rows[row] | {tag} if action == "accept" else rows[row] - {tag}
            stack.append(rows)
        assert path.read_bytes().startswith(before)
        assert list(map(set, review.labels)) == stack[-1]


def test_an_answer_is_synced_before_it_is_acknowledged(path, monkeypatch):
    review, synced = opened(path), []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append(path.read_bytes()))
    review.answer(4, "cake")
    assert b'"cake"' in synced[0]


def test_a_journal_cut_at_any_byte_keeps_its_whole_lines(path):
    content = path.read_bytes()
    ends = [at for at, byte in enumerate(content) if byte == ord("\n")]
    for size in sorted({*range(0, len(content), 7), *ends, *(end + 1 for end in ends)}):
        path.write_bytes(content[:size])
        with warnings.catch_warnings(record=True, action="always") as caught:
            opened(path).answer(4, "cake")
        is_cut = size > 0 and size not in ends and size - 1 not in ends
        assert ["cut off" in str(one.message) for one in caught] == [True] * is_cut
        n_whole = sum(end <= size for end in ends[1:])
        assert [step.row for step in opened(path).steps] == [*[0, 3, 2][:n_whole], 4]


def test_a_full_disk_refuses_the_answer_and_spoils_nothing(path, monkeypatch):
    def full(file):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    review, before = opened(path), path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        for action in (lambda: review.answer(4, "lost"), review.undo):
            with pytest.raises(OSError, match=r"No space left.*answers\.journal"):
                action()
    assert (path.read_bytes(), len(review.steps)) == (before, 3)
    review.answer(4, "cake")
    assert opened(path).labels == ["food", None, "food", "drink", "cake"]


def test_two_reviews_cannot_mix_their_answers(path):
    one, other = opened(path), opened(path)
    one.answer(4, "cake")
    with pytest.raises(OSError, match="Open the review again"):
        other.answer(1, "drink")
    assert opened(path).labels == one.labels


def test_answers_follow_their_rows_into_changed_data(path):
    changed = ["plum jam", "leek soup", "green tea", "green tea", "RYE ROLLS"]
    before = path.read_bytes()
    with pytest.raises(ValueError, match="3 answered rows, 2 can still be found"):
        opened(path, changed)
    assert path.read_bytes() == before
    with pytest.warns(UserWarning, match="Left out 1 answered row"):
        opened(path, changed, data_changed=True)
    assert opened(path, changed).labels == [None, "food", None, "drink", None]
    assert opened(path, data_changed=True).labels == ["food", None, "food", "drink", None]


def test_spacing_and_new_labels_are_no_change(path):
    review = opened(path, [f"{text} \r\n" for text in TEXTS], y=[None] * 4 + ["cake"])
    assert review.labels == ["food", None, "food", "drink", "cake"]


def test_a_changed_number_is_a_change(tmp_path):
    opened(tmp_path / "j", np.eye(3)).answer(0, 1)
    assert opened(tmp_path / "j", np.eye(3)).labels == [1, None, None]
    with pytest.raises(ValueError, match="not what the journal"):
        opened(tmp_path / "j", np.diag([1, 1, 2]))


def test_the_journal_keeps_its_seed(tmp_path):
    questions = opened(tmp_path / "j", random_state=None).ask(5)
    assert opened(tmp_path / "j", random_state=None).ask(5) == questions


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"scantly_journal": 2', b'"scantly_journal": 3', "Upgrade scantly"),
        (b'"classify"', b'"tag"', "of the task 'tag'"),
        (b'["drink"]', b'["drink"', "line 3: the journal is damaged"),
        (b'["drink"]', b"[[]]", "line 3: the journal is damaged"),
        (b'{"scantly_journal": 2,', b"text,label\n", "not a review's journal"),
    ],
)
def test_a_journal_that_cannot_be_used_is_left_alone(path, old, new, message):
    path.write_bytes(content := path.read_bytes().replace(old, new))
    with pytest.raises(ValueError, match=message):
        opened(path)
    assert path.read_bytes() == content


def test_a_file_of_one_unfinished_line_is_not_taken_for_a_cut_journal(tmp_path):
    (tmp_path / "notes").write_text("my notes")
    with pytest.raises(ValueError, match="not a review's journal"):
        opened(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "my notes"
