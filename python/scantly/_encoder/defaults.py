"""The models that scantly picks by itself, each at a fixed revision."""

from typing import NamedTuple


class Pinned(NamedTuple):
    name: str
    revision: str
    sha256: str
    """Of `files` together."""
    files: tuple[str, ...]
    megabytes: int
    precision: str = "int8"
    """This and the rest say how "auto" runs it."""
    prompt: str | None = None
    max_tokens: int | None = None


_ANY = ("config.json", "tokenizer.json", "tokenizer_config.json")
_STEPS = ("modules.json", "sentence_bert_config.json", "1_Pooling/config.json", "model.safetensors")

MINILM_ONNX = Pinned(
    name="Xenova/all-MiniLM-L6-v2",
    revision="751bff37182d3f1213fa05d7196b954e230abad9",
    sha256="a2f29403a188751e5efdc8b981679426af8a636b6198178cb7056a5809b53562",
    files=(*_ANY, "onnx/model.onnx"),
    megabytes=91,
    precision="float32",
)
MINILM = Pinned(
    name="sentence-transformers/all-MiniLM-L6-v2",
    revision="1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    sha256="e807800c0554f4c3ba12171899f4163e2be8268ed926a63c92f12dd603b9a7fd",
    files=(*_ANY, *_STEPS, "config_sentence_transformers.json"),
    megabytes=91,
)
E5 = Pinned(
    name="intfloat/e5-small-v2",
    revision="ffb93f3bd4047442299a41ebb6fa998a38507c52",
    sha256="cf8ccb921c9ceb51356223d98108d8da92400f71fd525f3ac716e51e57dd7e13",
    files=(*_ANY, *_STEPS),
    megabytes=134,
    prompt="query: ",
    # With all of its 512, long texts would take four times as long as they take MiniLM.
    max_tokens=128,
)
MULTILINGUAL = Pinned(
    name="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    sha256="9ba1c35799d6fef79721538aab66cc33c18c45da46e53befee3721270cf6a07c",
    files=(*_ANY, *_STEPS, "config_sentence_transformers.json"),
    megabytes=480,
)
PINNED: dict[tuple[str, str | None], Pinned] = {
    (model.name, model.revision): model for model in (MINILM_ONNX, MINILM, E5, MULTILINGUAL)
}
