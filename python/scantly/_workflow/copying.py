"""A finished copy of the user's file: where it may go, and what it is given."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from scantly._workflow.labelling.losing import work_only_in
from scantly._workflow.labelling.record import Labelling
from scantly._workflow.verdicts import Verdict, as_columns, reviewed
from scantly._workflow.writeback import Original
from scantly._workflow.writeback.cells import Columns, Look
from scantly.io import Dataset

_MOST_OFFERED = 5000


class Copier:
    def __init__(self, path: Path, data: Dataset, task: str, reading: dict[str, Any]) -> None:
        self.original = Original(path, data, reading.get("limits"))
        self._data, self._task, self._reading = data, task, reading
        self._versions: dict[Path, tuple[int, int] | None] = {}

    def would_lose(self, output: Path, found: Labelling) -> str | None:
        """What only `output` holds, as a phrase. An unchanged file is not read twice."""
        if output in self._versions and self._versions[output] == version_of(output):
            return None
        version = version_of(output)
        if not (loss := work_only_in(output, self._data, found, self._task, self._reading)):
            self._versions[output] = version
        return loss

    def give_up(self, output: Path) -> None:
        """What `output` holds now may be lost, but not what is saved there later."""
        self._versions[output] = version_of(output)

    def content(
        self,
        verdicts: Sequence[Verdict],
        found: Labelling,
        offered: Sequence[str],
        lists: bool | None = None,
        answered: Collection[int] | None = None,
    ) -> tuple[Columns, Look]:
        """With the rows that were `answered`, it is a review's export."""
        layout, lists = self._data.layout, self._task == "tag" if lists is None else lists
        columns: dict[str, Any] = as_columns(verdicts, found, layout, lists)
        columns["suggested"] = self.original.typed(columns["suggested"], layout)
        if answered is not None or "reviewed" in self.original.ours:
            columns["reviewed"] = reviewed(found, answered or ())
        offers = sorted(offered, key=str.casefold) if len(offered) <= _MOST_OFFERED else []
        return columns, Look(["flag"], ["confidence"], {"suggested": offers})

    def write(self, output: Path, content: tuple[Columns, Look]) -> list[str]:
        """Returns the names that our columns have in the copy."""
        names = self.original.write(output, *content)
        self._versions[output] = version_of(output)
        return names


def version_of(path: Path) -> tuple[int, int] | None:
    path = path.expanduser()
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
