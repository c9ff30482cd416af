"""Real text without a download: the summaries of NumPy's, SciPy's and scikit-learn's functions."""

import inspect
import warnings
from collections import defaultdict
from importlib import import_module

__all__ = ["function_summaries"]

_PACKAGES = {
    "numpy": "fft linalg ma random testing",
    "scipy": "cluster.hierarchy fft integrate interpolate io linalg ndimage optimize signal sparse "
    "sparse.csgraph sparse.linalg spatial spatial.distance special stats",
    "sklearn": "cluster datasets decomposition feature_selection metrics "
    "model_selection preprocessing utils",
}


def _summary(function: object) -> str:
    """The first paragraph that is prose and not a signature."""
    for paragraph in (inspect.getdoc(function) or "").split("\n\n")[:2]:
        if " " in paragraph.partition("(")[0].strip() and "---" not in paragraph:
            return " ".join(paragraph.split())
    return ""


def function_summaries() -> tuple[list[str], list[list[str]]]:
    """About 1,900 texts and their tags, which vary with the installed versions.

    Returns
    -------
    texts : list of str
        The first paragraph of each function's documentation, sorted.
    tags : list of lists of str
        Every part of the names of the packages that export it, such as "scipy" and "signal".
    """
    names = ["numpy"]
    names += [f"{library}.{part}" for library, parts in _PACKAGES.items() for part in parts.split()]
    tags: dict[str, set[str]] = defaultdict(set)
    with warnings.catch_warnings(action="ignore"):
        for name in names:
            package = import_module(name)
            for member in map(vars(package).get, package.__all__):
                if callable(member) and not inspect.isclass(member) and _summary(member):
                    tags[_summary(member)].update(name.split("."))
    texts = sorted(tags)
    return texts, [sorted(tags[text]) for text in texts]
