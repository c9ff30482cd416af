"""What a model says of its rules and hints."""

from typing import Any

from numpy.typing import NDArray

from scantly._evidence.evidence import Evidence
from scantly._evidence.rules import in_words
from scantly._evidence.trust import Testimony
from scantly._evidence.weighing import contests

_MOST_ROWS = 20


def report(evidence: Evidence, testimony: Testimony) -> dict[str, Any]:
    voters, trust, votes = evidence.voters, testimony.trust(), testimony.votes
    wrong, matches = testimony.verdicts()[1], votes.getnnz(axis=0)
    contested, belied = contests(evidence, votes).getnnz(axis=0), wrong.tocsc().sorted_indices()

    def reliability(own: NDArray | slice) -> float | None:
        """With no label on any of its rows, the figure would be an assumption."""
        if not trust.checked[own].any():
            return None
        return float(trust.reliability[own] @ matches[own] / matches[own].sum())

    rules = [
        rule
        | {
            "rule": in_words(rule),
            "line": rule.get("line"),
            "matches": int(matches[at]),
            "checked": int(trust.checked[at]),
            "agreed": int(trust.agreed[at]),
            "conflicts": int(trust.checked[at] - trust.agreed[at]),
            "conflicting_rows": belied[:, at].indices[:_MOST_ROWS].tolist(),
            "contested": int(contested[at]),
            "reliability": reliability(slice(at, at + 1)),
            "use": "decides" if evidence.decides[at] else _use(evidence.weights[at]),
        }
        for at, rule in enumerate(voters.rules.rules)
    ]
    columns = {name: voters.sources == at for at, name in enumerate(voters.hint_columns)}
    hints = [
        {
            "column": name,
            "filled": int((votes[:, own].getnnz(axis=1) > 0).sum()),
            "checked": int(trust.checked[own].sum()),
            "agreed": int(trust.agreed[own].sum()),
            "reliability": reliability(own),
            "use": _use(evidence.weights[own] @ matches[own]),
        }
        for name, own in columns.items()
    ]
    return {"rules": rules, "hints": hints}


def _use(weight: float) -> str:
    return "weighed" if weight > 0 else "ignored"
