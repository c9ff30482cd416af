"""What the commands tell of a model's rules and hints."""

from scantly._support.wording import counted
from scantly._workflow.evidence_report import EXPLANATION, hint_rows, ignored, rule_rows
from scantly._workflow.records import Record, visible
from scantly.cli._terminal import print_section

_RULES_SHOWN = 15


def print_evidence(report: Record) -> None:
    rules = report.get("rules") or []
    # Those that need a look come first.
    shown = sorted(
        rules, key=lambda rule: (rule["use"] != "ignored", -rule["conflicts"], -rule["matches"])
    )
    title = counted(len(rules), "rule")
    if shown[_RULES_SHOWN:]:
        title = f"{_RULES_SHOWN} of {title}; --json has them all"
    if rules:
        print_section(title, rule_rows(shown[:_RULES_SHOWN] if shown[_RULES_SHOWN:] else rules))
    if hints := report.get("hints"):
        print_section("Hints", hint_rows(hints))
    for sentence in [EXPLANATION, *ignored(report)] if rules or hints else ():
        print(visible(sentence), end="\n\n")
