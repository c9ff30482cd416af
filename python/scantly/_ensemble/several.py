"""The models of several label columns, as one file holds them."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray

from scantly._ensemble.levels import Level
from scantly._features.once import encoding_once
from scantly._modelfile import files
from scantly._modelfile.model import Model
from scantly._modelfile.schema import Array


class ColumnModels(Model):
    """A `Classifier` or a `Tagger` for each of several label columns, by the column's name.

    ``scantly.load`` gives one for a file that was trained on several columns. It is read like a
    dict, and ``ColumnModels.of(filled.models).save(path)`` writes such a file.
    """

    columns_: list[str]
    _files_: Annotated[NDArray, Array(np.uint8, "bytes")]
    """Each model's own file, one after another."""
    _ends_: list[int]
    _places_: list[int]
    """Each column's file. The levels of a tree share one."""
    _levels_: dict[str, dict[str, Any]]
    """For the columns that are such: the tree's columns, and their own layout and report."""

    @classmethod
    def of(cls, models: Mapping[str, Any]) -> Self:
        self, file = cls(), BytesIO()
        self.columns_, self._ends_ = list(map(str, models)), []
        self._models = dict(zip(self.columns_, models.values(), strict=True))
        self._levels_ = {
            name: {key: getattr(own, key) for key in ("columns", "depth", "layout_", "report_")}
            for name, own in self._models.items()
            if isinstance(own, Level)
        }
        stored = [own.model if isinstance(own, Level) else own for own in models.values()]
        distinct = list(dict.fromkeys(stored))
        self._places_ = list(map(distinct.index, stored))
        for model in distinct:
            files.write(model, own := BytesIO())
            self._ends_.append(file.tell() + file.write(own.getvalue()))
        self._files_ = np.frombuffer(file.getvalue(), np.uint8)
        return self

    @cached_property
    def _models(self) -> dict[str, Any]:
        parts, read, models = np.split(self._files_, self._ends_[:-1]), {}, {}
        for name, place in zip(self.columns_, self._places_, strict=True):
            if place not in read:
                read[place] = files.read(BytesIO(parts[place].tobytes()), f"the model of {name!r}")
            models[name] = read[place]
            if own := self._levels_.get(name):
                level = models[name] = Level(read[place], own["columns"], own["depth"])
                level.layout_, level.report_ = own["layout_"], own["report_"]
        return models

    def predict(self, X: Any) -> dict[str, Any]:
        """Each column's predictions."""
        with encoding_once():
            return {name: model.predict(X) for name, model in self.items()}

    def __getitem__(self, column: str) -> Any:
        return self._models[column]

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns_)

    def __len__(self) -> int:
        return len(self.columns_)

    def keys(self) -> list[str]:
        return list(self.columns_)

    def items(self) -> list[tuple[str, Any]]:
        return list(self._models.items())

    def fit(self, X: Any, y: Any) -> Self:
        raise TypeError("ColumnModels holds fitted models. Use scantly.fill with several labels.")

    def _use_encoder(self, given: Any) -> None:
        for _, model in self.items():
            (model.model if isinstance(model, Level) else model)._use_encoder(given)

    def _check_state(self) -> None:
        if not self._models or len(self._models) != len(self.columns_):
            raise ValueError("its columns lack distinct names")


def save_models(models: Mapping[str, Any], path: Path) -> None:
    """By label column. A sheet's only one has no name, and its model is saved as it is."""
    (models[""] if "" in models else ColumnModels.of(models)).save(path)
