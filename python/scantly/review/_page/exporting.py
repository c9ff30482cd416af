"""Writes the finished sheet, as `scantly fill` does, and the model."""

from copy import copy
from pathlib import Path

from scantly._workflow import filling, training
from scantly._workflow.copying import Copier, version_of
from scantly._workflow.destination import check_destination, free_names
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.records import Record
from scantly._workflow.trained import Trained
from scantly.io import Dataset
from scantly.review._review import Review

_MODEL = ".scantly"


class Exporter:
    """It replaces only the `output` that was named, and only if that loses nobody's work."""

    def __init__(
        self,
        copier: Copier,
        data: Dataset,
        found: Labelling,
        output: Path | None,
        remembered: Record,
    ) -> None:
        """`found` is what people had said before this review's answers."""
        self._copier, self._data, self._found = copier, data, found
        self._remembered, self._output = remembered, output and output.expanduser()
        self._original = copier.original
        self._version = version_of(self._original.path)
        self._our_models: dict[Path, object] = {}

    def check(self, labels: list[str], *inputs: Path | None) -> list[str]:
        """Refuse to overwrite `inputs`, and say what a copy with these `labels` cannot keep."""
        sheet = self._output or self._new_names()[0]
        if sheet.suffix == _MODEL:
            raise ValueError(f"{sheet} is where the model goes. Give the sheet another ending.")
        check_destination(sheet, self._original.path, *inputs)
        return self._original.check(sheet, labels)

    def protect(self, review: Review, overwrite: bool) -> None:
        """Refuse an `output` that holds work of its own, unless it is to be overwritten."""
        if not self._output:
            return
        if overwrite:
            self._copier.give_up(self._output)
        elif loss := self._copier.would_lose(self._output, self._with_answers(review)):
            raise ValueError(
                f"{self._output} {loss}. Name another file, or pass `overwrite=` to replace it."
            )

    def __call__(self, review: Review) -> Record:
        model, found = review._fitted(), self._with_answers(review)
        labels, notices = list(map(str, review._answers.known())), []
        sheet, model_path = self._new_names()
        if self._output and (loss := self._copier.would_lose(self._output, found)):
            notices.append(f"{self._output.name} {loss}, so it is left alone.")
        elif self._output:
            sheet, model_path = self._output, self._model_beside(self._output)
        notices += self._original.check(sheet, labels)
        if model is None:
            notices.append("There are too few labels for a model, so no other row is filled in.")
        else:
            training.remember(model, self._data, **self._remembered)
        verdicts = filling.fill(None if model is None else Trained(model), self._data, found)
        content = self._copier.content(verdicts, found, labels, answered=review._answers.verdicts)
        names = self._copier.write(sheet, content)
        if model is not None:
            copy(model).set_params(n_jobs=None).save(model_path)
            self._our_models[model_path] = version_of(model_path)
        if version_of(self._original.path) != self._version:
            notices.append(
                f"{self._original.path.name} has changed since this review began, and the export "
                "lacks those changes. To include them, start the review again."
            )
        written = {"sheet": str(sheet.absolute()), "model": model and str(model_path.absolute())}
        n_flagged = sum(bool(verdict.flag) for verdict in verdicts)
        return written | {"columns": names, "n_flagged": n_flagged, "notices": notices}

    def _with_answers(self, review: Review) -> Labelling:
        found = self._found.copy()
        for step in review.steps:
            if not step.skipped:
                found.answer(step.row, list(map(str, step.accept)), list(map(str, step.reject)))
        return found

    def _new_names(self) -> list[Path]:
        path = self._output or self._original.path
        stem = Path(path.stem).stem if path.suffix in (".gz", ".bz2", ".xz") else path.stem
        stem = stem if self._output else f"{stem}-reviewed"
        return free_names(path.with_name(stem), self._original.ending, _MODEL)

    def _model_beside(self, sheet: Path) -> Path:
        """Nobody named the model's file, so only one that this review wrote is replaced."""
        ours = (path for path, was in self._our_models.items() if was == version_of(path))
        return next(ours, None) or free_names(sheet.with_suffix(""), _MODEL)[0]
