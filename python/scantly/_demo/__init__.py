"""`scantly demo`: a sheet to finish and both kinds of model, on data that the dependencies hold."""

from rich.console import Console

from scantly._demo import classes, sheet, tags


def run(console: Console) -> None:
    for part in (sheet, tags, classes):
        part.run(console)
        console.print()
