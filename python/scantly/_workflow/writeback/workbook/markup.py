"""Edits to an XML document that leave its other bytes alone.

A library that parses and saves it would rename its prefixes and drop those that only an attribute's
value mentions, and Excel refuses such a file.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import quoteattr

Edit = tuple[int, int, str]
"""The start and the end of some bytes, and the text to take their place."""

_TAG = re.compile(rb"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")


@dataclass(slots=True)
class Element:
    qualified_name: str
    attributes: dict[str, str]
    start: int
    opened: int
    """Where the opening tag ends."""
    closing: int = 0
    """Where the closing tag starts. Without one, this and `end` are `opened`."""
    end: int = 0
    children: list["Element"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.qualified_name.rpartition(":")[2]

    @property
    def prefix(self) -> str:
        return self.qualified_name.removesuffix(self.name)

    @property
    def namespace(self) -> str:
        """Of a root, which declares its own."""
        return self.attributes[f"xmlns:{self.prefix}".rstrip(":")]

    def named(self, *path: str) -> Iterator["Element"]:
        """The children of that name or, given several names, the descendants down that path."""
        for child in self.children:
            if child.name == path[0]:
                yield from child.named(*path[1:]) if path[1:] else [child]

    def appended(self, child: str) -> Edit:
        return self.closing, self.closing, child

    def place_for(self, name: str, order: Sequence[str]) -> int:
        """Where a new child goes, if children must be in this order."""
        later = order[order.index(name) + 1 :]
        return next((child.start for child in self.children if child.name in later), self.closing)

    def with_list(self, name: str, entries: Sequence[str], order: Sequence[str]) -> Edit:
        """A child that holds these entries and their number, in the place of any earlier one."""
        old, tag = next(self.named(name), None), self.prefix + name
        attributes = {**(old.attributes if old else {}), "count": str(len(entries))}
        start = old.start if old else self.place_for(name, order)
        return (
            start,
            old.end if old else start,
            f"{opening(tag, attributes)}{''.join(entries)}</{tag}>",
        )

    def changed(self, **attributes: str | None) -> Edit:
        """New values in the opening tag. None removes an attribute."""
        end = "/>" if self.end == self.opened else ">"
        return (
            self.start,
            self.opened,
            opening(self.qualified_name, self.attributes | attributes, end),
        )


def opening(name: str, attributes: Mapping[str, str | None], end: str = ">") -> str:
    pairs = (f" {key}={quoteattr(value)}" for key, value in attributes.items() if value is not None)
    return f"<{name}{''.join(pairs)}{end}"


def prefixed(xml: str, prefix: str) -> str:
    """New elements, for a document that names its own with a prefix."""
    return re.sub(r"<(/?)(?=\w)", rf"<\1{prefix}", xml) if prefix else xml


def parse(xml: bytes, leaves: Collection[str] = ()) -> Element:
    """The root. What lies within `leaves` is not looked at."""
    parser, stack, n_skipped = expat.ParserCreate("utf-8"), [Element("", {}, 0, 0)], 0

    def end_of_tag() -> int:
        found = _TAG.match(xml, parser.CurrentByteIndex)
        if not found:
            raise expat.ExpatError("an element comes from an entity")
        return found.end()

    def enter(name: str, attributes: dict[str, str]) -> None:
        nonlocal n_skipped
        if stack[-1].name in leaves:
            n_skipped += 1
        else:
            element = Element(name, attributes, parser.CurrentByteIndex, end_of_tag())
            stack[-1].children.append(element)
            stack.append(element)

    def leave(name: str) -> None:
        nonlocal n_skipped
        if n_skipped:
            n_skipped -= 1
            return
        element = stack.pop()
        if xml.endswith(b"/>", 0, element.opened):
            element.closing = element.end = element.opened
        else:
            element.closing, element.end = parser.CurrentByteIndex, end_of_tag()

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.Parse(xml, True)
    return stack[0].children[0]


def edited(xml: bytes, edits: Iterable[Edit]) -> bytes:
    pieces, done = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [xml[done:start], text.encode()]
        done = end
    return b"".join([*pieces, xml[done:]])
