"""`scantly demo`: both kinds of model, on data that the dependencies already hold."""

from rich.console import Console

from scantly._demo import classes, tags


def run(console: Console) -> None:
    tags.run(console)
    console.print()
    classes.run(console)
