"""The report on rules and hints, for people to read."""

from collections.abc import Iterator, Sequence

from scantly._support.wording import counted, listing
from scantly._workflow.records import Record, brief

EXPLANATION = (
    "Agreed and conflicts count the rows that people labelled. A rule that decides gives its rows "
    "its label; what is weighed counts beside the text."
)


def _percent(share: float | None) -> str:
    return "unknown" if share is None else f"{share:.0%}"


def rule_rows(rules: Sequence[Record]) -> list[Record]:
    return [
        {"line": rule["line"] or "", "label": brief(str(rule["label"])), "rule": rule["rule"]}
        | {key: rule[key] for key in ("matches", "agreed", "conflicts")}
        | {"reliability": _percent(rule["reliability"]), "use": rule["use"]}
        for rule in rules
    ]


def hint_rows(hints: Sequence[Record]) -> list[Record]:
    return [
        {"column": brief(hint["column"]), "filled": hint["filled"], "agreed": hint["agreed"]}
        | {"conflicts": hint["checked"] - hint["agreed"]}
        | {"reliability": _percent(hint["reliability"]), "use": hint["use"]}
        for hint in hints
    ]


def ignored(report: Record) -> Iterator[str]:
    rules = report.get("rules") or []
    if wrong := [rule for rule in rules if rule["use"] == "ignored"]:
        alike = "it" if len(wrong) == 1 else "them, or against most of the other rules"
        yield f"Ignored: {counted(len(wrong), 'rule')}, since the labels speak against {alike}."
    if idle := sum(not rule["matches"] for rule in rules):
        yield f"No row is matched by {counted(idle, 'rule')}."
    if useless := [
        hint["column"] for hint in report.get("hints") or () if hint["use"] == "ignored"
    ]:
        yield f"Ignored: the hints in {listing(useless)}, which do no better than chance."
