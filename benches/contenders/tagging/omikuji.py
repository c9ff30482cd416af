"""Omikuji's label trees."""

from collections.abc import Callable
from typing import Any

from contenders.tagging import Contender, Tuning
from contenders.tagging.ranking import K, from_pairs, to_pairs


def write_input(X: Any, Y: Any) -> None:
    from sklearn.datasets import dump_svmlight_file

    tagged = (Y.getnnz(axis=1) > 0) & (X.getnnz(axis=1) > 0)
    with open("omikuji.txt", "wb") as file:
        file.write(f"{tagged.sum()} {X.shape[1]} {Y.shape[1]}\n".encode())
        dump_svmlight_file(X[tagged], Y[tagged], file, multilabel=True)


def fit(X: Any, Y: Any, threads: int, c: float = 1.0, n_trees: int = 3) -> Callable[[Any], Any]:
    import omikuji

    settings = omikuji.Model.default_hyper_param()
    settings.linear_c, settings.n_trees = c, n_trees
    model = omikuji.Model.train_on_data("omikuji.txt", settings, n_threads=threads)

    def predict(X: Any) -> list[Any]:
        return [model.predict(pairs, top_k=K) for pairs in to_pairs(X)]

    return predict


CONTENDER = Contender(fit, from_pairs, write_input, Tuning("Omikuji", "c", 0.3), library="omikuji")
