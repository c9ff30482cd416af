"""A workbook's archive: its parts, the links between them, and the changes that a copy makes."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from io import BytesIO
from itertools import count
from zipfile import ZIP_DEFLATED, ZipFile

from scantly._core.formats import Element, edited, opening, parse_xml

Edit = tuple[int, int, str]
"""The start and the end of some bytes, and the text to take their place."""

_TYPES = "[Content_Types].xml"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"


class Package:
    def __init__(self, content: bytes) -> None:
        self._archive = ZipFile(BytesIO(content))
        self._edits: defaultdict[str, list[Edit]] = defaultdict(list)
        self._whole: dict[str, bytes] = {}
        self.book = next(iter(self.links("", "officeDocument").values()))

    def read(self, part: str) -> bytes:
        return self._whole.get(part) or self._archive.read(part)

    def links(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that `part` refers to, by the ids of the links."""
        folder = posixpath.dirname(part)
        return {
            link["Id"]: posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/")
            for link in (each.attributes for each in self._links_of(part).children)
            if link["Type"].endswith(f"/{kind}")
        }

    def edit(self, part: str, edits: Iterable[Edit]) -> None:
        self._edits[part] += edits

    def put(self, part: str, xml: str) -> None:
        self._whole[part] = xml.encode()

    def add(self, kind: str, xml: str) -> tuple[str, str]:
        """A new part that the workbook links to. Returns its name and the link's id."""
        links = self._links_of(self.book)
        taken = {*self._archive.namelist(), *self._whole}
        taken |= {link.attributes["Id"] for link in links.children}
        folder = posixpath.dirname(self.book)
        names = (f"scantly-{kind}{number}" for number in count(1))
        name = next(n for n in names if taken.isdisjoint([n, posixpath.join(folder, f"{n}.xml")]))
        self.put(part := posixpath.join(folder, f"{name}.xml"), xml)
        # Strict workbooks have other addresses for the kinds, so follow one that is there.
        kinds = (link.attributes["Type"] for link in links.children)
        address = next(each for each in kinds if each.endswith("/worksheet")).rpartition("/")[0]
        link = {"Id": name, "Type": f"{address}/{kind}", "Target": f"{name}.xml"}
        self.edit(_list_of_links(self.book), [links.appended(_tag(links, "Relationship", link))])
        types = parse_xml(self.read(_TYPES))
        override = {"PartName": f"/{part}", "ContentType": _CONTENT_TYPE.format(kind)}
        self.edit(_TYPES, [types.appended(_tag(types, "Override", override))])
        return part, name

    def written(self) -> bytes:
        file = BytesIO()
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            members = {member.filename: copy(member) for member in self._archive.infolist()}
            for part in members | self._whole:
                content = edited(self.read(part), self._edits[part])
                archive.writestr(members.get(part, part), content)
        return file.getvalue()

    def _links_of(self, part: str) -> Element:
        listed = _list_of_links(part)
        return parse_xml(self.read(listed) if listed in self._archive.namelist() else b"<none/>")


def _list_of_links(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _tag(parent: Element, name: str, attributes: dict[str, str]) -> str:
    return opening(parent.prefix + name, attributes, "/>")
