"""The noise that corrupts the features, and the variance that it adds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import rmcv
from scantly._support.validation import LARGEST_VALUE, check_choice, check_number

_KINDS = ("blankout", "gaussian", "laplace", "poisson", None)


@dataclass(frozen=True)
class Noise:
    kind: str | None
    level: NDArray
    alpha: float

    @classmethod
    def checked(cls, kind: Any, level: Any, alpha: Any) -> "Noise":
        check_choice("noise", kind, _KINDS)
        alpha = check_number("alpha", alpha, at_least=0, at_most=LARGEST_VALUE**2)
        if kind in ("poisson", None) and level is not None:
            raise ValueError(f"noise={kind!r} has no level, so leave noise_level as None.")
        if kind in ("gaussian", "laplace") and level is None:
            raise ValueError(f"noise={kind!r} needs a noise_level, in the units of the features.")
        levels = np.asarray(0.5 if level is None else level)
        if levels.dtype.kind not in "iuf" or levels.ndim > 1:
            raise TypeError(f"noise_level must be a number or one for each feature, not {level!r}.")
        limit = 1 if kind == "blankout" else LARGEST_VALUE
        bad = levels[~((levels >= 0) & (levels < limit))]
        if bad.size:
            raise ValueError(
                f"noise_level must be at least 0 and below {limit:g} for {kind} noise, "
                f"not {bad[0]:g}."
            )
        return cls(kind, levels.astype(np.float64), alpha)

    def check_sign(self, smallest: float) -> None:
        if self.kind == "poisson" and smallest < 0:
            raise ValueError(
                f"Negative values in data: Poisson noise needs X >= 0, but X has {smallest:g}. "
                "Use blankout or Gaussian noise instead."
            )

    def variance(self, sums: NDArray, squares: NDArray, total_weight: float) -> NDArray:
        """The paper's V summed over rows, plus alpha; 0 for a feature that is always zero."""
        if self.level.ndim and len(self.level) != len(sums):
            raise ValueError(
                f"noise_level has {len(self.level)} values, but X has {len(sums)} features."
            )
        added = np.zeros(len(sums))
        if self.kind is not None:
            levels = np.full(len(sums), self.level)
            added = rmcv.variance(self.kind, levels, sums, squares, total_weight)
        return np.where(squares > 0, added + self.alpha, 0.0)
