"""JSON Lines, or a JSON list of records: new keys go before a record's closing brace."""

import json

from scantly._core.formats import json_records, with_members
from scantly._workflow.records import as_json
from scantly._workflow.writeback.cells import Columns, Look
from scantly._workflow.writeback.text import Text
from scantly.io import Dataset

_decode = json.JSONDecoder(strict=False).decode


class JsonRecords(Text):
    def __init__(self, content: bytes, data: Dataset, ending: str) -> None:
        super().__init__(content, data)
        records = json_records(self.characters)
        self.has_all_rows = len(records) == len(data)
        """It has not if the records lie within some other object."""
        keys: set[str] = set()
        for value in map(_decode, records):
            record = value if isinstance(value, dict) else {"text": value}
            keys.update(record)
            for cell in map(record.get, data.layout["tag_columns"]):
                labels = cell if isinstance(cell, list) else [cell]
                self.numbers_labels |= any(isinstance(label, int | float) for label in labels)
        self.taken = sorted(keys)
        is_list = records and "[" in self.characters.partition(records[0])[0]
        usual = (".json",) if is_list else (".jsonl", ".ndjson", ".json")
        self.endings = (ending or usual[0], *usual)

    def with_columns(self, columns: Columns, look: Look) -> bytes:
        rows = zip(*columns.values(), strict=True)
        new = [as_json(dict(zip(columns, values, strict=True))) for values in rows]
        return self.encode(with_members(self.characters, new))
