"""Writes the finished sheet, as `scantly fill` does, and the model."""

from collections.abc import Sequence
from copy import copy
from pathlib import Path

from scantly._ensemble.several import save_models
from scantly._workflow import training
from scantly._workflow.copying import Copier, version_of
from scantly._workflow.destination import check_destination, free_names
from scantly._workflow.finishing import Column, finish
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.questions import Question
from scantly._workflow.records import Record
from scantly._workflow.trained import Trained
from scantly.review._review import Review

_MODEL = ".scantly"


class Exporter:
    """It replaces only the `output` that was named, and only if that loses nobody's work."""

    def __init__(self, copier: Copier, questions: Sequence[Question], output: Path | None) -> None:
        """Each question has what people had said before its review's answers."""
        self._copier, self._questions = copier, questions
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

    def protect(self, reviews: Sequence[Review], overwrite: bool) -> None:
        """Refuse an `output` that holds work of its own, unless it is to be overwritten."""
        if not self._output:
            return
        if overwrite:
            self._copier.give_up(self._output)
        elif loss := self._copier.would_lose(self._output, self._with_answers(reviews)):
            raise ValueError(
                f"{self._output} {loss}. Name another file, or pass `overwrite=` to replace it."
            )

    def __call__(self, *reviews: Review) -> Record:
        """A review for each question."""
        found, notices = self._with_answers(reviews), []
        sheet, model_path = self._new_names()
        if self._output and (loss := self._copier.would_lose(self._output, found)):
            notices.append(f"{self._output.name} {loss}, so it is left alone.")
        elif self._output:
            sheet, model_path = self._output, self._model_beside(self._output)
        notices += self._original.check(sheet, [name for own in found for name in own.names()])
        columns = list(map(_column, self._questions, reviews, found))
        models = {own.name: own.model.estimator for own in columns if own.model}
        if len(models) < len(columns):
            notices.append("There are too few labels for a model, so no other row is filled in.")
        finished = finish(columns, reviews[0]._log.seed)
        answered = [review._answers.verdicts for review in reviews]
        names = self._copier.write(sheet, self._copier.content(finished, answered=answered))
        if models:
            save_models(
                {name: own.set_params(n_jobs=None) for name, own in models.items()}, model_path
            )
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
        return written | {"columns": names, "n_flagged": finished.n_flagged, "notices": notices}

    def _with_answers(self, reviews: Sequence[Review]) -> list[Labelling]:
        every = [question.found.copy() for question in self._questions]
        for found, review in zip(every, reviews, strict=True):
            for step in review.steps:
                if not step.skipped:
                    found.answer(step.row, list(map(str, step.accept)), list(map(str, step.reject)))
        return every

    def _new_names(self) -> list[Path]:
        path = self._output or self._original.path
        stem = Path(path.stem).stem if path.suffix in (".gz", ".bz2", ".xz") else path.stem
        stem = stem if self._output else f"{stem}-reviewed"
        return free_names(path.with_name(stem), self._original.ending, _MODEL)

    def _model_beside(self, sheet: Path) -> Path:
        """Nobody named the model's file, so only one that this review wrote is replaced."""
        ours = (path for path, was in self._our_models.items() if was == version_of(path))
        return next(ours, None) or free_names(sheet.with_suffix(""), _MODEL)[0]


def _column(question: Question, review: Review, found: Labelling) -> Column:
    # A copy, since the review goes on using its own.
    if (model := copy(review._fitted())) is not None:
        training.remember(model, question.data, **question.remembered)
    return Column(question.column, question.data, found, None if model is None else Trained(model))
