"""Runs a BERT or XLM-RoBERTa model in the Rust core, straight from its safetensors."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scantly._core import encoder
from scantly._encoder.files import Files
from scantly._encoder.identity import Options
from scantly._encoder.layouts import ROBERTAS, TANH_GELUS, WEIGHTS, Unrunnable
from scantly._encoder.pooling import read_pooling
from scantly._encoder.texts import Batches
from scantly._encoder.threads import on_threads
from scantly._encoder.tokens import TOKENS_A_BATCH, Group, Tokenizer, stated_length

# Each size, with its name in config.json and the value that transformers assumes.
_SIZES = {
    "n_words": ("vocab_size", 30522),
    "n_positions": ("max_position_embeddings", 512),
    "n_token_types": ("type_vocab_size", 2),
    "width": ("hidden_size", 768),
    "inner_width": ("intermediate_size", 3072),
    "n_layers": ("num_hidden_layers", 12),
    "n_heads": ("num_attention_heads", 12),
    "padding": ("pad_token_id", 1),
}


class RustModel:
    def __init__(self, files: Files, options: Options) -> None:
        settings = _settings(files.settings("config.json"))
        if (options.n_layers or 0) > settings["n_layers"]:
            raise Unrunnable(f"has {settings['n_layers']} layers, so n_layers cannot be more.")
        settings["n_layers"] = options.n_layers or settings["n_layers"]
        first_position = 0 if settings["padding"] is None else settings["padding"] + 1
        room = settings["n_positions"] - first_position
        if room < 3:
            raise ValueError("config.json leaves no positions for a text")
        self._tokenizer = Tokenizer(files, options, min(stated_length(files), room))
        self.max_tokens = self._tokenizer.max_tokens
        self._pool = read_pooling(files, self._tokenizer.prompt_tokens())
        self._bert = encoder.Bert(files.path(WEIGHTS), settings, options.precision == "int8")

    def run(self, texts: Sequence[str], threads: int) -> Batches:
        stop = encoder.Stop()
        return on_threads(partial(self._encode, stop), self._batches(texts), threads, stop.set)

    def _batches(self, texts: Sequence[str]) -> Iterator[list[Group]]:
        """Small groups share a batch, in which their texts lie end to end."""
        batch, size = [], 0
        for group in self._tokenizer.groups(texts):
            batch.append(group)
            size += group.ids.size
            if size > TOKENS_A_BATCH // 2:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _encode(self, stop: "encoder.Stop", batch: list[Group]) -> tuple[list[int], NDArray]:
        tokens = np.concatenate([group.ids.ravel() for group in batch]).astype(np.uint32)
        lengths = [group.ids.shape[1] for group in batch for _ in group.positions]
        ends = np.cumsum([group.ids.size for group in batch])
        parts = np.split(self._bert.encode(tokens, lengths, stop), ends[:-1])
        vectors = [
            self._pool(states.reshape(*group.ids.shape, -1))
            for group, states in zip(batch, parts, strict=True)
        ]
        return [position for group in batch for position in group.positions], np.vstack(vectors)


def _settings(config: dict[str, Any]) -> dict[str, Any]:
    sizes = _SIZES.copy()
    if config["model_type"] not in ROBERTAS:
        del sizes["padding"]
    settings: dict[str, Any] = {"padding": None}
    for ours, (theirs, usual) in sizes.items():
        size = settings[ours] = config.get(theirs, usual)
        if not (isinstance(size, int) and 0 <= size < 2**31):
            raise ValueError(f"config.json gives {size!r} as {theirs}")
    return settings | {
        "epsilon": float(config.get("layer_norm_eps", 1e-12)),
        "tanh_gelu": config.get("hidden_act") in TANH_GELUS,
    }
