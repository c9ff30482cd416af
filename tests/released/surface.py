"""The public names, signatures and command flags, as plain values.

`python tests/released/surface.py FILE` records them. Do that once for each release.
"""

import inspect
import json
import sys
from importlib import import_module
from pathlib import Path

import typer

import scantly
from scantly.cli._app import app


def parameters_of(function):
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def describe(name, value):
    if inspect.ismodule(value):
        for member in value.__all__:
            yield from describe(f"{name}.{member}", getattr(value, member))
    elif inspect.isclass(value):
        yield name, None if issubclass(value, Exception) else parameters_of(value)
        for base in value.__mro__[::-1]:
            for member in vars(base) if base.__module__.startswith("scantly") else ():
                # scikit-learn generates the `set_*_request` methods from the others.
                if not member.startswith("_") and not member.endswith("_request"):
                    yield from describe(f"{name}.{member}", getattr(value, member))
    else:
        yield name, parameters_of(value) if inspect.isfunction(value) else None


def describe_command(command):
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    options = {
        flag: {
            "takes_value": not p.is_flag,
            "repeats": bool(p.multiple),
            "required": p.required,
            "default": None if p.default is None else str(p.default),
        }
        for p in command.params
        if p not in arguments
        for flag in [*p.opts, *p.secondary_opts]
    }
    return {"arguments_required": [p.required for p in arguments], "options": options}


def surface():
    names = dict(describe("scantly", scantly))
    names |= describe("scantly.cli", import_module("scantly.cli"))
    root = typer.main.get_command(app)
    commands = {name: describe_command(c) for name, c in {"": root, **root.commands}.items()}
    return {"names": names, "commands": commands}


if __name__ == "__main__":
    parts = (
        f'"{part}": {{\n' + ",\n".join(json.dumps({k: v})[1:-1] for k, v in items.items()) + "\n}"
        for part, items in surface().items()
    )
    Path(sys.argv[1]).write_text("{" + ",\n".join(parts) + "}\n")
