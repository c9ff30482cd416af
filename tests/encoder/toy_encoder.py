"""A sentence model of a few kilobytes, in the layout that sentence-transformers saves."""

import numpy as np
from onnx import TensorProto, external_data_helper, helper, numpy_helper

from encoder.toy_bert import write_json

WORDS = ["[UNK]", "[CLS]", "[SEP]", "a", "red", "Red", "green", "apple", "pear", "query", "tea"]
WIDTH = 6


def embeddings(seed=0):
    return np.random.default_rng(seed).normal(size=(len(WORDS), WIDTH)).astype(np.float32)


def states(text, seed=0, most_tokens=16):
    """The NumPy twin of the toy's tokenizer and graph."""
    ids = [WORDS.index(word) if word in WORDS else 0 for word in text.split()]
    rows = embeddings(seed)[[1, *ids[: most_tokens - 2], 2]]
    return rows + rows.mean(axis=0)


def unit(vector):
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


def expected(texts, seed=0):
    return np.array([unit(states(text, seed).mean(axis=0)) for text in texts])


def write_steps(folder, *kinds):
    modules = [
        {"path": f"{at}_{kind}" if at else "", "type": f"sentence_transformers.models.{kind}"}
        for at, kind in enumerate(["Transformer", *kinds])
    ]
    write_json(folder / "modules.json", modules)


def write_graph(path, table, source="input_ids", output="last_hidden_state", weights_in=None):
    """Each token's state is its row of `table` plus the mean row of its text, padding included."""
    path.parent.mkdir(parents=True, exist_ok=True)
    weights = numpy_helper.from_array(table, "table")
    if weights_in:
        path.with_name(weights_in).write_bytes(weights.raw_data)
        external_data_helper.set_external_data(weights, weights_in)
        weights.ClearField("raw_data")
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", source], ["rows"]),
            helper.make_node("ReduceMean", ["rows"], ["context"], axes=[1]),
            helper.make_node("Add", ["rows", "context"], [output]),
        ],
        "toy",
        [helper.make_tensor_value_info(source, TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["texts", "tokens", WIDTH])],
        [weights],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    path.write_bytes(model.SerializeToString())


def write_model(folder, seed=0):
    write_graph(folder / "onnx" / "model.onnx", embeddings(seed))
    vocabulary = {word: at for at, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    write_json(folder / "tokenizer.json", tokenizer)
    write_json(folder / "config.json", {"max_position_embeddings": 64})
    write_json(folder / "sentence_bert_config.json", {"max_seq_length": 16})
    write_json(folder / "1_Pooling" / "config.json", {"pooling_mode_mean_tokens": True})
    write_steps(folder, "Pooling")
    return folder
