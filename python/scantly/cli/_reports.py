"""Quality figures with their meanings, and descriptions of models and data."""

from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

from scantly._modelfile import container
from scantly._support.wording import counted, listing
from scantly._tasks import task_of
from scantly._workflow.evaluating import Evaluation, Quality, held_out
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.records import Record, as_json, visible
from scantly._workflow.rows import identify, number, summarise, text_of, unit
from scantly._workflow.trained import Trained
from scantly._workflow.verdicts import Verdict, changed_rows
from scantly.cli._reading import with_flags
from scantly.cli._terminal import print_section
from scantly.io import Dataset
from scantly.io._ours import Flag

_MEANINGS = {
    "accuracy": ("Accuracy", "how often the predicted class is right, or is a candidate"),
    "precision_at_1": ("Precision@1", "how often a row's best tag is one of its tags"),
    "precision_at_3": ("Precision@3", "the share of a row's best 3 that are its tags"),
    "precision_at_5": ("Precision@5", "the share of a row's best 5 that are its tags"),
    "recall_at_5": ("Recall@5", "the share of a row's tags that are among its best 5"),
    "ndcg_at_5": ("nDCG@5", "100% if each row's own tags come first"),
    "psp_at_5": ("PSP@5", "like precision, but rare tags count for more"),
    "micro_f1": ("Micro-F1", "precision and recall of the predictions, together"),
    "macro_f1": ("Macro-F1", "F1 averaged so that rare and common count alike"),
}
_FLAG_MEANINGS = {
    Flag.UNSURE: "the suggestion may well be wrong",
    Flag.NO_CLASS: "the row is unlike the labelled ones",
    Flag.NO_TAG: "no tag is likely, so the nearest is given",
    Flag.WRONG: "the other rows speak against your label",
    Flag.DISAGREE: "an answer or a correction contradicts another label",
    Flag.NO_TEXT: "there is nothing to go by",
}
_LABELS_SHOWN = 15
_ROWS_SHOWN = 5
_CHANGES_SHOWN = 12


def _print_quality(title: str, quality: Quality) -> None:
    rows = []
    for name, (label, meaning) in _MEANINGS.items():
        if name in quality.figures:
            value = f"{quality.figures[name]:6.1%}"
            if interval := quality.intervals.get(name):
                value += f" ({interval[0]:.1%} to {interval[1]:.1%})"
            rows.append({"figure": label, "value": value, "meaning": meaning})
    print_section(title + ", with 95% intervals" * bool(quality.intervals), rows, header=False)
    if quality.caution:
        print(visible(quality.caution), end="\n\n")


def _certainty(quality: Quality) -> Record:
    return {"intervals": quality.intervals, "caution": quality.caution}


def _print_held_out(title: str, quality: Quality) -> None:
    if quality.figures:
        _print_quality(title, quality)
    else:
        print(visible(quality.caution or "There are too few labelled rows to know the quality."))


def parts_of(estimator: Any) -> dict[str, str]:
    """The heads that the model heeds, and its encoder."""
    shares = sorted(task_of(estimator).head_shares(estimator).items(), key=lambda head: -head[1])
    heads = ", ".join(f"{name} {share:.0%}" for name, share in shares if share >= 0.005)
    return {"heads": heads, "encoder": estimator.report_.get("encoder") or "none"} if heads else {}


def print_training(estimator: Any, json: bool) -> None:
    quality = held_out(estimator)
    if json:
        print(as_json({"held_out": quality.figures} | _certainty(quality)))
    else:
        _print_held_out("Held-out quality", quality)


def print_filling(
    model: Trained, data: Dataset, found: Labelling, verdicts: list[Verdict], json: bool
) -> None:
    quality = held_out(model.estimator)
    flags = Counter(verdict.flag.value for verdict in verdicts if verdict.flag)
    n_filled = sum(
        bool(v.labels) for v, own in zip(verdicts, found.origins, strict=True) if not own
    )
    changed = [number(data, row) for row in changed_rows(verdicts, found)]
    if json:
        counts = {"rows": len(verdicts), "filled": n_filled, "flags": flags}
        counts |= {"labels": found.counts(), "changed": changed} | parts_of(model.estimator)
        print(as_json(counts | {"held_out": quality.figures} | _certainty(quality)))
        return
    title = f"Filled in {n_filled:,} of {counted(len(verdicts), 'row')}, and flagged "
    rows = [
        {"flag": flag, "rows": f"{flags[flag]:7,}", "meaning": meaning}
        for flag, meaning in _FLAG_MEANINGS.items()
        if flag in flags
    ]
    print_section(f"{title}{flags.total():,} for a look", rows, header=False)
    if changed:
        shown = ", ".join(map(str, changed[:_CHANGES_SHOWN]))
        rest = " and more, which --json lists" if changed[_CHANGES_SHOWN:] else ""
        where = f"{unit(data)}{'s' if changed[1:] else ''} {shown}{rest}"
        print(f"The suggestion changed on {counted(len(changed), 'row')}: {where}.", end="\n\n")
    elif found.written:
        print("No earlier suggestion changed.", end="\n\n")
    _print_held_out("Quality on labelled rows that were held out", quality)


def print_evaluation(result: Evaluation, noun: str, json: bool, each_is_written: bool) -> None:
    if json:
        overall = {"rows": len(result.rows)} | result.quality.figures | _certainty(result.quality)
        print(as_json(overall | {f"by_{noun}": result.each}))
        return
    _print_quality(f"Quality on {counted(len(result.rows), 'labelled row')}", result.quality)
    title = f"Each {noun}"
    if len(result.each) > _LABELS_SHOWN:
        title = f"The commonest {_LABELS_SHOWN} of {counted(len(result.each), noun)}"
        title += "" if each_is_written else " (-o FILE writes them all)"
    if result.each:
        print_section(title, result.each[:_LABELS_SHOWN])


def is_model(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(container.MAGIC)) == container.MAGIC


def print_model(path: Path, model: Trained, json: bool) -> None:
    with path.open("rb") as file:
        header = container.read_header(file)
    labels, quality = model.task.plural, held_out(model.estimator)
    facts: dict[str, Any] = {
        "estimator": type(model.estimator).__name__,
        "written_by": header["written_by"],
        "bytes": path.stat().st_size,
        "input": model.input_description(),
        labels: model.names,
    } | parts_of(model.estimator)
    if json:
        print(
            as_json(
                facts | {"held_out": quality.figures, "layout": model.layout} | _certainty(quality)
            )
        )
        return
    facts[labels] = f"{len(model.names):,}: {listing(model.names)}"
    facts["written_by"] = f"scantly {facts['written_by']}"
    if getattr(model.estimator, "threshold_", None) is not None:
        facts["threshold"] = model.estimator.threshold_
    rows = [{"fact": name.replace("_", " "), "value": value} for name, value in facts.items()]
    print_section(str(path), rows, header=False)
    if quality.figures or quality.caution:
        _print_held_out("Held-out quality", quality)


def print_data(path: Path, data: Dataset, json: bool) -> None:
    counts = Counter(chain(*data.tags))
    if json:
        facts = {"rows": len(data), "tags": dict(counts.most_common()), "notes": data.notes}
        print(as_json(facts | {"layout": data.layout}))
        return
    lines = list(map(with_flags, data.notes))
    if counts:
        commonest = (f"{tag} ({count:,})" for tag, count in counts.most_common(8))
        lines.append(f"Commonest tags: {', '.join(commonest)}.")
    print_section(f"{path}: {summarise(data)}", [{"note": line} for line in lines], header=False)
    rows = [
        identify(data, row) | text_of(data, row) | {"tags": " | ".join(data.tags[row])}
        for row in range(min(len(data), _ROWS_SHOWN))
    ]
    print_section("The first rows", rows)
