import pytest

from generated import topical_texts
from scantly import Tagger


@pytest.fixture(scope="module", params=[False, True], ids=["flat", "tree"])
def fitted(request):
    """A model of 150 tags, with its training texts and tags, and new texts with theirs."""
    texts, tags = topical_texts(3000, 150)
    model = Tagger(tree=request.param).fit(texts[:2500], tags[:2500])
    return model, texts[:2500], tags[:2500], texts[2500:], tags[2500:]
