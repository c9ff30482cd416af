"""The few formats that a copy needs, added to the workbook's own unless it has them already."""

from scantly._core.formats import edited, parse_xml, prefixed
from scantly._workflow.writeback.workbook.package import Package

_ORDER = [
    *("numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs", "cellStyles", "dxfs"),
    *("tableStyles", "colors", "extLst"),
]
_PLAIN = (
    '<styleSheet xmlns="{}"><fonts count="1"><font/></fonts><fills count="1"><fill/></fills>'
    '<borders count="1"><border/></borders><cellXfs count="1"><xf/></cellXfs></styleSheet>'
)
# Every program knows the formats 0% and #,##0 by these numbers.
_PERCENT, _COUNT = 9, 3
_HIGHLIGHT = '<dxf><fill><patternFill><bgColor rgb="FFFFF2CC"/></patternFill></fill></dxf>'


class Styles:
    """Each method returns the number by which a sheet refers to the format."""

    def __init__(self, package: Package, namespace: str) -> None:
        self._package = package
        parts = [*package.links(package.book, "styles").values()]
        self._part = parts[0] if parts else package.add("styles", _PLAIN.format(namespace))[0]

    def percent(self) -> str:
        return self._centred(f'numFmtId="{_PERCENT}" fontId="0" applyNumberFormat="1"')

    def count(self) -> str:
        return self._centred(f'numFmtId="{_COUNT}" fontId="0" applyNumberFormat="1"')

    def bold(self, centred: bool = False) -> str:
        font = self._entry("fonts", '<font><b/><sz val="11"/><name val="Calibri"/></font>')
        attributes = f'numFmtId="0" fontId="{font}" applyFont="1"'
        return self._centred(attributes) if centred else self._cell_format(attributes)

    def unlocked(self) -> str:
        attributes = 'numFmtId="0" fontId="0" applyProtection="1"'
        return self._cell_format(attributes, '<protection locked="0"/>')

    def highlight(self) -> str:
        return self._entry("dxfs", _HIGHLIGHT)

    def _centred(self, attributes: str) -> str:
        return self._cell_format(
            f'{attributes} applyAlignment="1"', '<alignment horizontal="center"/>'
        )

    def _cell_format(self, attributes: str, content: str = "") -> str:
        return self._entry("cellXfs", f'<xf {attributes} fillId="0" borderId="0">{content}</xf>')

    def _entry(self, table: str, entry: str) -> str:
        xml = self._package.read(self._part)
        root = parse_xml(xml)
        entry = prefixed(entry, root.prefix)
        earlier = (each for listed in root.named(table) for each in listed.children)
        entries = [xml[each.start : each.end].decode() for each in earlier]
        if entry not in entries:
            entries.append(entry)
            change = root.with_list(table, entries, _ORDER)
            self._package.put(self._part, edited(xml, [change]).decode())
        return str(entries.index(entry))
