"""What is known of a finished sheet, as plain values, and the same as rows for a workbook."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from scantly._labels.tags import ones_at
from scantly._trust.appraisal import HELD_OUT, SPOT_CHECK
from scantly._trust.shares import estimate_shares
from scantly._workflow.evaluating import held_out
from scantly._workflow.evidence_report import EXPLANATION, hint_rows, rule_rows
from scantly._workflow.filling import Filling
from scantly._workflow.records import Record
from scantly._workflow.rows import number
from scantly._workflow.spot_check import SpotCheck
from scantly._workflow.verdicts import changed_rows

PRECISIONS = (0.8, 0.9, 0.95, 0.99)
ENCODER_KEYS = ("encoder", "encoders", "encoder_choice")
MEASURES = {"accuracy": "Accuracy", "micro_f1": "Micro-F1"}
_BASES = {
    SPOT_CHECK: "Measured on the {:,} random rows that were checked, each held out in its turn.",
    HELD_OUT: "Measured on {:,} labelled rows, each held out in its turn. They look like the rest.",
}
_ABOUT_SHARES = (
    "A share counts people's labels, and adds the model's chances on the other rows, corrected by "
    "its errors on the rows behind the figure above. Precision and recall are from those rows too."
)


def report_on(filling: Filling, spot: SpotCheck, precision: float | None = None) -> Record:
    model, data, found, verdicts = filling.model, filling.data, filling.found, filling.verdicts
    labelled, report = held_out(model.estimator), model.report
    given = Counter(chain(*(verdicts[row].labels for row in filling.rows)))
    return {
        "rows": len(verdicts),
        "filled": sum(bool(verdicts[row].labels) for row in filling.rows),
        "flags": dict(Counter(verdict.flag.value for verdict in verdicts if verdict.flag)),
        "labels": {origin.value: count for origin, count in found.counts().items()},
        "changed": [number(data, row) for row in changed_rows(verdicts, found)],
        "held_out": labelled.figures,
        "intervals": labelled.intervals,
        "caution": labelled.caution,
        "quality": filling.appraisal.report()["quality"],
        "spot_check": {"rows": len(spot.rows), "todo": len(spot.todo)},
        "trade": [
            {"precision": level, "rows": sum(filling.acceptable(level).values())}
            for level in sorted({*PRECISIONS, precision or PRECISIONS[0]})
            if filling.appraisal.confidence
        ],
        "shares": shares_of(filling),
        "never_suggested": [name for name in model.names if filling.rows and not given[name]],
        "rules": [
            rule | {"conflicting_rows": [number(data, row) for row in rule["conflicting_rows"]]}
            for rule in report.get("rules", ())
        ],
        "hints": report.get("hints", []),
    } | {key: report.get(key) for key in ENCODER_KEYS}


def shares_of(filling: Filling) -> dict[str, Record]:
    """Each label's share of the rows, and its own precision and recall. The largest comes first."""
    model, verdicts, places = filling.model, filling.verdicts, filling.model.places
    known = [
        [places[name] for name in model.implied([*verdicts[row].labels]) if name in places]
        for row, origin in enumerate(filling.found.origins)
        if origin
    ]
    matrix = ones_at(np.cumsum([0, *map(len, known)]), list(chain(*known)), len(places))
    # A row that is given nothing after all has no share in any label.
    is_given = np.array([bool(verdicts[r].labels or verdicts[r].others) for r in filling.rows])
    guesses = filling.guesses._replace(chances=filling.guesses.chances * is_given[:, None])
    held, truth = tested[:2] if (tested := filling.appraisal.tested) else (None, None)
    shares = estimate_shares(matrix, guesses, held, truth)

    def entry(values: Any, at: int) -> Any:
        is_known = values is not None and not np.isnan(values[at]).any()
        return np.round(values[at], 4).tolist() if is_known else None

    keys = ("share", "interval", "precision", "recall")
    return {
        model.names[at]: {key: entry(values, at) for key, values in zip(keys, shares, strict=True)}
        for at in np.argsort(-shares.share, kind="stable").tolist()
    }


def how_measured(quality: Record) -> str:
    return (
        _BASES[quality["basis"]].format(quality["rows"]) if quality["basis"] else quality["reason"]
    )


def spot_check_advice(report: Record) -> str | None:
    n_rows, n_todo = report["spot_check"].values()
    if not n_todo:
        return None
    part = "" if n_todo == n_rows else f"remaining {n_todo:,} of the "
    rows = f"the {part}{n_rows:,} rows"
    return (
        f"For a figure that holds however the labels were chosen, check {rows} marked todo under "
        "spot_check: correct the suggestion, or replace todo with ok. Then fill the copy again."
    )


def summary_rows(reports: Mapping[str, Record]) -> Iterator[Sequence[Any]]:
    """A workbook travels without the terminal, so it gets the figures and how they came about."""
    for column, report in reports.items():
        quality = report["quality"]
        yield ()
        yield f"Quality of the filled rows: {column}".rstrip(": "), "estimate", "from", "to"
        if quality["basis"]:
            yield MEASURES[quality["measure"]], quality["value"], *quality["interval"]
            yield (f"{how_measured(quality)} Intervals are at 95%.",)
        else:
            yield MEASURES[quality["measure"]], "unknown"
            yield (how_measured(quality),)
        if advice := spot_check_advice(report):
            yield (advice,)
        if report["trade"]:
            yield from [(), ("To have this share right", "accept unread", "and check")]
            for step in report["trade"]:
                yield f"{step['precision']:.0%}", step["rows"], report["filled"] - step["rows"]
        yield from [(), ("Label", "share of rows", "from", "to", "precision", "recall")]
        for name, own in report["shares"].items():
            remark = "never suggested" if name in report["never_suggested"] else None
            low, high = own["interval"] or (None, None)
            yield name, own["share"], low, high, own["precision"], own["recall"], remark
        yield (_ABOUT_SHARES if quality["basis"] else "These shares are the model's own guess.",)
        for table in filter(None, (rule_rows(report["rules"]), hint_rows(report["hints"]))):
            yield from [(), list(table[0]), *(list(row.values()) for row in table)]
        yield from [(EXPLANATION,)] if report["rules"] or report["hints"] else ()
