"""The commands that train a model: `fill` and `train`."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from scantly._workflow.destination import check_destination, check_model_destination
from scantly.cli import _options as option
from scantly.cli._reading import Reading, with_reading_options
from scantly.cli._terminal import say


@with_reading_options
def fill(
    data: Annotated[
        Path,
        Argument(metavar="DATA", help="xlsx, CSV, TSV, JSON or Parquet, with some rows labelled."),
    ],
    output: Annotated[Path, Option("--output", "-o", help="The copy to write.")],
    task: option.GuessedTask = None,
    encoder: option.EncoderName = "auto",
    save_model: Annotated[Path | None, Option(metavar="FILE", help="Also keep the model.")] = None,
    precision: option.Precision = None,
    journal: option.Journals = None,
    overwrite: option.Overwrite = False,
    as_json: option.AsJson = False,
    *,
    learning: option.Learning,
    reading: Reading,
) -> None:
    """Finish a half-labelled sheet: write a copy with a label for every row."""
    from scantly._ensemble.several import save_models
    from scantly._tasks import TASKS
    from scantly._workflow import evidence, finishing
    from scantly._workflow.copying import Copier
    from scantly._workflow.questions import Opener
    from scantly._workflow.rows import require_labels
    from scantly.cli import _copying, _filled, _gathering, _training

    finishing.check_precision(precision)
    inputs = learning.vocabulary, learning.rules, *(journal or ())
    check_destination(output, None if overwrite else data, *inputs)
    if save_model:
        check_destination(save_model, data, *inputs)
        check_model_destination(save_model, overwrite)
        if save_model.expanduser().resolve() == output.expanduser().resolve():
            raise ValueError("The copy and the model need a file each. Name another for one.")
    settings = _training.model_settings(learning, encoder)
    reading, ruled = evidence.reading_for(reading, settings), evidence.ruled_labels(settings)
    listed = settings["vocabulary"] or ()
    with _copying.as_file(data) as path:
        opener = Opener(path, reading, task, learning.unlabeled or (), listed, ruled=ruled)
        questions = _gathering.open_questions(opener, data)
        _gathering.add_reviews(questions, journal or ())
        for question in questions if evidence.needs_labels(settings) else ():
            require_labels(question.rows, str(data), TASKS[question.task].noun)
        labels = [*listed, *(name for question in questions for name in question.found.names())]
        copy = _copying.Copy(Copier(path, questions), output, labels, overwrite)
    fit = partial(_training.train, str(data))
    finished = finishing.fill_sheet(questions, settings, precision, fit)
    copy.write(finished)
    if save_model:
        models = {own.name: own.model.estimator for own in finished.columns if own.model}
        save_models(models, save_model)
        say(f"Saved the model as {save_model}.")
    _filled.print_finished(finished, precision, as_json)


@with_reading_options
def train(
    context: Context,
    data: option.Files,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    task: Annotated[option.Task, Option(metavar="TASK", help=option.TASKS)] = option.Task.tag,
    encoder: option.EncoderName = None,
    favor_rare_tags: Annotated[
        bool, Option("--favor-rare-tags", help="Find more rare tags, at a cost in precision.")
    ] = False,
    skip_untagged: Annotated[
        bool, Option("--skip-untagged", help="Rows with no tag are only waiting for their tags.")
    ] = False,
    journal: option.Journals = None,
    overwrite: option.Overwrite = False,
    scheduler: option.Scheduler = None,
    as_json: option.AsJson = False,
    *,
    learning: option.Learning,
    reading: Reading,
) -> None:
    """Train a model, and report its quality on rows that it did not learn from."""
    from scantly._ensemble.several import save_models
    from scantly._features.once import encoding_once
    from scantly._workflow import evidence, grouping
    from scantly._workflow.questions import Opener
    from scantly.cli import _gathering, _reports, _training

    is_unsaid = getattr(context.get_parameter_source("task"), "name", "") == "DEFAULT"
    if is_unsaid and context.params["reading_label_columns"]:
        task = option.Task.classify
    if (favor_rare_tags or skip_untagged) if task == option.Task.classify else learning.unlabeled:
        raise ValueError(
            "--favor-rare-tags and --skip-untagged are for tagging, and --unlabeled for --task "
            "classify."
        )
    check_destination(output, *data, learning.vocabulary, learning.rules, *journal or ())
    check_model_destination(output, overwrite)
    settings = _training.model_settings(learning, encoder)
    reading, labelled = evidence.reading_for(reading, settings), evidence.needs_labels(settings)
    if favor_rare_tags:
        settings["favor"] = "rare_tags"
    unlabeled = learning.unlabeled or ()
    settings |= {"unlabeled": unlabeled, "skip_untagged": skip_untagged, "advise": encoder is None}
    said = None if is_unsaid else task
    opener = Opener(None, reading, said, unlabeled, by_content=False, usual_task=task)
    if scheduler:
        from scantly.cli import _cluster

        with _cluster.connection(scheduler) as client:
            models = _cluster.train(client, data, opener, settings, labelled)
    else:
        columns = _gathering.read_together(data, opener, journal or (), labelled)
        fit_one = partial(_training.train, ", ".join(map(str, data)))
        with encoding_once() if columns[1:] else nullcontext():
            models = grouping.fit_columns(columns, settings, fit_one)
    save_models(models, output)
    say(f"Saved {output}.")
    _reports.print_training(models, as_json)
