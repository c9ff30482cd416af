"""Finnish titles with their subjects, from Annif."""

from data import DATA
from data.split import Split, every_fifth_to_test
from scantly import io


def finnish() -> Split:
    data = io.read(DATA / "annif" / "documents.tsv")
    return every_fifth_to_test(list(data.X), data.Y, list(data.tag_names))


SETS = {"Finnish": finnish}
