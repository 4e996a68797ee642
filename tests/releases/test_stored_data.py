"""Data that earlier releases wrote still opens, whole.

Each folder here was written by its release, from the example clips: jobs sent to the daemon, their
takes, a preset, tuned values and a style, and from 0.2.0 the device. That of 0.3.0 has what was
new in it: a taste, an added part and a comp. Never write them again.
"""

import gzip
import json
import shutil
from pathlib import Path

import mido
import pytest

from phasewalk import api, jobs
from phasewalk.cli.main import main
from phasewalk.daemon.server import Daemon
from phasewalk.history.database import History
from phasewalk.store.presets import load_preset, load_tuned
from phasewalk.store.styles import load_style
from phasewalk.store.taste import load_taste
from phasewalk.variation.recipe import decode_recipe
from tests.live.test_round_trip import expected, takes_on
from tests.material import BASS, DATA, MELODY, needs_data, ordered, some

FIRST, SECOND, THIRD = (Path(__file__).parent / name for name in ("0.1.0", "0.2.0", "0.3.0"))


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
    assert result.remarks == (
        "The recipe is from Phasewalk 0.1.0, and this version plays it differently.",
    )


@pytest.fixture
def second_home(tmp_path):
    return shutil.copytree(SECOND / "home", tmp_path / "home")


def played(path):
    return [ordered(clip.notes) for clip in api.read(path).clips]


def test_a_history_with_files_exports_what_was_sent(second_home, capsys):
    assert main(["history", "--json"]) == 0
    listed = json.loads(capsys.readouterr().out)
    assert [(j["method"], j["state"], len(j["takes"])) for j in listed] == [
        ("reharmonize", "done", 1),
        ("auto", "done", 2),
        ("song", "done", 1),
        ("sieve", "failed", 0),
    ]
    for number in "123":
        assert main(["history", "export", number, "--out", "out"]) == 0
        assert main(["history", "replay", number]) == 0
    assert Path("out/scene.mid").read_bytes() == (SECOND / "scene.mid").read_bytes()
    for take in some((SECOND / "takes").iterdir()):
        assert played(Path("out", take.name)) == played(take)
        programs = [m.program for m in mido.MidiFile(f"out/{take.name}") if hasattr(m, "program")]
        assert set(programs) == {33}


def test_a_stored_song_keeps_its_sections(second_home):
    with History(second_home) as history:
        (song,) = history.music(3)[1].takes
    form = [("intro", 4), ("A", 4), ("B", 4), ("outro", 4)]
    assert [(section.name, section.bars) for section in song.sections] == form
    (again,) = api.rebuild(SECOND / "scene.mid", SECOND / "takes" / "scene-song-7-1.mid").takes
    assert [(section.name, section.bars) for section in again.sections] == form


def test_directions_scopes_and_kits_keep_their_values(second_home):
    busy = {"density": 0.5, "pads": "hats,snare", "measures": "2,4", "kit": "own"}
    assert load_preset(second_home, "Busy") == busy
    assert load_tuned(second_home) == {"kit": "gm", "harmony_pull": 1.0}
    assert main(["vary", str(SECOND / "scene.mid"), "--preset", "Busy"]) == 0
    path = SECOND / "takes" / "scene-walk-5-2.mid"
    (take,) = api.rebuild(SECOND / "scene.mid", path).takes
    recipe = decode_recipe(take.recipe)
    assert (recipe.varied, recipe.take) == ((1,), 2)
    assert jobs.read_recipe(path).settings.items() <= recipe.settings.items()


def test_a_style_of_a_band_opens(second_home):
    assert (load_style("Band").pieces, load_style("Band").notes) == (1, 149)
    assert api.surprise(MELODY, "Band").mean() < api.surprise(MELODY).mean()


def test_the_second_releases_device_still_gets_takes(open_live, daemon):
    live, amxd = open_live(), gzip.decompress((SECOND / "Phasewalk.amxd.gz").read_bytes())
    device = live.load(amxd, track := live.add_track(), Port=daemon.port, Seed=3, Hold=1)
    device.wait_for_link()
    source = live.add_clip(track, MELODY)
    device.vary()
    assert takes_on(track, source) == expected(MELODY, seed=3)


def test_a_taste_an_added_part_and_a_comp_open(tmp_path, capsys):
    home = shutil.copytree(THIRD / "home", tmp_path / "home")
    assert [count.kept for count in load_taste(home).moves.values()] == [1]
    assert main(["history", "export", "1", "--out", "out"]) == 0
    for take in some(THIRD.glob("tune-*.mid")):
        assert played(Path("out", take.name)) == played(take)
    assert len(api.read(THIRD / "comp.mid").clips) == 2


@needs_data
@pytest.mark.parametrize(("version", "preset"), [("0.1.0", "Gentle"), ("0.2.0", "Busy")])
def test_another_folder_from_each_release_opens(tmp_path, version, preset):
    folder = DATA / f"release-{version}"
    home = shutil.copytree(folder / "home", tmp_path / "home", copy_function=shutil.copyfile)
    home.chmod(0o700)
    with History(home) as history:
        numbers = [str(entry.id) for entry in history.entries() if entry.takes]
    loop = ["vary", str(folder / "loop.mid")]
    commands = [["history", verb, number] for number in numbers for verb in ("export", "replay")]
    for take in (folder / "takes").iterdir():
        source = folder / f"{take.name.partition('-')[0]}.mid"
        commands.append(["vary", str(source), "--recipe", str(take)])
    commands += [[*loop, "--preset", preset], [*loop, "--style", "Mine"]]
    assert numbers
    assert load_tuned(home)
    assert [main(command) for command in commands] == [0] * len(commands)
