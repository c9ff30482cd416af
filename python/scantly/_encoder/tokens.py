"""From texts to tokens, as a model's settings say."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from scantly._encoder.files import Files
from scantly._encoder.identity import Options

TOKENS_A_BATCH = 512
_USUAL_LENGTH = 512


class Group(NamedTuple):
    """Texts with the same number of tokens."""

    positions: list[int]
    ids: NDArray


class Tokenizer:
    def __init__(self, files: Files, options: Options, max_tokens: int) -> None:
        self.max_tokens = min(max_tokens, options.max_tokens or max_tokens)
        self._tokenizer = open_tokenizer(files.path("tokenizer.json"), self.max_tokens)
        self._lower_case = files.settings("sentence_bert_config.json").get("do_lower_case")
        self._prompt = prompt_of(files, options)

    def prompt_tokens(self) -> int:
        """How many tokens come before those of the text itself."""
        if not self._prompt:
            return 0
        alone, followed = self._tokens(""), self._tokens(" a")
        closes = alone[-1:] == followed[-1:]
        return len(alone) - closes

    def groups(self, texts: Sequence[str]) -> Iterator[Group]:
        """Each is as large as a batch, but for the last of each length."""
        by_length: dict[int, dict[int, list[int]]] = defaultdict(dict)
        for position, text in enumerate(texts):
            # A tokenizer that adds no markers makes nothing of an empty text.
            ids = self._tokens(text) or [0]
            group = by_length[len(ids)]
            group[position] = ids
            if (len(group) + 1) * len(ids) > TOKENS_A_BATCH:
                del by_length[len(ids)]
                yield Group(list(group), np.array(list(group.values())))
        for group in by_length.values():
            yield Group(list(group), np.array(list(group.values())))

    def _tokens(self, text: str) -> list[int]:
        text = self._prompt + text
        return self._tokenizer.encode(text.lower() if self._lower_case else text).ids


def prompt_of(files: Files, options: Options) -> str:
    if options.prompt is not None:
        return options.prompt
    overall = files.settings("config_sentence_transformers.json")
    name = overall.get("default_prompt_name")
    return overall["prompts"][name] if name else ""


def stated_length(files: Files, known: int | None = None) -> int:
    """The most tokens that a model reads. `known` stands in if its authors' choice is not there."""
    chosen = files.settings("sentence_bert_config.json").get("max_seq_length")
    limits = [
        files.settings("tokenizer_config.json").get("model_max_length"),
        files.settings("config.json").get("max_position_embeddings"),
        known,
    ]
    # A tokenizer with no limit records a huge one.
    real = [int(limit) for limit in limits if limit and 0 < limit < 10**7]
    length = chosen or min(real, default=_USUAL_LENGTH)
    if not isinstance(length, int) or length < 3:
        raise ValueError(f"its settings give {length!r} as the greatest length of a text")
    return length


def open_tokenizer(path: str, max_tokens: int) -> Any:
    import tokenizers

    try:
        tokenizer: Any = tokenizers.Tokenizer.from_file(path)
    except Exception as error:
        raise ValueError(f"tokenizer.json cannot be read: {error}") from None
    # Both APIs are needed, since sentence-transformers may hold tokenizers below version 1.
    if not hasattr(tokenizer, "compile"):
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_tokens)
        return tokenizer
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_tokens)
    return tokenizer.compile()
