"""The commands that train a model: `fill` and `train`."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from scantly._workflow.destination import check_destination, check_model_destination
from scantly.cli._options import (
    TASKS,
    AsJson,
    EncoderName,
    GuessedTask,
    HintColumns,
    Jobs,
    Journals,
    Overwrite,
    Precision,
    RuleFile,
    Scheduler,
    Seed,
    SeveralFiles,
    Task,
    Unlabeled,
    Vocabulary,
)
from scantly.cli._reading import Reading, with_reading_options
from scantly.cli._terminal import console, say, show_notes

if TYPE_CHECKING:
    from scantly._workflow.training import Plan


@with_reading_options
def fill(
    data: Annotated[
        Path,
        Argument(metavar="DATA", help="xlsx, CSV, TSV, JSON or Parquet, with some rows labelled."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The copy to write.")],
    task: GuessedTask = None,
    vocabulary: Vocabulary = None,
    rules: RuleFile = None,
    hint_columns: HintColumns = None,
    encoder: EncoderName = "auto",
    unlabeled: Unlabeled = None,
    save_model: Annotated[
        Path | None, Option("--save-model", metavar="FILE", help="Also keep the model.")
    ] = None,
    precision: Precision = None,
    journal: Journals = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Finish a half-labelled sheet: write a copy with a label for every row."""
    from scantly._ensemble.several import save_models
    from scantly._tasks import TASKS as BY_NAME
    from scantly._workflow import evidence, finishing
    from scantly._workflow.copying import Copier
    from scantly._workflow.questions import Opener
    from scantly._workflow.rows import require_labels
    from scantly.cli import _copying, _filled, _gathering

    finishing.check_precision(precision)
    journals = journal or []
    check_destination(output, None if overwrite else data, vocabulary, rules, *journals)
    if save_model:
        check_destination(save_model, data, vocabulary, rules, *journals)
        check_model_destination(save_model, overwrite)
        if save_model.expanduser().resolve() == output.expanduser().resolve():
            raise ValueError("The copy and the model need a file each. Name another for one.")
    settings = model_settings(encoder, vocabulary, seed, jobs, rules, hint_columns)
    reading, labelled = evidence.reading_for(reading, settings), evidence.needs_labels(settings)
    listed = settings["vocabulary"] or ()
    with _copying.as_file(data) as path:
        opener = Opener(
            path, reading, task, unlabeled or (), listed, ruled=evidence.ruled_labels(settings)
        )
        questions = _gathering.open_questions(opener, data)
        _gathering.add_reviews(questions, journals)
        for question in questions if labelled else ():
            require_labels(question.rows, str(data), BY_NAME[question.task].noun)
        labels = [*listed, *(name for question in questions for name in question.found.names())]
        copy = _copying.Copy(Copier(path, questions), output, labels, overwrite)
    finished = finishing.fill_sheet(questions, settings, precision, partial(_train, str(data)))
    copy.write(finished)
    if save_model:
        save_models(
            {own.name: own.model.estimator for own in finished.columns if own.model}, save_model
        )
        say(f"Saved the model as {save_model}.")
    _filled.print_finished(finished, precision, as_json)


@with_reading_options
def train(
    context: Context,
    data: SeveralFiles,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    task: Annotated[Task, Option(metavar="TASK", help=TASKS)] = Task.tag,
    vocabulary: Vocabulary = None,
    rules: RuleFile = None,
    hint_columns: HintColumns = None,
    encoder: EncoderName = None,
    favor_rare_tags: Annotated[
        bool, Option("--favor-rare-tags", help="Find more rare tags, at a cost in precision.")
    ] = False,
    skip_untagged: Annotated[
        bool, Option("--skip-untagged", help="Rows with no tag are only waiting for their tags.")
    ] = False,
    unlabeled: Unlabeled = None,
    journal: Journals = None,
    overwrite: Overwrite = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
    *,
    reading: Reading,
) -> None:
    """Train a model, and report its quality on rows that it did not learn from."""
    from scantly._ensemble.several import save_models
    from scantly._features.once import encoding_once
    from scantly._workflow import evidence, grouping, training
    from scantly._workflow.questions import Opener
    from scantly.cli import _gathering, _reports

    is_unsaid = getattr(context.get_parameter_source("task"), "name", "") == "DEFAULT"
    if is_unsaid and context.params["reading_label_columns"]:
        task = Task.classify
    if (favor_rare_tags or skip_untagged) if task == Task.classify else unlabeled:
        raise ValueError(
            "--favor-rare-tags and --skip-untagged are for tagging, and --unlabeled for --task "
            "classify."
        )
    check_destination(output, *data, vocabulary, rules, *journal or ())
    check_model_destination(output, overwrite)
    settings = model_settings(encoder, vocabulary, seed, jobs, rules, hint_columns)
    reading, labelled = evidence.reading_for(reading, settings), evidence.needs_labels(settings)
    if favor_rare_tags:
        settings["favor"] = "rare_tags"
    settings |= {"unlabeled": unlabeled or (), "skip_untagged": skip_untagged}
    settings["advise"] = encoder is None
    said, models = None if is_unsaid else task, {}
    opener = Opener(None, reading, said, unlabeled or (), by_content=False, usual_task=task)
    if scheduler:
        from scantly.cli import _cluster

        with _cluster.connection(scheduler) as client:
            for column, how, own in _cluster.each_column(data, opener, settings):
                own["skip_untagged"] |= bool(column)
                planner = partial(training.plan_training, **own)
                fit = _cluster.prepare_fit(client, data, how, planner, labelled)
                models[column] = _timed(fit)
    else:
        columns = _gathering.read_together(data, opener, journal or (), labelled)
        fit_one = partial(_train, ", ".join(map(str, data)))
        with encoding_once() if columns[1:] else nullcontext():
            models = grouping.fit_columns(columns, settings, fit_one)
    save_models(models, output)
    say(f"Saved {output}.")
    _reports.print_training(models, as_json)


def model_settings(
    encoder: str | None,
    vocabulary: Path | None,
    seed: int,
    jobs: int | None,
    rules: Path | None = None,
    hint_columns: list[str] | None = None,
) -> dict[str, Any]:
    from scantly.cli._opening import encoder_of, read_rules, read_vocabulary

    told = {"rules": read_rules(rules), "hint_columns": hint_columns}
    return {name: value for name, value in told.items() if value} | {
        "encoder": encoder_of(encoder),
        "vocabulary": read_vocabulary(vocabulary),
        "random_state": seed,
        "n_jobs": jobs,
        "verbose": console(stderr=True).is_terminal,
    }


def _train(name: str, plan: "Plan") -> Any:
    from scantly._workflow import training

    show_notes(training.check_features(plan.data, name))
    if separator := plan.estimator.path_separator:
        labels = f"The labels of {plan.column}".removesuffix(" of ")
        show_notes([f"{labels} are paths in a tree, with {separator!r} between their names."])
    say(*(f"{plan.column}: {note}".removeprefix(": ") for note in plan.notes))
    return _timed(partial(training.train, plan))


def _timed(fit: Callable[[], Any]) -> Any:
    from scantly.cli._reports import parts_of

    say("Training...")
    start = time.perf_counter()
    estimator = fit()
    say(f"Trained in {time.perf_counter() - start:.1f} s.")
    show_notes([f"{part.capitalize()}: {value}." for part, value in parts_of(estimator).items()])
    if choice := estimator.report_.get("encoder_choice"):
        show_notes([choice["summary"]])
    return estimator
