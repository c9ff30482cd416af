"""Mulan's XML file, which says which attributes of an ARFF file are tags."""

import re
from pathlib import Path
from xml.parsers import expat

from scantly.io._source import Source


def find_beside(source: Source) -> Path | None:
    """x.xml, for x.arff, x-train.arff, x_test1.arff.gz and the like."""
    stem = source.bare_name.stem
    ends = [mark.start() for mark in re.finditer(r"[-_. ]|$", stem)][::-1]
    places = (source.path.parent / (stem[:end] + xml) for end in ends for xml in (".xml", ".XML"))
    return next((place for place in places if place.is_file() and place != source.path), None)


def read_tag_names(source: Source) -> list[str]:
    names: list[str] = []
    depth = 0
    parser = expat.ParserCreate(namespace_separator=" ")

    def start(element: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        source.check("max_depth", depth, "its nesting is", parser.CurrentLineNumber)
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
