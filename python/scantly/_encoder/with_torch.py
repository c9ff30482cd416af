"""Runs a model that nothing else here can run, through the sentence-transformers extra."""

import os
from collections.abc import Sequence
from functools import partial

from scantly._encoder.files import Files
from scantly._encoder.identity import Options
from scantly._encoder.texts import Batches

# Other steps can name further code to load, or read files that the digest does not cover.
_STEPS = {"Transformer", "StaticEmbedding", "Pooling", "Dense", "LayerNorm", "Normalize"}
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json", ".model")
_MOST_TEXTS = 32
# Long texts go in small batches, so that Ctrl-C is soon seen.
_MOST_CHARACTERS = 2048


class TorchModel:
    def __init__(self, files: Files, options: Options) -> None:
        for kind, prefix in files.steps() or [("Transformer", "")]:
            if kind not in _STEPS:
                raise ValueError(f"it has a step of the kind {kind}, which is not supported")
            # transformers reads a name such as "owner/kernel" here as code to fetch from a hub.
            for key, value in files.settings(f"{prefix}config.json").items():
                if "_implementation" in key and "/" in str(value):
                    raise ValueError(f"it needs code of its own ({value}), which is never run")
        # Without these, transformers makes up a tokenizer that knows no words.
        if not any(name.endswith(_VOCABULARIES) for name in files.names):
            raise ValueError("it has no tokenizer.json")
        from sentence_transformers import SentenceTransformer

        self._model = SentenceTransformer(
            str(files.folder), device="cpu", trust_remote_code=False, local_files_only=True
        ).float()
        self._process = os.getpid()
        self.max_tokens = int(min(self._model.max_seq_length or 512, 10**5))
        if options.max_tokens and options.max_tokens < self.max_tokens:
            self.max_tokens = self._model.max_seq_length = options.max_tokens
        self._encode = partial(self._model.encode, prompt=options.prompt, show_progress_bar=False)

    def run(self, texts: Sequence[str], threads: int) -> Batches:
        import torch

        longest_first = sorted(range(len(texts)), key=lambda at: -len(texts[at]))
        before, start = torch.get_num_threads(), 0
        # A forked child would wait for ever on its parent's OpenMP threads.
        torch.set_num_threads(threads if os.getpid() == self._process else 1)
        try:
            while start < len(texts):
                fitting = _MOST_CHARACTERS * threads // max(1, len(texts[longest_first[start]]))
                size = max(1, min(_MOST_TEXTS, fitting))
                positions = longest_first[start : start + size]
                batch = [texts[at] for at in positions]
                yield positions, self._encode(batch, batch_size=size)
                start += size
        finally:
            torch.set_num_threads(before)
