"""`Tagger` as a user would run it: on counts or raw text, with the tags by name."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from contenders.tagging.ranking import Ranking
from data.split import Split
from scantly import Tagger


@dataclass(frozen=True)
class FittedTagger:
    """Answers in the columns of the data set, some of whose tags the model may lack."""

    model: Tagger
    names: list[str]

    def _columns(self, tags: np.ndarray) -> np.ndarray:
        places = {name: column for column, name in enumerate(self.names)}
        return np.array([places[name] for name in tags.ravel()]).reshape(tags.shape)

    def ranked(self, X: Any) -> Ranking:
        tags, scores = self.model.predict_top_k(X)
        return self._columns(tags), scores

    def chances(self, X: Any) -> np.ndarray:
        own = self.model.predict_proba(X)
        chances = np.zeros((len(own), len(self.names)))
        chances[:, self._columns(self.model.classes_)] = own
        return chances


def fit_tagger(
    data: Split, threads: int, without: tuple[str, ...] = (), **arguments: Any
) -> FittedTagger:
    """`without` names the settings that the search must leave alone."""
    model = Tagger(n_jobs=threads, **arguments)
    model._without = without
    return FittedTagger(model.fit(data.X, data.named(data.Y)), data.names)
