import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

import scantly
from scantly.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Python blocks, and shell blocks whose commands begin with a prompt."""
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "__main__"}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for command in re.findall(r"^\$ scantly (.*)", code, re.M):
            with pytest.raises(SystemExit) as ended:
                main(shlex.split(command, comments=True))
            assert not ended.value.code, command


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), anchor


def test_the_reference_lists_every_public_name():
    reference, names = (ROOT / "docs" / "api.md").read_text("utf-8"), set(scantly.__all__)
    for module in ("datasets", "distributed", "io", "labelers", "metrics", "plot", "review"):
        names |= set(import_module(f"scantly.{module}").__all__)
    assert {name for name in names if not re.search(rf"\b{name}\b", reference)} == set()
