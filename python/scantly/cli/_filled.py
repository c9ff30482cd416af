"""What `fill` tells of a finished sheet."""

from scantly._support.wording import counted, listing
from scantly._workflow.figures import MEASURES, how_measured, spot_check_advice
from scantly._workflow.finishing import Finished
from scantly._workflow.records import Record, as_json, brief
from scantly._workflow.rows import unit
from scantly.cli._reports import print_evidence, with_interval
from scantly.cli._terminal import print_paragraph, print_section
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
        print_paragraph(f"The suggestion changed on {counted(len(changed), 'row')}: {where}.")


def _print_quality(report: Record) -> None:
    quality = report["quality"]
    if not quality["basis"]:
        lowered = f"Confidence is {'lowered' if report['trade'] else 'left empty'}."
        print_paragraph(f"The quality of the filled rows is unknown. {quality['reason']} {lowered}")
        return
    measure, value = quality["measure"], with_interval(quality["value"], quality["interval"])
    row = {"figure": MEASURES[measure], "value": value, "meaning": _MEANINGS[measure]}
    print_section("Quality of the filled rows, with its 95% interval", [row], header=False)
    print_paragraph(how_measured(quality))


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
        print_paragraph("With no confidence, no row can be accepted unread, so all are flagged.")


def _print_shares(report: Record) -> None:
    shares, is_measured = report["shares"], bool(report["quality"]["basis"])
    rows = []
    for name, own in list(shares.items())[:_LABELS_SHOWN]:
        share = with_interval(own["share"], own["interval"], ".0%")
        rows.append({"label": brief(name), "share of rows": share})
        for key in ("precision", "recall") if is_measured else ():
            rows[-1][key] = "" if own[key] is None else f"{own[key]:.0%}"
    title = "Each label"
    if len(rows) < len(shares):
        title = f"The largest {len(rows)} of {len(shares):,} labels"
    print_section(title if is_measured else f"{title}, by the model's own guess", rows)
    if unused := report["never_suggested"]:
        print_paragraph(f"Never suggested: {listing(unused)}.")
