"""Writes the finished sheet, as `scantly fill` does, and the model."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scantly._ensemble.several import save_models
from scantly._workflow.copying import Copier, version_of
from scantly._workflow.destination import check_destination, free_names
from scantly._workflow.figures import how_measured
from scantly._workflow.finishing import Finished, fill_sheet, finish
from scantly._workflow.records import Record
from scantly.review._models import USUAL_IN_A_REVIEW
from scantly.review._page.opening import Subject

_MODEL = ".scantly"


class Exporter:
    """It replaces only the `output` that was named, and only if that loses nobody's work."""

    def __init__(self, copier: Copier, output: Path | None, settings: dict[str, Any]) -> None:
        """`settings` are those of the models."""
        self._copier, self._settings = copier, settings
        self._output, self._original = output and output.expanduser(), copier.original
        self._version = version_of(self._original.path)
        self._our_models: dict[Path, object] = {}

    def check(self, labels: list[str], *inputs: Path | None) -> list[str]:
        """Refuse to overwrite `inputs`, and say what a copy with these `labels` cannot keep."""
        sheet = self._output or self._new_names()[0]
        if sheet.suffix == _MODEL:
            raise ValueError(f"{sheet} is where the model goes. Give the sheet another ending.")
        check_destination(sheet, self._original.path, *inputs)
        return self._original.check(sheet, labels)

    def protect(self, subjects: Sequence[Subject], overwrite: bool) -> None:
        """Refuse an `output` that holds work of its own, unless it is to be overwritten."""
        if not self._output:
            return
        if overwrite:
            self._copier.give_up(self._output)
        elif loss := self._copier.would_lose(self._output, [own.said() for own in subjects]):
            raise ValueError(
                f"{self._output} {loss}. Name another file, or pass `overwrite=` to replace it."
            )

    def __call__(self, subjects: Sequence[Subject]) -> Record:
        finished = self._finish(subjects)
        columns = finished.columns
        found, notices = [column.found for column in columns], []
        sheet, model_path = self._new_names()
        if self._output and (loss := self._copier.would_lose(self._output, found)):
            notices.append(f"{self._output.name} {loss}, so it is left alone.")
        elif self._output:
            sheet, model_path = self._output, self._model_beside(self._output)
        notices += self._original.check(sheet, [name for own in found for name in own.names()])
        models = {own.name: own.model.estimator for own in columns if own.model}
        if len(models) < len(columns):
            notices.append("There are too few labels for a model, so no other row is filled in.")
        answered = [subject.review._answers.verdicts for subject in subjects]
        names = self._copier.write(sheet, self._copier.content(finished, answered=answered))
        if models:
            save_models(models, model_path)
            self._our_models[model_path] = version_of(model_path)
        if version_of(self._original.path) != self._version:
            notices.append(
                f"{self._original.path.name} has changed since this review began, and the export "
                "lacks those changes. To include them, start the review again."
            )
        written = {
            "sheet": str(sheet.absolute()),
            "model": str(model_path.absolute()) if models else None,
        }
        quality = [
            own["quality"] | {"column": name, "how": how_measured(own["quality"])}
            for name, own in finished.reports.items()
        ]
        found_out = {"n_flagged": finished.n_flagged, "quality": quality, "notices": notices}
        return written | {"columns": names} | found_out

    def _finish(self, subjects: Sequence[Subject]) -> Finished:
        """Fitted anew, since `fill` also sees which columns form a tree."""
        reviews = [subject.review for subject in subjects]
        seed = reviews[0]._log.seed
        if not all(review._models.can_fit(review._answers) for review in reviews):
            return finish([subject.to_finish() for subject in subjects], seed)
        settings = self._settings | {"encoder": reviews[0]._models.encoder, "random_state": seed}
        questions = [subject.as_question() for subject in subjects]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", USUAL_IN_A_REVIEW)
            return fill_sheet(questions, settings)

    def _new_names(self) -> list[Path]:
        path = self._output or self._original.path
        stem = Path(path.stem).stem if path.suffix in (".gz", ".bz2", ".xz") else path.stem
        stem = stem if self._output else f"{stem}-reviewed"
        return free_names(path.with_name(stem), self._original.ending, _MODEL)

    def _model_beside(self, sheet: Path) -> Path:
        """Nobody named the model's file, so only one that this review wrote is replaced."""
        ours = (path for path, was in self._our_models.items() if was == version_of(path))
        return next(ours, None) or free_names(sheet.with_suffix(""), _MODEL)[0]
