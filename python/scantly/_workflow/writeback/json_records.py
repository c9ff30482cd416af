"""JSON Lines, or a JSON list of records: new keys go before a record's closing brace."""

import json
import re
from collections.abc import Iterator, Sequence

from scantly._workflow.records import as_json
from scantly._workflow.writeback.cells import Columns, Look
from scantly._workflow.writeback.text import Text
from scantly.io import Dataset

# What the reader passes over between records.
_BETWEEN = re.compile(r"(?:[\s,\[\]\x1e\x1a\ufeff]+|(?://|#|```)[^\n]*)*+")
_WITHIN = re.compile(r"[\s,]*")
_decode = json.JSONDecoder(strict=False).raw_decode


class JsonRecords:
    """Its length is not the data set's if the records lie within some other object."""

    def __init__(self, content: bytes, data: Dataset, ending: str) -> None:
        self._text = Text(content, data.origin.get("encoding"))
        text = self._text.characters
        self._spans: list[tuple[int, int]] = []
        keys: set[str] = set()
        end, self.numbers_labels = 0, False
        while (gap := _BETWEEN.match(text, end)) and gap.end() < len(text):
            record, end = _decode(text, gap.end())
            keys.update(record if isinstance(record, dict) else ["text"])
            for key in data.layout["tag_columns"] if isinstance(record, dict) else ():
                labels = record.get(key) if isinstance(record.get(key), list) else [record.get(key)]
                self.numbers_labels |= any(isinstance(label, int | float) for label in labels)
            self._spans.append((gap.end(), end))
        self.taken = sorted(keys)
        is_list = self._spans and "[" in text[: self._spans[0][0]]
        usual = (".json",) if is_list else (".jsonl", ".ndjson", ".json")
        self.endings: tuple[str, ...] = (ending or usual[0], *usual)

    def __len__(self) -> int:
        return len(self._spans)

    def notices(self, words: Sequence[str]) -> list[str]:
        return self._text.notices(words)

    def with_columns(self, columns: Columns, look: Look) -> bytes:
        text, pieces, done = self._text.characters, [], 0
        replaces = not set(self.taken).isdisjoint(columns)
        for (start, end), *values in zip(self._spans, *columns.values(), strict=True):
            new = dict(zip(columns, values, strict=True))
            record = text[start:end] if text[start] == "{" else f'{{"text": {text[start:end]}}}'
            for key, first, last in reversed([*_members(record)]) if replaces else ():
                if key in new:
                    record = record[:first] + as_json(new.pop(key)) + record[last:]
            opened = record[:-1].rstrip()
            comma = ", " if new and opened != "{" else ""
            pieces += [text[done:start], opened, comma, as_json(new)[1:-1], record[len(opened) :]]
            done = end
        return self._text.encode("".join([*pieces, text[done:]]))


def _members(record: str) -> Iterator[tuple[str, int, int]]:
    """Each key of an object, and where its value starts and ends."""
    end = 1
    while (gap := _WITHIN.match(record, end)) and record[gap.end()] != "}":
        key, end = _decode(record, gap.end())
        start = len(record) - len(record[end:].lstrip(" \t\r\n:"))
        _, end = _decode(record, start)
        yield key, start, end
