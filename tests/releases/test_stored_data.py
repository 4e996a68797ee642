"""Data that earlier releases wrote still opens, whole.

Each folder here was written by its release, from the example melody and bass: three jobs sent to
the daemon, two takes, a preset, tuned values and a style. Never write them again.
"""

import json
import shutil
from pathlib import Path

import pytest

from phasewalk import api, jobs
from phasewalk.cli.main import main
from phasewalk.daemon.server import Daemon
from phasewalk.history.database import History
from phasewalk.store.presets import load_preset, load_tuned
from phasewalk.store.styles import load_style
from phasewalk.variation.recipe import decode_recipe
from tests.material import BASS, DATA, MELODY, needs_data, ordered

FIRST = Path(__file__).parent / "0.1.0"


@pytest.fixture
def home(tmp_path):
    return shutil.copytree(FIRST / "home", tmp_path / "home")


def notes_in(folder):
    return {path.name: api.read(path).clips[0].notes for path in Path(folder).iterdir()}


def test_the_history_lists_exports_and_replays(home, capsys):
    assert main(["history", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert [(j["method"], j["state"], j["starred"], len(j["takes"])) for j in listed] == [
        ("rotate", "done", False, 2),
        ("chimaera", "done", True, 1),
        ("sieve", "failed", False, 0),
    ]
    assert main(["history", "export", "1", "--out", "one"]) == 0
    assert notes_in("one") == notes_in(FIRST / "takes") | {
        "tune.mid": api.read(FIRST / "tune.mid").clips[0].notes
    }
    with History(home) as history:
        job, result = history.music(2)
    assert ordered(job.partners[0][0].notes) == ordered(BASS.notes)
    assert (result.takes[0].parts[0].clip.length, result.takes[0].period) == (32, 16)
    for number in "12":
        assert main(["history", "replay", number]) == 0


def test_the_history_takes_new_jobs_with_their_files(home):
    with Daemon(0, workers=1) as daemon:
        assert main(["send", str(FIRST / "tune.mid"), "--port", str(daemon.port)]) == 0
    with History(home) as history:
        assert [entry.id for entry in history.entries()] == [4, 3, 2, 1]
        assert history.file(4).data == (FIRST / "tune.mid").read_bytes()


def test_presets_and_tuned_values_keep_their_values(home):
    assert load_preset(home, "Calm") == {"amount": 0.2, "lock": "rhythm", "rotate.what": "pitch"}
    assert load_tuned(home) == {"reach": 1, "drafts": 6}
    assert main(["vary", str(FIRST / "tune.mid"), "--preset", "Calm"]) == 0


def test_a_style_still_knows_its_music(home):
    assert (load_style("Tune").pieces, load_style("Tune").notes) == (1, len(MELODY.notes))
    assert api.surprise(MELODY, "Tune").mean() < api.surprise(MELODY).mean()
    assert api.vary(MELODY, method="improvise", style="Tune", seed=1).takes


def test_a_recipe_finds_its_source_and_gives_its_settings():
    path = FIRST / "takes" / "tune-rotate-3-2.mid"
    result = api.rebuild(FIRST / "tune.mid", path)
    (take,), old = result.takes, jobs.read_recipe(path)
    assert (take.method, take.seed, decode_recipe(take.recipe).take) == ("rotate", 3, 2)
    assert old.settings.items() <= decode_recipe(take.recipe).settings.items()
    assert result.remarks == ("The recipe is from Phasewalk 0.1.0, so the notes may differ.",)


@needs_data
def test_another_folder_from_the_first_release_opens(tmp_path):
    folder = DATA / "release-0.1.0"
    home = shutil.copytree(folder / "home", tmp_path / "home", copy_function=shutil.copyfile)
    home.chmod(0o700)
    with History(home) as history:
        numbers = [str(entry.id) for entry in history.entries() if entry.takes]
    loop = ["vary", str(folder / "loop.mid")]
    commands = [["history", verb, number] for number in numbers for verb in ("export", "replay")]
    commands += [[*loop, "--recipe", str(take)] for take in (folder / "takes").iterdir()]
    commands += [[*loop, "--preset", "Gentle"], [*loop, "--style", "Mine"]]
    assert numbers
    assert load_tuned(home)
    assert [main(command) for command in commands] == [0] * len(commands)
