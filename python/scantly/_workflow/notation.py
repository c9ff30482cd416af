"""How a file writes its labels, so that more can be read and written in the same way."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from scantly._core.formats import decimal_mark
from scantly.io._cells import Shown, as_seen
from scantly.io._dataset import Dataset
from scantly.io._options import Options
from scantly.io._ours import our_columns
from scantly.io._source import Reading
from scantly.io._tags import TagSplitter, cutter

_SAMPLE = 100

NOTATION = ("tag_separators", "tag_form", "tag_order", "label_values")
"""The entries of a layout that say how labels are written."""


def notation_of(data: Dataset) -> dict[str, Any]:
    """The entries of a layout that `joined_labels` and `stored_label` go by."""
    columns = data.layout.get("tag_columns", ())
    if len(columns) != 1 or not (cells := data.cells.get(columns[0])):
        return {}
    lists = [(cell, row) for cell, row in zip(cells, data.tags, strict=True) if len(row) > 1]
    forms: Counter[tuple[str, ...]] = Counter()
    for cell, row in lists[:: 1 + len(lists) // _SAMPLE]:
        if isinstance(cell, str):
            names = "|".join(map(re.escape, sorted(row, key=len, reverse=True)))
            if len(around := re.split(names, as_seen(cell))) == len(row) + 1:
                forms[around[0], around[1], around[-1]] += 1
    plain = (c for c in cells if isinstance(c, int | float) and not isinstance(c, Shown))
    return {
        "tag_form": list(max(forms, key=forms.__getitem__, default=())),
        "tag_order": _order([row for _, row in lists]),
        "label_values": {as_seen(cell): cell for cell in plain if as_seen(cell)},
    }


def _order(rows: list[list[str]]) -> dict[str, int] | str:
    if rows and all(row == sorted(row, key=str.casefold) for row in rows):
        return "alphabetical"
    pairs = Counter(pair for row in rows for pair in pairwise(row))
    earlier = defaultdict(list)
    for (first, second), count in pairs.items():
        if count > pairs[second, first]:
            earlier[second].append(first)
    try:
        return {name: at for at, name in enumerate(TopologicalSorter(earlier).static_order())}
    except CycleError:
        return {}


def in_order(layout: Mapping[str, Any], labels: Sequence[str]) -> list[str]:
    """Tags in the order that the file keeps to, if it has one."""
    if (order := layout.get("tag_order", {})) == "alphabetical":
        return sorted(labels, key=str.casefold)
    return sorted(labels, key=lambda name: order.get(name, len(order)))


def joined_labels(layout: Mapping[str, Any], labels: Sequence[str]) -> str:
    """One cell with the file's own separator and spacing, which reads back as `labels`."""
    mark = [*layout.get("tag_separators", ()), "|"][0]
    is_spaced = mark in (",", ";") and mark != layout.get("separator")
    opening, joint, closing = layout.get("tag_form") or ("", mark + " " * is_spaced, "")
    cell = opening + joint.join(labels) + closing if labels else ""
    if closing:
        is_sound = not re.search(f"[{re.escape(joint[0] + closing)}\\\\]", "".join(labels))
    else:
        is_sound = len(labels) == 1 or joint.strip(" ") != "|" or "|" not in "".join(labels)
        is_sound &= all(len(cutter(layout).split(name)) == 1 for name in labels)
    return cell if is_sound else json.dumps(list(labels), ensure_ascii=False)


def decimal_to_write(data: Dataset) -> str:
    """The file's own mark. Semicolons between the columns hint at a country with decimal commas."""
    apart = our_columns(data.cells).union(data.layout["tag_columns"])
    columns = (cells for name, cells in data.cells.items() if name not in apart)
    shown, _ = decimal_mark([c for cells in columns for c in cells[:: 1 + len(cells) // _SAMPLE]])
    return data.layout["decimal"] or shown or ("," if data.layout["separator"] == ";" else ".")


def stored_label(layout: Mapping[str, Any], name: str) -> Any:
    """A label in the type that the file has for it: a number, a truth value or text."""
    return layout.get("label_values", {}).get(name, name)


def split_labels(data: Dataset, cells: Sequence[Any]) -> list[list[str]]:
    """The labels in any cells, read as those of the label column were."""
    reading = Reading("The labels", Options(like=data.layout))
    reading.layout["tag_columns"] = data.layout.get("tag_columns") or ["labels"]
    return TagSplitter(reading).split([cells])
