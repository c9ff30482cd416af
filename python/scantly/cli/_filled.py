"""What `fill` tells of a finished sheet."""

from scantly._support.wording import counted, listing
from scantly._workflow.figures import MEASURES, how_measured, spot_check_advice
from scantly._workflow.finishing import Finished
from scantly._workflow.records import Record, as_json, brief, visible
from scantly._workflow.rows import unit
from scantly.cli._evidence import print_evidence
from scantly.cli._terminal import print_section
from scantly.io._ours import Flag

_FLAGS = {
    Flag.UNSURE: "the suggestion may well be wrong",
    Flag.PARENT: "choices has the parent and its chance",
    Flag.NO_CLASS: "the row may need a new class",
    Flag.NO_TAG: "no tag is likely, so the nearest is given",
    Flag.UNLIKE: "no labelled row is like it, so label some of these",
    Flag.WRONG: "the other rows speak against your label",
    Flag.DISAGREE: "an answer or a correction contradicts another label",
    Flag.NO_TEXT: "there is nothing to go by",
}
_MEANINGS = {
    "accuracy": "how often the suggestion is right",
    "micro_f1": "precision and recall of the suggested tags, together",
}
_CHANGES_SHOWN, _LABELS_SHOWN = 12, 10


def print_finished(finished: Finished, precision: float | None, json: bool) -> None:
    if json:
        print(as_json(finished.report()))
        return
    for column, report in finished.reports.items():
        _print_counts(column, report, unit(finished.columns[0].data))
        _print_quality(report)
        _print_trade(report, precision)
        _print_shares(report)
        print_evidence(report)
    if advice := spot_check_advice(finished.report()):
        print(advice)


def _say(text: str) -> None:
    print(visible(text), end="\n\n")


def _print_counts(column: str, report: Record, place: str) -> None:
    flags, changed = report["flags"], report["changed"]
    rows = [
        {"flag": flag, "rows": f"{flags[flag]:7,}", "meaning": meaning}
        for flag, meaning in _FLAGS.items()
        if flag in flags
    ]
    title = f"Filled in {report['filled']:,} of {counted(report['rows'], 'row')}"
    title = f"{column}: {title}" if column else title
    print_section(f"{title}, and flagged {sum(flags.values()):,} for a look", rows, header=False)
    if changed:
        shown = ", ".join(map(str, changed[:_CHANGES_SHOWN]))
        rest = " and more, which --json lists" if changed[_CHANGES_SHOWN:] else ""
        where = f"{place}{'s' if changed[1:] else ''} {shown}{rest}"
        _say(f"The suggestion changed on {counted(len(changed), 'row')}: {where}.")


def _interval(value: float, interval: list[float] | None, digits: int = 1) -> str:
    shown = f"{value:.{digits}%}"
    return f"{shown} ({interval[0]:.{digits}%} to {interval[1]:.{digits}%})" if interval else shown


def _print_quality(report: Record) -> None:
    quality = report["quality"]
    if not quality["basis"]:
        lowered = "is lowered" if report["trade"] else "is left empty"
        _say(
            f"The quality of the filled rows is unknown. {quality['reason']} Confidence {lowered}."
        )
        return
    row = {
        "figure": MEASURES[quality["measure"]],
        "value": _interval(quality["value"], quality["interval"]),
    }
    row["meaning"] = _MEANINGS[quality["measure"]]
    print_section("Quality of the filled rows, with its 95% interval", [row], header=False)
    _say(how_measured(quality))


def _print_trade(report: Record, precision: float | None) -> None:
    rows = [
        {
            "to have right": f"{100 * step['precision']:g}%",
            "accept unread": f"{step['rows']:,}",
            "and check": f"{report['filled'] - step['rows']:,}",
            "": "as flagged" if step["precision"] == precision else "",
        }
        for step in report["trade"]
    ]
    if rows and report["filled"]:
        print_section("How many of them to read (--precision sets the flags by this)", rows)
    elif precision and report["filled"]:
        _say("With no confidence, no row can be accepted unread, so all of them are flagged.")


def _print_shares(report: Record) -> None:
    shares, is_measured = report["shares"], bool(report["quality"]["basis"])
    rows = [
        {"label": brief(name), "share of rows": _interval(own["share"], own["interval"], 0)}
        | {
            key: "" if own[key] is None else f"{own[key]:.0%}"
            for key in ("precision", "recall")
            if is_measured
        }
        for name, own in list(shares.items())[:_LABELS_SHOWN]
    ]
    title = (
        "Each label"
        if len(rows) == len(shares)
        else f"The largest {len(rows)} of {len(shares):,} labels"
    )
    print_section(title if is_measured else f"{title}, by the model's own guess", rows)
    if unused := report["never_suggested"]:
        _say(f"Never suggested: {listing(unused)}.")
