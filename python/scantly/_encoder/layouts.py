"""The ways in which a model's weights can be published, and the files that each way needs.

Each function names the files that it needs among those of a `Folder`, or none if the model is not
of its kind. The folder's settings are on disk, but its weights may be yet to be downloaded.
"""

import mmap
import posixpath
import re
from collections.abc import Callable, Iterable
from importlib.util import find_spec

from scantly._encoder.files import STEP, Folder

WEIGHTS = "model.safetensors"
ROBERTAS = ("xlm-roberta", "roberta", "camembert")
TANH_GELUS = ("gelu_new", "gelu_pytorch_tanh")

_GRAPHS = ("onnx/model.onnx", "model.onnx")
_SETTINGS = (
    r"(modules|config|config_sentence_transformers|sentence_bert_config|tokenizer|tokenizer_config)"
    r"\.json"
)
_AROUND_WEIGHTS = re.compile(rf"{_SETTINGS}|{STEP}(config\.json|model\.safetensors)")
# Neither code nor pickles are among these.
_FOR_TORCH = re.compile(
    rf"({STEP})?({_SETTINGS}|(special_tokens_map|added_tokens|vocab)\.json|(vocab|merges)\.txt"
    r"|[\w.]+\.model|model[-\w]*\.safetensors(\.index\.json)?)"
)
# How ONNX spells the entry location=NAME of a tensor that lies in another file, up to NAME.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f]|[\x80-\xff]\x01)")

Layout = Callable[[Folder], list[str]]


def settings_among(names: Iterable[str]) -> list[str]:
    """The files that say what kind of model this is, and how its vectors are made."""
    return [name for name in names if re.fullmatch(rf"{_SETTINGS}|{STEP}config\.json", name)]


def graph_among(names: Iterable[str]) -> str | None:
    return next(filter(set(names).__contains__, _GRAPHS), None)


def static_prefix(model: Folder) -> str | None:
    """What the files of a table of static vectors begin with, if the model is one."""
    prefixes = [prefix for kind, prefix in model.steps()[:1] if kind == "StaticEmbedding"]
    if not prefixes and model.settings("config.json").get("model_type") == "model2vec":
        prefixes = [""]
    return next((prefix for prefix in prefixes if prefix + WEIGHTS in model.names), None)


def for_static(model: Folder) -> list[str]:
    if (prefix := static_prefix(model)) is None:
        return []
    own = {prefix + WEIGHTS, prefix + "tokenizer.json"}
    return [name for name in model.names if name in own or _AROUND_WEIGHTS.fullmatch(name)]


def for_rust(model: Folder) -> list[str]:
    config = model.settings("config.json")
    supported = (
        {WEIGHTS, "tokenizer.json"} <= set(model.names)
        and config.get("model_type") in ("bert", *ROBERTAS)
        and config.get("hidden_act", "gelu") in ("gelu", *TANH_GELUS)
        and config.get("position_embedding_type") in (None, "absolute")
        and not (config.get("is_decoder") or config.get("auto_map"))
        and {kind for kind, _ in model.steps()} <= {"Transformer", "Pooling", "Dense", "Normalize"}
    )
    return [*filter(_AROUND_WEIGHTS.fullmatch, model.names), WEIGHTS] if supported else []


def for_plain_onnx(model: Folder) -> list[str]:
    """Without the further files that the graph names. Format 2 hashed no more than these."""
    if (graph := graph_among(model.names)) is None:
        return []
    own = (graph, f"{graph}_data", f"{graph}.data")
    return [name for name in model.names if name in own or _AROUND_WEIGHTS.fullmatch(name)]


def for_onnx(model: Folder) -> list[str]:
    names, graph = for_plain_onnx(model), graph_among(model.names)
    if graph is None or model.lacking([graph]) or not (model.folder / graph).stat().st_size:
        return names
    with (
        open(model.path(graph), "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        # The first byte of the length is the whole length, in either form.
        places = {content[at.end() : at.end() + at[1][0]] for at in _LOCATION.finditer(content)}
    beside = posixpath.dirname(graph)
    named = {posixpath.normpath(posixpath.join(beside, x.decode(errors="replace"))) for x in places}
    return [name for name in model.names if name in named or name in names]


def for_torch(model: Folder) -> list[str]:
    chosen = [*filter(_FOR_TORCH.fullmatch, model.names)]
    return chosen if any(name.endswith(".safetensors") for name in chosen) else []


def preferred(model: Folder) -> list[str]:
    """The files of the best way to run the model."""
    for layout in (for_static, for_rust, for_onnx):
        if names := layout(model):
            return names
    if names := for_torch(model):
        check_torch()
        return names
    raise Unrunnable(
        "has no weights that can be used: it needs model.safetensors, onnx/model.onnx or "
        "model.onnx."
    )


class Unrunnable(Exception):
    """Its message follows the name of a model that is whole, but that cannot be run as asked."""


def check_torch() -> None:
    if find_spec("sentence_transformers") is None:
        raise Unrunnable(
            "is neither a BERT, an XLM-RoBERTa nor a static model, and has no ONNX file, so it "
            "needs scantly's 'sentence-transformers' extra. In a checkout of scantly, run: "
            'pip install ".[sentence-transformers]"'
        )
