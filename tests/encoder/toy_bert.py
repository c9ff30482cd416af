"""Small BERT and XLM-RoBERTa models with random weights, and their NumPy twin."""

import json

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import ndtr, softmax

WORDS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "query:", "red", "green", "apple", "pear", "tea"]
TEXTS = ["red apple", "", "tea [PAD] green plum", "pear tea " * 9, "green pear", "red tea " * 50]


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def write_tokenizer(path):
    vocabulary = {word: at for at, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 2]},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    write_json(path, tokenizer)


def write_bert(folder, model_type="bert", width=36, n_heads=3, seed=0, **settings):
    """By default, no size is a multiple of a vector's lanes."""
    inner, n_positions, rng = 2 * width + 5, 40, np.random.default_rng(seed)
    config = {
        "model_type": model_type,
        "vocab_size": len(WORDS),
        "hidden_size": width,
        "intermediate_size": inner,
        "num_hidden_layers": 2,
        "num_attention_heads": n_heads,
        "max_position_embeddings": n_positions,
        "type_vocab_size": 2,
        "pad_token_id": 1,
        "layer_norm_eps": 1e-5,
        "hidden_act": "gelu",
    }
    sizes = {"word": len(WORDS), "position": n_positions, "token_type": 2}
    shapes = {f"embeddings.{kind}_embeddings": (n, width) for kind, n in sizes.items()}
    shapes["embeddings.LayerNorm"] = (width,)
    for layer in ("encoder.layer.0", "encoder.layer.1"):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{part}"] = width, width
        shapes[f"{layer}.intermediate.dense"] = inner, width
        shapes[f"{layer}.output.dense"] = width, inner
        shapes[f"{layer}.attention.output.LayerNorm"] = (width,)
        shapes[f"{layer}.output.LayerNorm"] = (width,)
    arrays = {}
    for name, shape in shapes.items():
        arrays[f"{name}.weight"] = rng.normal(len(shape) == 1, 1.3 / np.sqrt(shape[-1]), shape)
        if not name.endswith("_embeddings"):
            arrays[f"{name}.bias"] = rng.normal(0, 0.1, shape[0])
    write_json(folder / "config.json", config | settings)
    write_tokenizer(folder / "tokenizer.json")
    arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
    save_file(arrays, folder / "model.safetensors", metadata={"format": "pt"})
    return folder


def token_ids(text, most_tokens):
    words = [WORDS.index(word if word in WORDS else "[UNK]") for word in text.split()]
    return np.array([0, *words[: most_tokens - 2], 2])


def bert_states(folder, text, n_layers=2, most_tokens=None):
    config = json.loads((folder / "config.json").read_text())
    arrays = {k: v.astype(float) for k, v in load_file(folder / "model.safetensors").items()}
    is_bert = config["model_type"] == "bert"
    ids = token_ids(text, most_tokens or (40 if is_bert else 38))
    positions = np.arange(len(ids)) if is_bert else np.cumsum(ids != 1) * (ids != 1) + 1

    def dense(x, name):
        return x @ arrays[f"{name}.weight"].T + arrays[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * arrays[f"{name}.LayerNorm.weight"] + arrays[f"{name}.LayerNorm.bias"]

    def gelu(x):
        if config["hidden_act"] == "gelu":
            return x * ndtr(x)
        return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2

    rows = {"word": ids, "position": positions, "token_type": 0}
    x = sum(arrays[f"embeddings.{kind}_embeddings.weight"][at] for kind, at in rows.items())
    x, by_head = norm(x, "embeddings"), (len(ids), config["num_attention_heads"], -1)
    for at in range(n_layers):
        layer = f"encoder.layer.{at}"
        parts = (f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))
        q, k, v = (dense(x, part).reshape(by_head) for part in parts)
        shares = softmax(np.einsum("ihd,jhd->hij", q, k) / np.sqrt(q.shape[2]), axis=2)
        mixed = np.einsum("hij,jhd->ihd", shares, v).reshape(x.shape)
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = gelu(dense(x, f"{layer}.intermediate.dense"))
        x = norm(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    return x


def bert_vectors(folder, texts, pool=lambda states: states.mean(axis=0), **options):
    vectors = np.array([pool(bert_states(folder, text, **options)) for text in texts])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
