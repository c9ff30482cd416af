"""Mulan's XML file, which says which attributes of an ARFF file are tags."""

import re
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import ParseError, iterparse

from scantly.io._source import Source


def find_beside(source: Source) -> Path | None:
    """x.xml, for x.arff, x-train.arff, x_test1.arff.gz and the like."""
    stem = source.bare_name.stem
    ends = [mark.start() for mark in re.finditer(r"[-_. ]|$", stem)][::-1]
    places = (source.path.parent / (stem[:end] + xml) for end in ends for xml in (".xml", ".XML"))
    return next((place for place in places if place.is_file() and place != source.path), None)


def read_tag_names(source: Source) -> list[str]:
    content, names, depth = b"".join(source.chunks()), [], 0
    if b"<!ENTITY" in content.replace(b"\0", b""):
        raise source.error("XML entities cannot be declared here")
    with source.damage("XML", ParseError, LookupError):
        xml = BytesIO(content if b"\0" in content else content.lstrip())
        for event, element in iterparse(xml, ("start", "end")):
            depth += 1 if event == "start" else -1
            source.check("max_depth", depth, "its nesting is")
            if event == "start" and element.tag.rpartition("}")[2] == "label":
                names.append(element.get("name", ""))
    if not (names and all(names)):
        raise source.error('it needs <label name="..."> elements, each with a name')
    return names
