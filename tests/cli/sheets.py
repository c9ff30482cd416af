"""Generated sheets, and a person who edits them in each format."""

import csv
import json
from pathlib import Path

import numpy as np
import pyarrow as arrow
from openpyxl import Workbook, load_workbook
from pyarrow import parquet

WORDS = {"bread": "rye oven dough crust", "drink": "tea juice cup ice", "soup": "leek broth ladle"}
OURS = ["suggested", "confidence", "flag", "source", "choices", "spot_check"]
FORMATS = ["csv", "xlsx", "jsonl", "parquet"]


def dishes(n_rows=90, n_labelled=45, seed=0, tags=False):
    """Records whose words give their labels away."""
    random, rows = np.random.default_rng(seed), []
    for at in range(n_rows):
        own = sorted(random.choice([*WORDS], 1 + (tags and at % 2), replace=False))
        words = [word for name in own for word in random.choice(WORDS[name].split(), 4)]
        label = "; ".join(own) if at < n_labelled else None
        rows.append({"Dish": " ".join([*words, f"n{seed}x{at}"]), "Kind": label})
    return rows


def load(path):
    path = Path(path)
    if path.suffix == ".xlsx":
        header, *rows = load_workbook(path).worksheets[0].values
        return [dict(zip(header, row, strict=True)) for row in rows]
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    if path.suffix == ".jsonl":
        return list(map(json.loads, path.read_text("utf-8").splitlines()))
    with path.open(newline="", encoding="utf-8-sig") as file:
        return [{name: cell or None for name, cell in row.items()} for row in csv.DictReader(file)]


def save(path, rows):
    path, names = Path(path), list({name: 0 for row in rows for name in row})
    table = [[row.get(name) for name in names] for row in rows]
    if path.suffix == ".xlsx":
        book = load_workbook(path) if path.exists() else Workbook()
        sheet = book.worksheets[0]
        sheet.delete_rows(1, sheet.max_row)
        for number, row in enumerate([names, *table], 1):
            for column, value in enumerate(row, 1):
                sheet.cell(number, column, value)
        book.save(path)
    elif path.suffix == ".parquet":
        parquet.write_table(arrow.table({n: [row.get(n) for row in rows] for n in names}), path)
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([names, *table])
    return path


def edit(path, changes):
    """`changes` has new cells by row."""
    rows = load(path)
    save(path, [row | changes.get(at, {}) for at, row in enumerate(rows)])
    return rows
