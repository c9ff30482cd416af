from functools import partial

import pytest

from scantly import MCF, RMCV, FastTag, Tagger

MAKERS = {
    "rmcv": RMCV,
    "rmcv-dual": partial(RMCV, solver="dual"),
    "mcf-coordinate": partial(MCF, solver="coordinate"),
    "fasttag": FastTag,
    "tagger": Tagger,
    "tagger-tree": partial(Tagger, tree=True),
}


@pytest.fixture(params=MAKERS)
def make(request):
    """Builds each kind of tagger in turn."""
    return MAKERS[request.param]
