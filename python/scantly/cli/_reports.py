"""Quality figures with their meanings, and descriptions of models and data."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from scantly._modelfile import container
from scantly._support.wording import counted, listing
from scantly._tasks import task_of
from scantly._workflow.evaluating import Evaluation, Quality, held_out
from scantly._workflow.evidence_report import EXPLANATION, hint_rows, ignored, rule_rows
from scantly._workflow.figures import ENCODER_KEYS
from scantly._workflow.records import Record, as_json, visible
from scantly._workflow.rows import identify, summarise, text_of
from scantly._workflow.trained import Trained
from scantly.cli._reading import with_flags
from scantly.cli._terminal import print_paragraph, print_section
from scantly.io import Dataset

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
_LABELS_SHOWN = 15
_RULES_SHOWN = 15
_ROWS_SHOWN = 5


def with_interval(value: float, interval: Sequence[float] | None, form: str = ".1%") -> str:
    shown = f"{value:{form}}"
    return f"{shown} ({interval[0]:{form}} to {interval[1]:{form}})" if interval else shown


def _print_quality(title: str, quality: Quality) -> None:
    rows = []
    for name, (label, meaning) in _MEANINGS.items():
        if name in quality.figures:
            value = with_interval(quality.figures[name], quality.intervals.get(name))
            # The percent signs line up.
            value = " " * (5 - value.index("%")) + value
            rows.append({"figure": label, "value": value, "meaning": meaning})
    title += ", with 95% intervals" if quality.intervals else ""
    print_section(title, rows, header=False)
    if quality.caution:
        print_paragraph(quality.caution)


def print_evidence(report: Record) -> None:
    """Of too many rules, it shows those that need a look."""
    rules, hints = report.get("rules") or [], report.get("hints")
    title, shown = counted(len(rules), "rule"), rules
    if len(rules) > _RULES_SHOWN:
        title = f"{_RULES_SHOWN} of {title}; --json has them all"
        shown = sorted(rules, key=lambda r: (r["use"] != "ignored", -r["conflicts"], -r["matches"]))
    if rules:
        print_section(title, rule_rows(shown[:_RULES_SHOWN]))
    if hints:
        print_section("Hints", hint_rows(hints))
    for sentence in [EXPLANATION, *ignored(report)] if rules or hints else ():
        print_paragraph(sentence)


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
    parts = {"heads": heads, "encoder": estimator.report_.get("encoder") or "none"} if heads else {}
    if heads and (idle := estimator.report_.get("idle_columns")):
        parts["idle columns"] = listing(idle)
    return parts


def print_training(models: dict[str, Any], json: bool) -> None:
    reports = {}
    for column, estimator in models.items():
        quality = held_out(estimator)
        encoders = {key: estimator.report_.get(key) for key in ENCODER_KEYS}
        reports[column] = {"held_out": quality.figures} | _certainty(quality) | encoders
        reports[column] |= {key: estimator.report_.get(key, []) for key in ("rules", "hints")}
        if not json:
            _print_held_out(f"Held-out quality of {column}".removesuffix(" of "), quality)
            print_evidence(reports[column])
    if json:
        print(as_json(reports.get("") or {"columns": reports}))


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


def print_models(path: Path, models: dict[str, Trained], json: bool) -> None:
    with path.open("rb") as file:
        written_by = container.read_header(file)["written_by"]
    described = {}
    for column, model in models.items():
        quality = held_out(model.estimator)
        facts: dict[str, Any] = {
            "estimator": type(model.estimator).__name__,
            "written_by": written_by,
            "bytes": path.stat().st_size,
            "input": model.input_description(),
            model.task.plural: model.names,
        } | parts_of(model.estimator)
        own = {"rules": len(model.rules), "hints": listing(model.layout.get("hint_columns", []))}
        facts |= {key: value for key, value in own.items() if value}
        more = {"held_out": quality.figures, "layout": model.layout} | _certainty(quality)
        described[column] = facts | more
        if not json:
            _print_model(f"{path}: {column}".removesuffix(": "), model, facts, quality)
    if json:
        print(as_json(described.get("") or {"columns": described}))


def _print_model(title: str, model: Trained, facts: Record, quality: Quality) -> None:
    facts[model.task.plural] = f"{len(model.names):,}: {listing(model.names)}"
    facts["written_by"] = f"scantly {facts['written_by']}"
    if getattr(model.estimator, "threshold_", None) is not None:
        facts["threshold"] = model.estimator.threshold_
    rows = [{"fact": name.replace("_", " "), "value": value} for name, value in facts.items()]
    print_section(title, rows, header=False)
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
