"""The data sets, split as the benchmarks use them. A module adds sets by naming them in `SETS`."""

import os
from pathlib import Path

DATA = Path(os.environ.get("SCANTLY_DATA", Path(__file__).resolve().parents[3] / "shared" / "data"))
