"""What an encoder, a vocabulary and the kernel head add to Tagger, from no tagged rows to all.

    python benches/few_labels.py [--parts PART ...] [--multilingual MODEL]

The figures are nDCG@5 on the test rows, with the calibration error in brackets.
"""

from argparse import Namespace
from typing import Any

import numpy as np

from contenders.tagging.tagger import fit_tagger
from data import tagging
from data.split import Split
from data.tagging import nlupp
from measure import quality
from options import parser_for, run_parts
from report.tables import print_table

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def measured(data: Split, threads: int, **arguments: Any) -> str:
    if not (data.Y.nnz or "vocabulary" in arguments):
        return "–"
    tagger = fit_tagger(data, threads, **arguments)
    ndcg = quality.row_ndcg(tagger.ranked(data.X_test)[0], data.Y_test).mean()
    error = quality.calibration_error(tagger.chances(data.X_test), data.Y_test)
    dropped = arguments.get("encoder") and not tagger.model.report_["encoder"]
    return f"{ndcg:.1f} ({error:.3f})" + ", encoder left out" * bool(dropped)


def by_rows(title: str, data: Split, sizes: list[int], vocabulary: Any, threads: int) -> None:
    settings = {
        "words": {},
        "vocabulary": {"vocabulary": vocabulary},
        "encoder": {"encoder": "auto"},
        "both": {"encoder": "auto", "vocabulary": vocabulary},
    }
    firsts = (data.training_on(np.arange(size)) for size in [*sizes, data.Y.shape[0]])
    rows = (
        [f"{few.Y.shape[0]:,}", *(measured(few, threads, **each) for each in settings.values())]
        for few in firsts
    )
    print_table(title, ["tagged rows", *settings], rows)


def cooking_part(options: Namespace) -> None:
    data = tagging.load("Cooking")
    by_rows("Cooking", data, [0, 100, 300, 1000], data.names, options.threads)


def nlupp_part(options: Namespace) -> None:
    by_rows("NLU++", tagging.load("NLU++"), [0], nlupp.descriptions(), options.threads)


def kernel_part(options: Namespace) -> None:
    rows = (
        [name, *(measured(tagging.load(name), options.threads, kernel=on) for on in (False, True))]
        for name in ("Delicious", "Bibtex", "Enron")
    )
    print_table("The kernel head with no encoder", ["set", "without", "with"], rows)


def finnish_part(options: Namespace) -> None:
    data = tagging.load("Finnish")
    rows = (
        [encoder, measured(data, options.threads, encoder=encoder)]
        for encoder in (None, "auto", options.multilingual)
    )
    print_table("Finnish", ["encoder", "nDCG@5"], rows)


PARTS = {
    "cooking": cooking_part,
    "nlupp": nlupp_part,
    "kernel": kernel_part,
    "finnish": finnish_part,
}


def main() -> None:
    parser = parser_for(__doc__, PARTS)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--multilingual", default=MULTILINGUAL, metavar="MODEL")
    run_parts(PARTS, parser.parse_args())


if __name__ == "__main__":
    main()
