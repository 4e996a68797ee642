"""The docs and generated files agree with the code."""

import doctest
import importlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.__main__ import TABLES
from phasewalk.cli.commands import build_app
from tests.material import MELODY, midi_file, some
from tools.generate import generated
from tools.pages import PAGES, ROOT, blocks


def test_generated_files_are_current():
    for path, text in some(generated().items()):
        assert path.read_text(encoding="utf-8") == text, "run python -m tools.generate"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_python_examples_run(page, daemon):
    text = page.read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", text):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], anchor
    midi_file("loop.mid", MELODY)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code.replace("19770", str(daemon.port)), names)


def test_the_examples_in_docstrings_are_true():
    source = ROOT / "analysis"
    paths = (p for p in source.rglob("*.py") if ">>>" in p.read_text(encoding="utf-8"))
    names = (".".join(path.relative_to(source).with_suffix("").parts) for path in paths)
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_the_commands_in_the_manual_are_ones_that_the_parser_takes():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    lines = re.findall(r"^phasewalk (.+)", text, re.MULTILINE)
    assert len(lines) > 20
    app = build_app()
    for line in lines:
        app.parse_args(shlex.split(line, comments=True), exit_on_error=False, print_error=False)


def test_each_measured_block_is_filled_by_a_table_that_exists():
    for name in TABLES:
        module, function = name.split(".")
        source = (ROOT / "benchmarks" / f"{module}.py").read_text(encoding="utf-8")
        assert re.search(rf'\ndef {function}\(.*\):\n    """', source), f"{name} needs a docstring"
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for match in blocks("measured").finditer(text):
        assert match[2] in TABLES
        assert match[0] != match[1], f"run python -m benchmarks --write {match[2]}"


def test_the_manuals_gesture_works():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    shutil.copytree(ROOT / "analysis" / "phasewalk" / "compose", "copy/phasewalk/compose")
    (example,) = re.findall(r"```py\n(.*?)```", page, re.DOTALL)
    Path("copy/phasewalk/compose/gestures/mirrors.py").write_text(example, encoding="utf-8")
    listing = Path("copy/phasewalk/compose/gestures/__init__.py")
    text = listing.read_text(encoding="utf-8").replace(" tunes,", " tunes, mirrors,")
    listing.write_text(text, encoding="utf-8")
    arguments = ["vary", midi_file("loop.mid", MELODY), "--method", "rotate", "--takes", "16"]
    arguments += ["--seed", "1", "--set", "mirror.depth=1.5"]
    assert "mirrored ending" in python("-m", "phasewalk.cli", *arguments, path="copy")


HEAVY = (
    *("chardet", "matplotlib", "music21", "pythonosc", "rich", "scipy", "sqlite3", "textual"),
    *("phasewalk.formats.dawproject", "phasewalk.formats.live_sets", "phasewalk.thesis.runner"),
)
NOT_FOR_NOTES = ("multiprocessing", "pywt", "phasewalk.osc", "phasewalk.report")
FOR_SONGS = ("PIL", "phasewalk.plans.songs")


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("--help", ("cyclopts", "multiprocessing", "numpy")),
        ("vary loop.mid --seed 1", (*NOT_FOR_NOTES, *FOR_SONGS)),
        ("vary loop.mid --method improvise --seed 1", (*NOT_FOR_NOTES, *FOR_SONGS)),
        ("add bass loop.mid --seed 1", (*NOT_FOR_NOTES, *FOR_SONGS, "phasewalk.plans.takes")),
        ("arrange loop.mid --seed 1", NOT_FOR_NOTES),
        ("analyze loop.mid", ("PIL", "phasewalk.compose", "phasewalk.variation")),
    ],
)
def test_heavy_libraries_load_only_where_they_are_used(command, unused):
    script = """if True:
        import sys
        from phasewalk.cli.main import main

        assert main(sys.argv[1:]) == 0
        print(*sys.modules)
    """
    midi_file("loop.mid", MELODY)
    loaded = python("-c", script, *command.split())
    assert {*HEAVY, *unused} & set(loaded.splitlines()[-1].split()) == set()


def test_a_warm_worker_has_loaded_all_of_the_engine():
    script = """if True:
        import sys
        from phasewalk.daemon import work

        work._warm_up()
        print(*sys.modules)
    """
    loaded = set(python("-c", script).split())
    engine = {
        ".".join(path.relative_to(ROOT / "analysis").with_suffix("").parts)
        for name in ("compose", "plans", "thesis", "variation")
        for path in (ROOT / "analysis/phasewalk" / name).rglob("[!_]*.py")
    }
    # Those are for `jam` and for the monitor.
    assert engine - loaded == {"phasewalk.plans.answers", "phasewalk.variation.insight"}


def python(*arguments, path=""):
    roots = [path, *(str(ROOT / root) for root in ("analysis", "bridge", "tui"))]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, roots)),
        "PYTHONUTF8": "1",
    }
    return subprocess.check_output([sys.executable, *arguments], env=environment, encoding="utf-8")
