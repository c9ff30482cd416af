"""Writes the journals and copies that every later release must understand.

In tests/, run `python -m released.make_sheets` on the code of the release. The rows are generated.
Each folder gets a sheet, a journal from the page, an export, a copy from `fill` and the answers.
"""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from openpyxl import Workbook

from review.conftest import Served
from review.tickets import tickets
from scantly._workflow.labelling.journal import VERSION

FOLDER = Path(__file__).parent / f"journal{VERSION}"
N_ROWS, N_LABELLED, ANSWERED = 60, 24, range(30, 42)
SHOPS = {"food": "FARM STORE", "fuel": "HILL GARAGE", "office": "PAPER DEPOT"}


def payments():
    """Many rows share their description, and differ only in their other cells."""
    random = np.random.default_rng(0)
    kinds = random.choice([*SHOPS], N_ROWS).tolist()
    columns = {
        "Date": [f"2024-03-{1 + row % 28:02}" for row in range(N_ROWS)],
        "Description": [f"{SHOPS[kind]} {row % 4}" for row, kind in enumerate(kinds)],
        "Amount": random.uniform(3, 90, N_ROWS).round(2).tolist(),
        "Department": random.choice(["north", "south"], N_ROWS).tolist(),
    }
    return columns, [[kind] for kind in kinds]


def sheets():
    """By name: the file's name, its other columns, the label column's name and every label."""
    texts, classes = tickets(N_ROWS)
    tagged, tags = tickets(N_ROWS, most_labels=2)
    columns, kinds = payments()
    # With no usual name for the text, the release read every column.
    unusual = {name.replace("Description", "Payee"): cells for name, cells in columns.items()}
    return {
        "classes": ("sheet.csv", {"text": texts}, "label", classes),
        "tags": ("sheet.csv", {"title": tagged, "body": texts}, "tags", tags),
        "payments": ("sheet.csv", columns, "Category", kinds),
        "payees": ("sheet.xlsx", unusual, "Category", kinds),
    }


def write_sheet(name, columns, heading, labels):
    cells = ["; ".join(own) if row < N_LABELLED else None for row, own in enumerate(labels)]
    rows = [(*columns, heading), *zip(*columns.values(), cells, strict=True)]
    if name.endswith(".csv"):
        with open(name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
        return
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(name)


def review(name, labels):
    """Returns the answers. The first is one that no model would give."""
    server = Served(name)

    def call(action, **arguments):
        server.call(action, revision=server.call("state")["revision"], **arguments)

    answers = {row: labels[row] for row in ANSWERED} | {ANSWERED[0]: ["other"]}
    for row, accepted in answers.items():
        call("answer", row=row, accept=accepted, reject=[])
    call("skip", row=50)
    call("answer", row=51, accept=["undone"], reject=[])
    call("undo")
    server.request(f"{server.address.path}api/export", "{}")
    server.kill()
    return answers


if __name__ == "__main__":
    for title, (name, columns, heading, labels) in sheets().items():
        (FOLDER / title).mkdir(parents=True)
        os.chdir(FOLDER / title)
        write_sheet(name, columns, heading, labels)
        filling = ["fill", name, "-o", name.replace("sheet", "filled"), "--encoder", "none"]
        subprocess.run([sys.executable, "-m", "scantly", *filling], check=True)
        Path("answers.json").write_text(json.dumps(review(name, labels)) + "\n")
        for spare in [*Path().glob(".*"), *Path().glob("*.scantly")]:
            spare.unlink()
