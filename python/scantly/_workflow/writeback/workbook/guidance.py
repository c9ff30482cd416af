"""What helps a person through the sheet: highlighted rows, and labels to choose from."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from xml.sax.saxutils import escape

from scantly._core.formats import Element, letters, prefixed
from scantly._workflow.writeback.workbook.package import Edit
from scantly._workflow.writeback.workbook.worksheet import Range, Worksheet
from scantly.io._ours import OUR_SHEET

# Excel refuses a sheet whose parts are in another order. These are all from the first that we add.
_ORDER = [
    *("conditionalFormatting", "dataValidations", "hyperlinks", "printOptions", "pageMargins"),
    *("pageSetup", "headerFooter", "rowBreaks", "colBreaks", "customProperties", "cellWatches"),
    *("ignoredErrors", "smartTags", "drawing", "legacyDrawing", "legacyDrawingHF", "drawingHF"),
    *("picture", "oleObjects", "controls", "AlternateContent", "webPublishItems", "tableParts"),
    "extLst",
]
_OUR_RULE = re.compile(rb">LEN\((?:\$[A-Z]+\d+(?:&amp;)?)+\)(?:&gt;|>)0<")
_LONGEST_LIST = 255


def highlight(sheet: Worksheet, cells: Range, flags: Sequence[int], style: str) -> Iterator[Edit]:
    """A rule, not a fill: it follows sorting, and lets go of a row whose flag is deleted."""
    priorities = [0]
    for old in sheet.root.named("conditionalFormatting"):
        ours = [r for r in old.named("cfRule") if _OUR_RULE.search(sheet.xml, r.start, r.end)]
        yield from _removed([old], ours)
        others = (rule for rule in old.named("cfRule") if rule not in ours)
        priorities += [int(rule.attributes.get("priority", 0)) for rule in others]
    joined = "&amp;".join(f"${letters(column)}{cells.top}" for column in flags)
    rule = (
        f'<conditionalFormatting sqref="{cells}"><cfRule type="expression" dxfId="{style}" '
        f'priority="{max(priorities) + 1}"><formula>LEN({joined})&gt;0</formula></cfRule>'
        "</conditionalFormatting>"
    )
    place = sheet.root.place_for("conditionalFormatting", _ORDER)
    yield place, place, prefixed(rule, sheet.root.prefix)


def as_list(labels: Sequence[str]) -> str | None:
    """The labels as a drop-down's own list, if they fit in one."""
    text = ",".join(labels)
    is_plain = all(label.isprintable() and not re.search('[,"]|^[=+@-]', label) for label in labels)
    return f'"{text}"' if is_plain and len(text) <= _LONGEST_LIST else None


def drop_downs(sheet: Worksheet, lists: Mapping[Range, str]) -> Iterator[Edit]:
    """`lists` has a formula for each range. People may still type what is not on a list."""
    root, columns = sheet.root, {letters(cells.left) for cells in lists}
    yield from _moved_by_excel(sheet)
    new = [
        f'<dataValidation type="list" allowBlank="1" showErrorMessage="0" sqref="{cells}">'
        f"<formula1>{escape(formula)}</formula1></dataValidation>"
        for cells, formula in lists.items()
    ]
    earlier = root.named("dataValidations", "dataValidation")
    others = [old for old in earlier if not _lies_in(old, columns)]
    entries = [sheet.xml[old.start : old.end].decode() for old in others]
    entries += [prefixed(entry, root.prefix) for entry in new]
    yield root.with_list("dataValidations", entries, _ORDER)


def _lies_in(validation: Element, columns: Collection[str]) -> bool:
    return set(re.findall("[A-Z]+", validation.attributes.get("sqref", ""))) <= set(columns)


def _moved_by_excel(sheet: Worksheet) -> Iterator[Edit]:
    """Excel saves a list that lies on another sheet as an extension."""
    for extensions in sheet.root.named("extLst"):
        for extension in extensions.children:
            for listed in extension.named("dataValidations"):
                mention = f">{OUR_SHEET}!".encode()
                ours = [e for e in listed.children if mention in sheet.xml[e.start : e.end]]
                yield from _removed([extensions, extension, listed], ours)


def _removed(ancestors: list[Element], elements: list[Element]) -> Iterator[Edit]:
    """A list that they would leave empty goes with them."""
    if elements and ancestors and len(elements) == len(ancestors[-1].children):
        yield from _removed(ancestors[:-1], ancestors[-1:])
        return
    if elements and ancestors and "count" in ancestors[-1].attributes:
        yield ancestors[-1].changed("count", str(len(ancestors[-1].children) - len(elements)))
    yield from ((each.start, each.end, "") for each in elements)
