"""A program written against a release keeps working: nothing goes, and what is new is optional."""

import json
from pathlib import Path

import pytest

from released.surface import surface

NOW = surface()
RELEASES = [json.loads(path.read_text()) for path in Path(__file__).parent.glob("surface-*.json")]


def released(part):
    return [pytest.param(*item, id=item[0]) for each in RELEASES for item in each[part].items()]


def positional(parameters):
    return [name for name, kind, _ in parameters if kind != "KEYWORD_ONLY"]


@pytest.mark.parametrize(("name", "then"), released("names"))
def test_a_released_signature_still_binds(name, then):
    then, now = then or [], NOW["names"][name] or []
    assert positional(now)[: len(positional(then))] == positional(then)
    defaults = {name: default for name, _, default in now}
    for parameter, _, default in then:
        assert defaults.pop(parameter) == default or default is None, parameter
    assert None not in defaults.values(), "a new parameter needs a default"


@pytest.mark.parametrize(("name", "then"), released("commands"))
def test_a_released_command_keeps_its_flags(name, then):
    now = NOW["commands"][name]
    assert len(now["arguments_required"]) >= len(then["arguments_required"])
    assert sum(now["arguments_required"]) <= sum(then["arguments_required"])
    for flag, was in then["options"].items():
        option = now["options"][flag]
        assert (option["takes_value"], option["default"]) == (was["takes_value"], was["default"])
        assert option["repeats"] >= was["repeats"], flag
    required = [{f for f, o in each["options"].items() if o["required"]} for each in (now, then)]
    assert required[0] <= required[1]
