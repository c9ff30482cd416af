import re
from io import StringIO

from rich.console import Console

from scantly._demo import sheet


def test_the_demo_finishes_a_sheet_and_its_flags_mark_the_worse_rows():
    sheet.run(Console(file=(shown := StringIO()), width=300))
    found = re.search(r"(\d+)% are right.* no flag, (\d+)%.* them (\d) of", shown.getvalue())
    right, unflagged, n_caught = map(int, found.groups())
    assert 80 < right < unflagged
    assert n_caught >= 3
