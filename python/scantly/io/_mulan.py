"""Mulan's XML file, which says which attributes of an ARFF file are tags."""

import re
from pathlib import Path
from xml.parsers import expat

from scantly.io._limits import above
from scantly.io._source import Source


def find_beside(source: Source) -> Path | None:
    """x.xml, for x.arff, x-train.arff, x_test1.arff.gz and the like."""
    stem = source.bare_name.stem
    ends = [len(stem), *(mark.start() for mark in reversed(list(re.finditer(r"[-_. ]", stem))))]
    names = [stem[:end] + suffix for end in ends for suffix in (".xml", ".XML")]
    places = (source.path.parent / name for name in names)
    return next((place for place in places if place.is_file() and place != source.path), None)


def read_tag_names(source: Source) -> list[str]:
    names: list[str] = []
    depth = 0
    parser = expat.ParserCreate(namespace_separator=" ")

    def start(element: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > source.limits.max_depth:
            cause = f"its nesting is {above(source.limits, 'max_depth')}"
            raise source.error(cause, parser.CurrentLineNumber)
        if element.rpartition(" ")[2] == "label":
            if "name" not in attributes:
                raise source.error("a label has no name", parser.CurrentLineNumber)
            names.append(attributes["name"])

    def end(element: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse_entity(*declaration: object) -> None:
        raise source.error("XML entities cannot be declared here", parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = refuse_entity
    try:
        for number, chunk in enumerate(source.chunks()):
            parser.Parse(chunk if number or b"\0" in chunk else chunk.lstrip(), False)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        raise source.error(f"bad XML: {expat.ErrorString(error.code)}", error.lineno) from None
    except LookupError as error:
        raise source.error(f"bad XML: {error}") from None
    if not names:
        raise source.error('it has no <label name="..."> elements')
    return names
