"""What every estimator shares: saving, pickling, and fits that either finish or change nothing."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeVar, cast

from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from scantly._modelfile import files
from scantly._modelfile.container import FORMAT_VERSION
from scantly._modelfile.schema import OPTIONAL, Array, Declared
from scantly._modelfile.upgrade import upgrade
from scantly._support.atomic import replacing
from scantly._support.runtime import Job, thread_count

_Method = TypeVar("_Method", bound=Callable[..., Any])


def all_or_nothing(method: _Method) -> _Method:
    """Restore the attributes if `method` fails. It must replace arrays, not write into them."""

    @wraps(method)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = dict(vars(self))
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(_Method, guarded)


class Model(Declared, BaseEstimator):
    """The base of scantly's estimators. Their fitted state is the annotated names that end in _."""

    n_jobs: int | None
    n_features_in_: Annotated[int, "inputs", OPTIONAL]
    feature_names_in_: Annotated[NDArray, Array("O", "columns"), OPTIONAL]
    layout_: dict[str, Any] | None = None
    """How the command read the training file."""

    @classmethod
    def _declared(cls) -> dict[str, Any]:  # type: ignore[override]
        return {name: hint for name, hint in super()._declared().items() if name.endswith("_")}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `scantly.load` opens."""
        with replacing(path) as file:
            files.write(self, file)

    def _job(self) -> Job:
        """How to run a prediction; raises if there is no model yet."""
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return Job(thread_count(self.n_jobs))

    def _stored_parameters(self) -> dict[str, Any]:
        return self.get_params(deep=False)

    def _use_encoder(self, given: Any) -> None:
        """Take this encoder in place of the one that was recorded, if one was."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_format": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_format", 1)
        super().__setstate__(upgrade(state, version))
