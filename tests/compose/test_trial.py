import json
import subprocess
import sys
from pathlib import Path

from tests.material import needs_data, some
from tools.fitting.compose import stored_verdicts
from tools.pages import ROOT
from tools.trial.scenes import is_set_aside


def trial(*arguments):
    command = [sys.executable, "-m", "tools.trial", *map(str, arguments)]
    return subprocess.check_output(command, encoding="utf-8")


def test_a_sheet_names_no_maker_and_its_verdicts_are_counted_by_maker(monkeypatch):
    monkeypatch.setenv("PHASEWALK_TEST_DATA", "absent")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    folder = Path("round").resolve()
    trial("sheets", folder, "--report", "--scenes", 2, "--judges", 1)
    key = json.loads(folder.with_suffix(".key").read_text(encoding="utf-8"))
    sheet = (folder / "sheet-1.txt").read_text(encoding="utf-8")
    assert sheet.count("OPTION") == len(key)
    assert "phasewalk" not in sheet.lower()
    assert all(is_set_aside(facts["scene"]) for facts in some(key.values()))
    lines = (f"{k}\t{'bin' if v['maker'] == 'rule' else 'keep'}\twhy\n" for k, v in key.items())
    (folder / "verdicts-1.tsv").write_text("".join(lines), encoding="utf-8")
    rows = [line.split() for line in trial("tally", folder).splitlines()]
    assert ["phasewalk", "16", "kept", "100%", "binned", "0%"] in rows
    assert ["rule", "1", "kept", "0%", "binned", "100%"] in rows


def test_the_critic_learns_from_no_scene_that_is_set_aside():
    rows = [*stored_verdicts("parts"), *stored_verdicts("takes")]
    assert rows
    assert not any(is_set_aside(row["scene"]) for row in rows)
    assert {row["labelled"] for row in rows} == {"by a language model"}


@needs_data
def test_a_sheet_of_takes_has_the_musicians_own_among_them(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    folder = Path("round").resolve()
    trial("sheets", folder, "--of", "takes", "--report", "--scenes", 6, "--judges", 1)
    key = json.loads(folder.with_suffix(".key").read_text(encoding="utf-8"))
    assert {facts["maker"] for facts in key.values()} == {"phasewalk", "musician", "jitter"}
