"""A text file's characters, which go back into the bytes that they came from."""

import codecs
from collections.abc import Sequence

from scantly._support.wording import listing
from scantly._workflow.writeback.cells import Writer
from scantly.io import Dataset

# The mark stays in the text, and so the byte order does too. UTF-32's begins as UTF-16's does.
_MARKED = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")


class Text(Writer):
    def __init__(self, content: bytes, data: Dataset) -> None:
        name = codecs.lookup(data.origin["encoding"]).name
        marked = (each for each in _MARKED if content.startswith("\ufeff".encode(each)))
        self.encoding = next(marked, "utf-8" if name in ("ascii", "utf-8-sig") else name)
        self.characters = content.decode(self.encoding)

    def can_hold(self, text: str) -> bool:
        try:
            text.encode(self.encoding)
        except UnicodeError:
            return False
        return True

    def notices(self, words: Sequence[str]) -> list[str]:
        foreign = [word for word in words if not self.can_hold(word)]
        notice = f"The file's encoding, {self.encoding}, cannot hold {listing(foreign, 3)}."
        return [f"{notice} A copy that needs them will be in UTF-8."] if foreign else []

    def encode(self, text: str) -> bytes:
        # Excel knows UTF-8 only by its mark.
        return text.encode(self.encoding if self.can_hold(text) else "utf-8-sig")
