"""Writes the finished sheet, as `scantly fill` does, and the model."""

from copy import copy
from itertools import chain, count
from pathlib import Path

from scantly._workflow import filling, training
from scantly._workflow.destination import check_destination
from scantly._workflow.records import Record
from scantly._workflow.trained import Trained
from scantly._workflow.writeback import Original
from scantly.io import Dataset, Limits
from scantly.review._review import Review


class Exporter:
    """With no `output`, each export gets a new name, since the last may have been edited."""

    def __init__(
        self,
        path: Path,
        data: Dataset,
        output: Path | None,
        remembered: Record,
        limits: Limits | None,
    ) -> None:
        self._original, self._data = Original(path, data, limits), data
        self._remembered = remembered
        self._output, self._version = output, _version(self._original.path)

    def check(self, labels: list[str], *inputs: Path | None) -> list[str]:
        """Refuse to overwrite `inputs`, and say what a copy with these `labels` cannot keep."""
        sheet, model = self._destinations()
        if sheet == model:
            raise ValueError(f"{sheet} is where the model goes. Give the sheet another ending.")
        for path in (sheet, model):
            check_destination(path, self._original.path, *inputs)
        return self._original.check(sheet, labels)

    def __call__(self, review: Review) -> Record:
        answers, model = review._answers, review._fitted()
        verdicts = [answers.of(row) for row in range(len(self._data))]
        labels, data = [list(map(str, verdict.labels)) for verdict in verdicts], copy(self._data)
        data.rejected = [list(map(str, verdict.rejected)) for verdict in verdicts]
        # Rejecting classes does not yet say which class a row has.
        settled = [row for row in answers.verdicts if labels[row] or not answers.task.exclusive]
        sheet, model_path = self._destinations()
        notices = self._original.check(sheet, list(map(str, answers.known())))
        if model is None:
            columns = filling.without_model(labels, answers.task.exclusive)
            notices.append("There are too few labels for a model, so no other row is filled in.")
        else:
            training.remember(model, self._data, **self._remembered)
            columns = filling.fill(Trained(model), data, labels, settled)
        reviewed = ["yes" if row in answers.verdicts else None for row in range(len(data))]
        names = self._original.write(sheet, {**columns, "reviewed": reviewed})
        if model is not None:
            copy(model).set_params(n_jobs=None).save(model_path)
        if _version(self._original.path) != self._version:
            notices.append(
                f"{self._original.path.name} has changed since this review began, and the export "
                "lacks those changes. To include them, start the review again."
            )
        written = {"sheet": str(sheet.absolute()), "model": model and str(model_path.absolute())}
        n_flagged = sum(map(bool, columns["flag"]))
        return written | {"columns": names, "n_flagged": n_flagged, "notices": notices}

    def _destinations(self) -> tuple[Path, Path]:
        if self._output:
            return self._output, self._output.with_suffix(".scantly")
        path, endings = self._original.path, (self._original.ending, ".scantly")
        stem = Path(path.stem).stem if path.suffix in (".gz", ".bz2", ".xz") else path.stem
        names = (f"{stem}-reviewed{end}" for end in chain([""], (f"-{n}" for n in count(2))))
        pairs = ([path.with_name(name + ending) for ending in endings] for name in names)
        return next(
            (sheet, model) for sheet, model in pairs if not (sheet.exists() or model.exists())
        )


def _version(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
