"""Turns the fitted state of older model files and pickles into that of the present format.

Records are made by their stored names, since their classes are in higher layers.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from scantly._modelfile.schema import Record, record

_State = dict[str, Any]


# Format 2's `TableClassifier` was also a `GAMEClassifierCV`, and had the arguments of both.
_GAME_ARGUMENTS = {
    *("C", "n_neighbors", "smoothing", "expectation_targets", "expectation_weight", "kernel"),
    *("bandwidth", "n_components", "fit_intercept", "tol", "max_iter"),
}
_TUNED_ON_THE_SAME_ROWS = (
    "The rows behind these figures also chose the settings, so they may be high."
)


class Ensemble(Record, stored_as="ensemble"):
    """All of a classifier's heads, in format 2."""


class Frequencies(Record, stored_as="frequencies"):
    """The head of the classes' counts, in format 2."""


class Opening(Record, stored_as="opening"):
    """The block of a text's first two words, in format 2."""


def upgrade_header(header: _State) -> _State:
    if header["format"] < 3 and header["estimator"] == "TableClassifier":
        parameters = {"encoder": None} | _without(header["parameters"], *_GAME_ARGUMENTS)
        return header | {"estimator": "Classifier", "parameters": parameters}
    return header


def upgrade(state: _State, version: int) -> _State:
    """The attributes of an estimator, as stored in this format version, brought up to date."""
    state = dict(state)
    if version == 1:
        if "_blocks_" in state:
            _tagger_from_1(state)
        if "_text_columns_" in state:
            _table_classifier_from_1(state)
        if (report := state.get("report_")) is not None:
            measured = report.get("held_out") or report.get("held_out_accuracy") is not None
            state["report_"] = {"caution": _TUNED_ON_THE_SAME_ROWS if measured else None} | report
        if state.get("_moments_") is not None:
            state["_moments_"] = record("moments", **state["_moments_"])
    if version <= 2:
        if "_layout_" in state:
            state["layout_"] = state.pop("_layout_")
        if "_columns_in_" in state:
            _front_door_from_2(state)
    return state


def _without(fields: Mapping[str, Any], *names: str) -> _State:
    return {name: value for name, value in fields.items() if name not in names}


def _changed(old: Any, *dropped: str, **fields: Any) -> Any:
    return record(type(old).stored_as, **_without(vars(old), *dropped) | fields)


def _front_door_from_2(state: _State) -> None:
    """Columns had a field for each kind, and a model had one encoder, apart from its blocks."""
    old, encoder = state["_columns_in_"], state.pop("_encoder_", None)
    by_kind = _without(vars(old), "kind", "width")
    kinds = {name: kind for kind, names in by_kind.items() for name in names}
    widths = dict.fromkeys(kinds, 1) | dict.fromkeys(old.dates, 7) | old.vectors
    fields = {"form": old.kind, "kind_of": kinds, "widths": widths, "width": old.width}
    state["_columns_in_"] = record("columns", **fields)

    def block(old: Any) -> Any:
        if isinstance(old, Opening):
            return _changed(vars(old)["words"], first_words=2)
        return record("sentences", encoder=encoder) if old.stored_as == "sentences" else old

    def features(old: Any) -> Any:
        return _changed(old, blocks=list(map(block, old.blocks)))

    if "_members_" in state:
        state["_members_"] = [
            _changed(one, features=features(one.features), head=_changed(one.head, "base_rates"))
            for one in state["_members_"]
        ]
        pool, memory = state.pop("_neighbours_", None), state.get("_memory_")
        state["_pool_"] = pool and _changed(pool, features=features(pool.features))
        state["_memory_"] = memory and _changed(memory, folded=False)
        state["_novelty_"] = np.array([1.0, 0.0, 0.0])
        state["report_"] = {"novelty_threshold": None} | state["report_"]
    elif "_ensemble_" in state:
        _classifier_from_2(state, list(map(block, state["_ensemble_"].blocks)))
    else:
        _game_from_2(state)
    if "_features_" in state:
        # A `TableClassifier` counted the features of its GAME, whose public results stay.
        for name in ("_features_", "_landmarks_", "_kernel_coef_", "_beliefs_", *_GAME_ARGUMENTS):
            state.pop(name, None)
        if old.kind != "matrix":
            del state["n_features_in_"]


def _classifier_from_2(state: _State, blocks: list[Any]) -> None:
    """Each head had a scale of its own, which is now a part of its weight."""
    old = state.pop("_ensemble_")
    heads = [record("kernel head", ridge=old.labelled)] + [
        record("discriminant", terms=[], intercept=vars(head)["logarithms"])
        if isinstance(head, Frequencies)
        else _changed(head, "scale")
        for head in old.others
    ]
    scales = [10 / 3, *(vars(head).get("scale", 1.0) for head in old.others)]
    features = record("vectoriser", blocks=blocks, weights=[1.0] * len(blocks))
    rows = {"kernel": old.pool, "rows": old.pool_rows, "short_rows": False}
    state["_pool_"] = record("neighbours", features=features, **rows)
    state["_members_"] = [
        record("member", name=name, features=None, head=head)
        for name, head in zip(old.names, heads, strict=True)
    ]
    weights = old.mixture.weights * scales
    state["_mixture_"] = _changed(old.mixture, weights=weights, offsets=old.offsets)
    state["_held_out_"], state["_novelty_"] = state.pop("_memory_"), old.novelty_terms
    state["_gives_log_chances_"] = "_features_" in state


def _game_from_2(state: _State) -> None:
    """A `TableClassifier` with no heads predicted by GAME alone, which is now its one head."""
    if (features := state["_features_"]) is None:
        scales = np.ones(state["n_features_in_"], np.float32)
        plain = record(
            "numbers", source=0, damp=False, length_power=0.0, centre=None, scales=scales
        )
        features = record("vectoriser", blocks=[plain], weights=[1.0])
    intercept = state["intercept_"].copy()
    if "coef_" in state:
        weights = record("block weights", block=0, weights=state["coef_"].T.astype(np.float32, "C"))
        head = record("discriminant", terms=[weights], intercept=intercept)
    else:
        anchors, sharpness = state["_landmarks_"].astype(np.float32), 2 / state["bandwidth_"]
        block = record("kernel block", anchors=anchors, sharpness=sharpness, measure="euclidean")
        ridge = {"rows": np.arange(anchors.shape[0]), "coefficients": state["_kernel_coef_"]}
        ridge |= {"kernel": record("kernel", blocks=[block]), "intercept": intercept}
        head = record("kernel head", ridge=record("kernel ridge", **ridge))
    state["_members_"] = [record("member", name="GAME", features=features, head=head)]
    state["_mixture_"] = record("mixture", weights=np.ones(1), noise=0.0)
    state["_novelty_"] = np.zeros(4)
    state["_held_out_"] = record(
        "held-out memory",
        hashes=np.zeros(0, np.uint64),
        logits=np.zeros((0, len(state["classes_"])), np.float32),
        true_chances=np.zeros(0),
        suspected=0.02,
    )
    accuracy = state["report_"]["held_out_accuracy"]
    state["report_"] = {
        "held_out": {} if accuracy is None else {"accuracy": accuracy},
        "intervals": {},
        "heads": {"GAME": {"weight": 1.0, "accuracy": accuracy}},
    } | state["report_"]


def _tagger_from_1(state: _State) -> None:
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


def _table_classifier_from_1(state: _State) -> None:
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
    state.setdefault("encoder", None)
    weights = [1.0] * len(blocks)
    state["_features_"] = record("vectoriser", blocks=blocks, weights=weights) if blocks else None


def _columns(kind: str, text: list[str], numbers: list[str], width: int) -> Record:
    others: _State = {"categories": [], "dates": [], "vectors": {}}
    return record("columns", kind=kind, text=text, numbers=numbers, width=width, **others)
