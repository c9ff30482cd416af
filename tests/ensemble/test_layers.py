"""The code above the front doors asks a task, and leaves a model's class and insides alone."""

import ast
import re
from pathlib import Path

import pytest

import scantly
from scantly import Classifier, Tagger
from scantly._ensemble.estimator import FrontDoor
from scantly._ensemble.levels import Level

PACKAGE = Path(scantly.__file__).parent
ABOVE = ["cli", "_demo", "review", "_workflow", "distributed", "plot.py"]
FILES = [file for top in ABOVE for file in [PACKAGE / top, *(PACKAGE / top).rglob("*.py")]]
PRIVATE = {
    name
    for model in (Tagger, Classifier)
    for name in [*dir(model), *model._declared()]
    if name.startswith("_") and not name.startswith("__")
}


@pytest.mark.parametrize("file", [f for f in FILES if f.is_file()], ids=lambda file: file.stem)
def test_no_model_is_looked_into(file):
    doors = {door.__name__ for door in [*FrontDoor.__subclasses__(), Level]}
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("isinstance", "issubclass"):
            tested = {one.id for one in ast.walk(node.args[1]) if isinstance(one, ast.Name)}
            assert not tested & doors, ast.unparse(node)
        if isinstance(node, ast.Attribute) and node.attr in PRIVATE:
            assert re.fullmatch(r"self(\._replace\(.*\))?|review", ast.unparse(node.value)), (
                node.attr
            )
        if isinstance(node, ast.Constant):
            assert node.value not in PRIVATE
