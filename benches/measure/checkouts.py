"""Runs workloads under the scantly of any checkout, and keeps that checkout's results.

`Checkout` is the parent's side, and `_serve` the other.
"""

import hashlib
import json
import pickle
import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import scantly
from measure.processes import child_environment, hold_to_cores
from measure.workloads import Lap
from report.files import result_path


class Checkout:
    """One process serves every workload, since starting Python takes longer than a small fit."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.folder, self.threads = folder, threads
        digest = hashlib.sha256()
        for path in sorted((folder / "scantly").rglob("*")):
            if path.suffix in (".py", ".so", ".pyd"):
                digest.update(path.read_bytes())
        self.file = result_path(f"checkout-{digest.hexdigest()[:12]}.json")
        saved = json.loads(self.file.read_text()) if self.file.exists() else {}
        self.laps = {name: Lap(**lap) for name, lap in saved.items()}

    @cached_property
    def _child(self) -> subprocess.Popen:
        """It ends when this process does, which closes its input."""
        command = [sys.executable, "-m", __name__, self.folder, str(self.threads)]
        settings, pipe = child_environment(self.threads, self.folder), subprocess.PIPE
        return subprocess.Popen(command, cwd=self.folder, env=settings, stdin=pipe, stdout=pipe)

    def run(self, name: str, workload: Callable[..., Lap], data: Any) -> Lap:
        try:
            pickle.dump((workload, data), self._child.stdin)
            self._child.stdin.flush()
            self.laps[name] = pickle.load(self._child.stdout)
        except (BrokenPipeError, EOFError):
            sys.exit(f"{name} failed under {self.folder}.")
        saved = {key: lap._asdict() for key, lap in self.laps.items()}
        self.file.write_text(json.dumps(saved, indent=1))
        return self.laps[name]


def _serve(folder: str, threads: int) -> None:
    if not Path(scantly.__file__).is_relative_to(folder):
        sys.exit(f"Python found scantly at {scantly.__file__}, not in {folder}.")
    warnings.simplefilter("ignore", UserWarning)
    hold_to_cores(threads)
    orders, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    while orders.peek(1):
        workload, data = pickle.load(orders)
        pickle.dump(workload(data, threads), answers)
        answers.flush()


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]))
