"""Constructors, and work shared among threads."""

import dataclasses
import inspect

import pytest

from scantly import MCF, RMCV, FastTag, GAMEClassifier, GAMEClassifierCV
from scantly._support.runtime import Job, side_by_side


@pytest.mark.parametrize("kind", [RMCV, MCF, FastTag, GAMEClassifier, GAMEClassifierCV])
def test_a_constructor_stores_its_arguments_and_makes_no_dataclass(kind):
    given = {name: object() for name in inspect.signature(kind).parameters}
    assert vars(kind(**given)) == given
    assert not dataclasses.is_dataclass(kind)
    with pytest.raises(TypeError, match="unexpected keyword argument 'depth'"):
        kind(depth=3)


@pytest.mark.parametrize(
    ("threads", "at_once", "expected"),
    [(1, 0, [1, 1, 1]), (2, 0, [1, 1, 2]), (8, 0, [8, 8, 8]), (8, 3, [2, 2, 2]), (2, 1, [2, 2, 2])],
)
def test_items_share_the_threads_and_the_bar(threads, at_once, expected):
    def work(item, job):
        job.progress(1.0)
        return item, job.threads

    shares = []
    found = side_by_side(work, "abc", Job(threads, shares.append), at_once)
    assert found == list(zip("abc", expected, strict=True))
    assert max(shares) == 1
