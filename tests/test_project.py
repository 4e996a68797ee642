"""The docs and generated files agree with the code."""

import doctest
import importlib
import pkgutil
import re

import pytest

from phasewalk import dynamics
from tests.material import MELODY, ROOT, midi_file
from tools.generate import generated

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_generated_files_are_current():
    for path, text in generated().items():
        assert path.read_text(encoding="utf-8") == text, "run python tools/generate.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_python_examples_run(page, daemon):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists(), target
    midi_file("loop.mid", MELODY)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code.replace("19770", str(daemon.port)), names)


def test_the_examples_in_docstrings_are_true():
    names = [module.name for module in pkgutil.iter_modules(dynamics.__path__)]
    results = [doctest.testmod(importlib.import_module(f"phasewalk.dynamics.{n}")) for n in names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0
