"""Turns the fitted state of older model files and pickles into that of the present format.

Records are made by their stored names, since their classes are in higher layers.
"""

from typing import Any

import numpy as np

from scantly._modelfile.schema import Record, record

_State = dict[str, Any]


def upgrade(state: _State, version: int) -> _State:
    """The attributes of an estimator, as stored in this format version, brought up to date."""
    if version == 1:
        state = dict(state)
        if "_blocks_" in state:
            _tagger(state)
        if "_text_columns_" in state:
            _table_classifier(state)
        if state.get("_moments_") is not None:
            state["_moments_"] = record("moments", **state["_moments_"])
    return state


def _tagger(state: _State) -> None:
    """Format 1 had one head, over all the blocks side by side."""
    given, blocks = state.pop("_input_"), state.pop("_blocks_")
    width = state["n_features_in_"] if given["kind"] == "matrix" else 0
    state["_columns_in_"] = _columns(
        given["kind"], given.get("text", []), given.get("numbers", []), width
    )
    features = record(
        "vectoriser",
        blocks=[
            record("words", columns=block["columns"], **block["text"])
            if "text" in block
            else record("numbers", source=0, **block["numbers"])
            for block in blocks
        ],
        weights=[block["weight"] for block in blocks],
    )
    model, calibration = state.pop("_model_"), state["_calibration_"]
    table, (least, greatest) = calibration["table"], calibration["largest"]
    if "root" in model:
        root, leaves = (record("tree chunks", **model[part]) for part in ("root", "leaves"))
        groups = {"tags": model["tags"], "group_starts": model["group_starts"]}
        lowest = record("lowest tree level", **groups, leaves=leaves)
        head = record("tree", lowest=lowest, root=root, middle=[], beam=model["beam"])
        # A tree's table was in the order of its groups.
        table = np.ascontiguousarray(table[:, np.argsort(model["tags"])])
    else:
        head = record("flat", **model)
    name = "words" if "text" in blocks[0] else "numbers"
    state["_members_"] = [record("member", name=name, features=features, head=head, noise=None)]
    state["_calibration_"] = [
        record("calibration", table=table, link=calibration["link"], least=least, greatest=greatest)
    ]
    state["_featureless_"] = calibration["featureless"]
    state["_finder_"] = record("finder", **state["_finder_"])


def _table_classifier(state: _State) -> None:
    """Format 1 had a featuriser of its own here: words, then numbers divided by their range."""
    text, numbers = state.pop("_text_columns_"), state.pop("_number_columns_")
    words, centre, scale = (state.pop(name) for name in ("_text_", "_centre_", "_scale_"))
    blocks = []
    if words is not None:
        blocks.append(record("words", columns=list(range(len(text) or 1)), **words))
    if centre is not None:
        scales = (1 / scale).astype(np.float32)
        plain = {"damp": False, "length_power": 0.0, "gain": 1.0}
        blocks.append(record("numbers", source=0, centre=centre, scales=scales, **plain))
    if words is None:
        state["_columns_in_"] = _columns("matrix", [], [], state["n_features_in_"])
    else:
        state["_columns_in_"] = _columns("table" if text else "text", text, numbers, 0)
    weights = [1.0] * len(blocks)
    state["_features_"] = record("vectoriser", blocks=blocks, weights=weights) if blocks else None


def _columns(kind: str, text: list[str], numbers: list[str], width: int) -> Record:
    others: _State = {"categories": [], "dates": [], "vectors": {}}
    return record("columns", kind=kind, text=text, numbers=numbers, width=width, **others)
