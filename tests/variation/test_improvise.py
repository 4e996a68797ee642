import json
import re
import shlex
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from benchmarks.improvising import fewest_distinct, improvised, judged
from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.music.clip import Clip, Note
from phasewalk.osc.client import Client
from phasewalk.store.home import data_folder
from phasewalk.store.styles import load_style, save_style
from phasewalk.style import learn
from phasewalk.variation.job import Job
from tests.genres import LOOPS
from tests.material import (
    BASS,
    DRUMS,
    EXAMPLES,
    MELODY,
    ROOT,
    line,
    long_line,
    midi_file,
    ordered,
)
from tests.promises import check_result

PAGE = (ROOT / "docs" / "varying.md").read_text(encoding="utf-8")
STEPS, LEAPS = long_line(400), line([60, 67, 72, 64, 69, 62, 71, 65] * 20, 1.0)


def mean_leap(result):
    lines = ([note.pitch for note in ordered(t.parts[0].clip.notes)] for t in result.takes)
    return np.mean([np.abs(np.diff(pitches)).mean() for pitches in lines])


@pytest.mark.parametrize("clip", EXAMPLES, ids=lambda clip: clip.name)
def test_the_amount_is_the_share_of_new_bars_and_they_make_the_clips_moves(clip):
    for amount in (0.25, 0.5, 1):
        new, known, density = judged(clip, amount).mean(axis=0)
        assert new == pytest.approx(amount, abs=0.13)
        # Chords keep their order, so a new rhythm strikes one again where the source moved on.
        assert known >= (0.9 if amount < 1 else 0.8) or clip.name == "chords"
        assert 0.7 <= density <= 1.4
    assert fewest_distinct(clip) >= 3
    check_result([clip], improvised(clip))


def test_a_longer_take_opens_with_its_source():
    for take in improvised(MELODY, bars=16).takes:
        assert [n for n in ordered(take.parts[0].clip.notes) if n.start < 16] == ordered(
            MELODY.notes
        )


def test_moves_are_carried_to_other_degrees_unless_told_not_to():
    clip = line([60, 62, 64, 67, 64, 62, 71, 69, 65, 64, 62, 67, 60, 64, 62, 59] * 2)

    def steps(carry):
        takes = improvised(clip, amount=1, settings={"improvise.carry": carry}).takes
        lines = ([note.pitch for note in ordered(t.parts[0].clip.notes)] for t in takes)
        return {step for pitches in lines for step in pairwise(pitches)}

    assert len(steps(0)) + 6 <= len(steps(1))


def test_one_chord_gets_real_takes():
    notes = [Note(pitch, beat, 0.5, 90) for beat in range(8) for pitch in (57, 60, 64)]
    result = improvised(Clip(tuple(notes), 8))
    assert [(take.method, take.change > 0) for take in result.takes] == [("improvise", True)] * 4


def test_the_backbone_of_a_groove_holds():
    backbone = {(n.start, 38) for n in DRUMS.notes if n.pitch == 38 and n.start % 2 == 1}
    assert backbone
    for take in improvised(DRUMS, amount=1).takes:
        assert backbone <= {(note.start, note.pitch) for note in take.parts[0].clip.notes}


@pytest.fixture(scope="module")
def steps():
    return learn([api.read(STEPS)])


def test_a_style_shapes_line_and_rhythm_in_the_clips_key(steps):
    save_style("steps", steps, replace=False)
    api.learn([LEAPS], "leaps")
    clip = replace(MELODY, notes=tuple(replace(n, pitch=n.pitch + 3) for n in MELODY.notes))
    stepping, leaping = (improvised(clip, amount=1, style=name) for name in ("steps", "leaps"))
    check_result([clip], stepping)
    assert mean_leap(stepping) + 1 < mean_leap(leaping)

    def notes(result):
        return sum(len(take.parts[0].clip.notes) for take in result.takes)

    assert notes(stepping) > notes(leaping)


def test_a_stored_style_is_the_same_style_and_its_recipe_knows_it(steps):
    save_style("a/b. [c]", steps, replace=False)
    pitches = np.array([note.pitch for note in MELODY.notes])
    for online in (False, True):
        stored = load_style("A/B. [C]").model.chances(pitches, online=online)
        assert np.array_equal(stored, steps.model.chances(pitches, online=online))
    take = improvised(MELODY, style="a/b. [c]", takes=1).takes[0]
    assert api.rebuild(MELODY, take).takes == (take,)
    api.learn([BASS, MELODY], "a/b. [c]", replace=True)
    assert "learned again" in api.rebuild(MELODY, take).remarks[0]


@pytest.mark.parametrize("name", ["夜", "été", "🎹"])
@pytest.mark.parametrize("is_file", [False, True])
def test_a_take_in_a_style_of_any_name_is_saved_and_made_again(name, is_file):
    api.learn([MELODY], name)
    source = midi_file("loop.mid", MELODY) if is_file else MELODY
    (take,) = api.vary(source, style=name, takes=1, seed=1).takes
    assert api.rebuild(source, api.save(source, take, "takes")).takes == (take,)


def test_the_daemon_finds_styles(steps, daemon, home):
    save_style("for the daemon", steps, replace=True)
    values = {"method": "improvise", "style": "for the daemon", "seed": 1, "takes": 1}
    with Client(daemon.port) as client:
        (take,) = client.vary(Job((MELODY,), (0,), (), values)).takes
    assert json.loads(take.recipe)["style"] == steps.digest


def test_surprise_falls_on_the_odd_note_out(steps):
    pitches = [60, 62, 64, 65, 67, 65, 64, 62] * 4
    pitches[27] = 78
    clip = line(pitches)
    clip = replace(clip, notes=(*clip.notes[::-1], Note(50, 1, 1, 90, mute=True)))
    save_style("steps", steps, replace=False)
    for found in (api.surprise(clip), api.surprise(clip, "steps")):
        assert np.isnan(found[-1])
        assert np.nanargmax(found) == 31 - 27
    assert api.surprise(clip, "steps")[26:31].mean() < api.surprise(clip)[26:31].mean()


def test_learn_names_what_it_skips_and_never_replaces_unasked(capsys):
    Path("library").mkdir()
    midi_file(Path("library", "tune.mid"), MELODY)
    Path("library", "broken.mid").write_bytes(b"MThd")
    learning = ["learn", "library", "--name", "Mine"]
    assert main(learning) == 0
    assert "broken.mid" in capsys.readouterr().err
    assert main(learning) == 1
    assert "--replace" in capsys.readouterr().err
    assert main(["styles"]) == 0
    assert f"Mine: 1 piece, {len(MELODY.notes)} notes" in capsys.readouterr().out
    assert main(["vary", "library/tune.mid", "--style", "mine"]) == 0
    assert "improvise" in capsys.readouterr().out
    (stored,) = (data_folder() / "styles").iterdir()
    stored.write_bytes(stored.read_bytes()[:9000])
    assert main(["vary", "library", "--style", "mine"]) == 1
    assert "damaged" in capsys.readouterr().err
    assert main(["styles", "delete", "Mine"]) == 0
    assert main(["vary", "library", "--style", "mine"]) == 1
    assert "no style called" in capsys.readouterr().err


@pytest.mark.parametrize("command", re.findall(r"^phasewalk (vary .*--raw.*)", PAGE, re.MULTILINE))
def test_the_documented_raw_commands_play_the_pieces_pitches(command, capsys):
    midi_file(Path("piece.mid"), STEPS)
    assert main([*shlex.split(command), "--takes", "1", "--seed", "1", "--json"]) == 0
    (take,) = json.loads(capsys.readouterr().out)[0]["takes"]
    played = {note.pitch for note in api.read(take["path"]).clips[0].notes}
    assert len(played) > 4
    assert played <= {note.pitch for note in STEPS.notes}
    assert take["change"] > 0.3


def test_a_style_is_the_same_on_any_number_of_threads():
    def weights(threads):
        with threadpool_limits(threads):
            return learn([api.read(MELODY)]).model.experts.readout.weights

    assert np.array_equal(weights(1), weights(2))


def test_a_stack_of_one_note_can_be_cut_into_segments():
    assert improvised(api.Clip((api.Note(60, 0, 1),) * 20, 4), raw=True).takes


def test_a_style_or_a_second_clip_is_used_with_no_method_named():
    api.learn([long_line(48)], "Mine")
    assert {take.method for take in api.vary(MELODY, style="Mine").takes} == {"improvise"}
    assert {take.method for take in api.vary(MELODY, partners=[BASS]).takes} == {"chimaera"}
    with pytest.raises(api.PhasewalkError, match="Nonesuch"):
        api.vary(MELODY, style="Nonesuch")


def test_a_folders_takes_are_not_learned():
    Path("library").mkdir()
    source = midi_file("library/tune.mid", long_line(48))
    api.save(source, api.vary(source, takes=1).takes[0], "library")
    api.learn(["library"], "Mine")
    assert load_style("Mine").pieces == 1


@pytest.mark.parametrize("name", ["trap beat", "house beat", "bare beat"])
def test_new_bars_of_a_programmed_beat_can_be_heard(name):
    takes = api.vary(LOOPS[name], method="improvise", amount=0.5, seed=1).takes
    assert np.mean([take.change for take in takes]) >= 0.05
