"""From the states of a text's tokens to one vector, as the model's configuration says."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf, expit

from scantly._encoder.files import Files
from scantly._encoder.texts import unit_rows

Step = Callable[[NDArray], NDArray]


def _later_tokens_heavier(states: NDArray, skipped: int) -> NDArray:
    return np.average(states, axis=1, weights=skipped + 1 + np.arange(states.shape[1]))


# Each takes texts × tokens × width, with no padding. The order is that of sentence-transformers.
_MODES: dict[str, Callable[[NDArray, int], NDArray]] = {
    "cls": lambda states, _: states[:, 0],
    "max": lambda states, _: states.max(axis=1),
    "mean": lambda states, _: states.mean(axis=1),
    "mean_sqrt_len_tokens": lambda states, _: states.sum(axis=1) / np.sqrt(states.shape[1]),
    "weightedmean": _later_tokens_heavier,
    "lasttoken": lambda states, _: states[:, -1],
}
_ACTIVATIONS: dict[str, Step] = {
    "Identity": lambda x: x,
    "Tanh": np.tanh,
    "ReLU": lambda x: np.maximum(x, 0),
    "GELU": lambda x: x * (1 + erf(x / np.sqrt(2))) / 2,
    "Sigmoid": expit,
}


def read_pooling(files: Files, prompt_tokens: int) -> Step:
    """All that follows the transformer. A model that names no steps takes the mean."""
    prefixes = [prefix for kind, prefix in files.steps() if kind == "Pooling"]
    name = f"{prefixes[0]}config.json" if prefixes else "1_Pooling/config.json"
    pool = _pooling(files.settings(name, required=bool(prefixes)), prompt_tokens)
    finish = read_later_steps(files)
    return lambda states: finish(pool(states))


def read_later_steps(files: Files) -> Step:
    """What follows once each text has one vector."""
    most_columns = files.settings("config_sentence_transformers.json").get("truncate_dim")
    steps = []
    for kind, prefix in files.steps():
        if kind == "Dense":
            steps.append(_dense(files, prefix))
        elif kind == "Normalize":
            steps.append(unit_rows)
        elif kind not in ("Transformer", "StaticEmbedding", "Pooling"):
            raise ValueError(_unsupported(f"a step of the kind {kind}"))

    def finish(vectors: NDArray) -> NDArray:
        for step in steps:
            vectors = step(vectors)
        return vectors[:, :most_columns]

    return finish


def _unsupported(what: str) -> str:
    return f"it has {what}; load it as a SentenceTransformer, and give that object as the encoder"


def _pooling(settings: dict[str, Any], prompt_tokens: int) -> Step:
    # Older models have a flag for each mode, such as pooling_mode_cls_token.
    flagged = [
        mode
        for mode in _MODES
        if any(settings.get(f"pooling_mode_{mode}{end}") for end in ("", "_token", "_tokens"))
    ]
    named = settings.get("pooling_mode") or flagged or "mean"
    modes = [named] if isinstance(named, str) else named
    if not set(modes) <= set(_MODES):
        raise ValueError(_unsupported(f"the pooling mode {named!r}"))
    leave_out = 0 if settings.get("include_prompt", True) else prompt_tokens

    def pool(states: NDArray) -> NDArray:
        skipped = min(leave_out, states.shape[1] - 1)
        return np.hstack([_MODES[mode](states[:, skipped:], skipped) for mode in modes])

    return pool


def _dense(files: Files, prefix: str) -> Step:
    from safetensors.numpy import load_file

    settings = files.settings(f"{prefix}config.json", required=True)
    activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in _ACTIVATIONS:
        raise ValueError(_unsupported(f"a dense layer with the activation {activation}"))
    if settings.get("use_residual"):
        raise ValueError(_unsupported("a residual dense layer"))
    arrays = load_file(files.path(f"{prefix}model.safetensors"))
    weights, bias = arrays["linear.weight"].astype(np.float32), arrays.get("linear.bias", 0)
    # Unlike BLAS, einsum adds in the same order whatever the size of the batch.
    return lambda x: _ACTIVATIONS[activation](np.einsum("ij,kj->ik", x, weights) + bias)
